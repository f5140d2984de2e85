/* The functions that the hooks have met, and the switching off of those that are filtered. */
#pragma once

#include "sources/functions/profile.h"

/* Adds it if it is new. NULL for want of memory. The caller is in a block. */
wp_function *wp_function_at(uintptr_t address);

/* Passes the tally's batch to the policy, and filters the function if it proves short. */
void wp_function_judge(wp_function_tally *tally);

/* Removes the hooks of filtered functions near `code`. False if that has to be tried again. */
bool wp_function_unhook(wp_function *function, uintptr_t code);

/* Counts the libraries that have been unloaded, roughly. Code at an old address may be new. */
extern _Atomic uintptr_t wp_unload_count;
