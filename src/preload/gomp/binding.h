/*
 * Sends each call to the runtime that the loader would have chosen without wattpath.
 *
 * A runtime that was loaded with the program serves every module, so the exported function jumps to
 * it from then on. Libraries that are opened later may each bring their own, and a tail call leaves
 * no return address to tell them apart. So each of those is bound anew, to the gates of its copy:
 * as it is loaded, or with lazy binding at its first call.
 */
#pragma once

#include "sources/openmp/gomp_entries.h"

/* Where a call goes that has come to an exported function. `first_word` is its first argument. */
void *wp_gomp_resolve(wp_gomp_entry entry, const void *caller, uintptr_t first_word);
