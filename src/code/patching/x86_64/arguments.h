/*
 * Finds the functions that each call of a hook can serve. One call can serve several: compilers
 * merge the like ends of inlined functions, and pass whichever address applies.
 */
#pragma once

#include "code/patching/x86_64/listing.h"

enum { WP_CHOICE_LIMIT = 4 };

typedef void wp_hook_visitor(void *context, const wp_step *hook, const uintptr_t *functions,
                             size_t count);

/* Visits each hook whose first argument is one of a few constants. False for want of memory. */
bool wp_visit_known_hooks(const wp_listing *listing, wp_hook_visitor *visit, void *context);
