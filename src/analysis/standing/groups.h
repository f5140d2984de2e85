/* Threads that stand in the same call on the same line, whomever each of them waits for. */
#pragma once

#include "analysis/standing/stands.h"

typedef struct {
    const wp_thread_stand *const *members; /* by rank and thread */
    size_t count, rank_count;
    int64_t least_age_ns, most_age_ns;
    bool has_one_comm_size, has_same_peers, has_same_tags; /* the last implies the one before */
} wp_stand_group;

typedef struct {
    /* Those with the fewest ranks come first, and idle workers last. */
    WP_ARRAY(wp_stand_group) list;

    /* Private. */
    const wp_thread_stand **sorted;
} wp_stand_groups;

/* Once the places are named. False for want of memory. Release them in either case. */
bool wp_stand_groups_make(wp_stand_groups *groups, const wp_stands *stands);
void wp_stand_groups_release(wp_stand_groups *groups);

/* Gives the consecutive ranks that begin at member `*next`, and moves that past them. */
void wp_stand_group_next_ranks(const wp_stand_group *group, size_t *next, int64_t *first,
                               int64_t *last);
