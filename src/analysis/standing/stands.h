/* Where each thread stood when its node was last saved. */
#pragma once

#include "analysis/parts/places.h"

typedef struct {
    int64_t rank;
    bool has_company; /* its rank has other threads */
    wp_stand_record record;
    const wp_place *place;
    size_t first_awaited, awaited_count; /* in wp_stands.awaited */
} wp_thread_stand;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_thread_stand) threads; /* those of a rank lie together */
    WP_ARRAY(wp_awaited_record) awaited;
} wp_stands;

/* For a 'stand' or 'awaited' record of `rank`, with kept texts. Want of memory sets no error. */
bool wp_stands_add(wp_stands *stands, wp_places *places, int64_t rank, const wp_record *record,
                   wp_error *error);

static inline const wp_awaited_record *wp_awaited_of(const wp_stands *stands,
                                                     const wp_thread_stand *thread, size_t index)
{
    return &stands->awaited.items[thread->first_awaited + index];
}

/* Whether it has spent most of its spell of polls between them, at work or asleep. */
static inline bool wp_polls_seldom(const wp_thread_stand *thread)
{
    return thread->record.state == WP_STANDS_POLLING &&
           thread->record.useful_ns > thread->record.age_ns / 2;
}

/* For how long no thread has been in the program's own code. */
int64_t wp_stands_stuck_ns(const wp_stands *stands);

void wp_stands_release(wp_stands *stands);
