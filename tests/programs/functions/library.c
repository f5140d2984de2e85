/* A short function in a shared library. */
#include <stdint.h>

uint64_t in_library(uint64_t x)
{
    return x * 2654435761U + 1;
}
