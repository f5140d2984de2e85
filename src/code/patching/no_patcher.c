/* For other architectures than x86-64, and builds without Zydis. */
#include "code/patching/patcher.h"

#ifndef WP_HAVE_PATCHER
wp_patch_outcome wp_patch_around(const wp_patcher *patcher, uintptr_t code)
{
    (void)patcher, (void)code;
    return WP_PATCH_UNSUPPORTED;
}

bool wp_detour(void *function, void *gate, void **original, wp_error *error)
{
    (void)function, (void)gate, (void)original;
    return wp_fail(error, "this build cannot patch code, which takes x86-64 and Zydis");
}
#endif
