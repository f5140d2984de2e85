/* The functions that the hooks have met, and the switching off of those that are filtered. */
#pragma once

#include "sources/functions/threads.h"

/* The tally of a function, measured or filtered. NULL for want of memory. */
wp_function_tally *wp_find_function_tally(wp_profiled_thread *self, uintptr_t address);

/* Passes the tally's batch to the policy, and filters the function if it proves short. */
void wp_function_judge(wp_function_tally *tally);

/* Removes the hooks of filtered functions near `code`. False if that has to be tried again. */
bool wp_function_unhook(wp_function *function, uintptr_t code, wp_function_hook *enter,
                        wp_function_hook *leave);

/* Another library may take their addresses. */
void wp_forget_unloaded_functions(void);
