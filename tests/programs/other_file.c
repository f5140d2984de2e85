/* Preloaded, it stands in for another kernel: a path with REPLACED in it leads to REPLACEMENT. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = va_arg(arguments, int);
    va_end(arguments);
    const char *replaced = getenv("REPLACED"), *replacement = getenv("REPLACEMENT");
    bool is_replaced = replaced && replacement && strstr(path, replaced);
    return openat(AT_FDCWD, is_replaced ? replacement : path, flags, mode);
}
