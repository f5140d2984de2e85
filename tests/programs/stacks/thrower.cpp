/* A library for turmoil.cpp, whose exception passes from its own frames into the program's. */
#include "stacks/burn.h"

#include <stdexcept>

extern "C" void work_and_throw()
{
    burn(0.1);
    throw std::runtime_error("from the library");
}
