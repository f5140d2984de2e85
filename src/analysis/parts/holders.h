/* The ranks that hold the critical path. */
#pragma once

#include "analysis/parts/words.h"
#include "base/array.h"
#include "format/results/record.h"

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_holder_record) list; /* the largest first */
} wp_path_holders;

/* False for want of memory. */
bool wp_holders_add(wp_path_holders *holders, const wp_holder_record *record);

/* How much more than its listed time any rank may have held, also one that is not listed. */
int64_t wp_holders_unlisted_ns(const wp_path_holders *holders);

/* How many of the list hold enough to be named. */
size_t wp_holders_named(const wp_path_holders *holders);

/* Empty if they are not known. */
wp_sentence wp_say_holders(const wp_path_holders *holders);

void wp_holders_release(wp_path_holders *holders);
