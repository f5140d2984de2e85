/*
 * Sends each call to the runtime that the loader would have chosen without wattpath.
 *
 * A runtime that was loaded with the program serves every module, so the exported function jumps to
 * it from then on. Libraries that are opened later may each bring their own, and a tail call leaves
 * no return address to tell them apart. So each of those is bound anew, to the gates of its copy:
 * as it is loaded, or with lazy binding at its first call.
 */
#pragma once

#include "preload/gomp/copies.h"

/* Where a call goes that has come to an exported function. `first_word` is its first argument. */
void *wp_gomp_resolve(const wp_gomp_gate *gates, wp_gomp_entry entry, const void *caller,
                      uintptr_t first_word);

/* Within dlopen, for the modules from position `first` on. */
void wp_gomp_bind_opened(const wp_gomp_gate *gates, const wp_modules *modules, size_t first);
