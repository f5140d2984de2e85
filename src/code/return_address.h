/* Return addresses as they lie on a stack. */
#pragma once

#include "base/compiler.h"

/*
 * Arm code that is built with -mbranch-protection keeps a signature in the upper bits of one. Any
 * other address stays as it is.
 */
WP_INLINE uint64_t wp_without_signature(uint64_t word)
{
#if defined(__aarch64__)
    register uint64_t link __asm__("x30") = word;
    /* XPACLRI, by the name that processors and assemblers without it know. */
    __asm__("hint 7" : "+r"(link));
    return link;
#else
    return word;
#endif
}
