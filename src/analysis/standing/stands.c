#include "analysis/standing/stands.h"

#include <stdlib.h>

static wp_thread_stand *last_of_rank(const wp_stands *stands, int64_t rank)
{
    size_t count = stands->threads.count;
    return count && stands->threads.items[count - 1].rank == rank
               ? &stands->threads.items[count - 1]
               : NULL;
}

static bool add_stand(wp_stands *stands, wp_places *places, int64_t rank,
                      const wp_stand_record *record)
{
    /* A return address may belong to the next line already. The byte before it is in the call. */
    const wp_place *place =
        wp_places_find(places, record->module, record->build_id, WP_MAX(record->address - 1, 0));
    wp_thread_stand *before = last_of_rank(stands, rank);
    if (before)
        before->has_company = true;
    return place && WP_ADD_COPY(stands->threads, (wp_thread_stand){rank, before != NULL, *record,
                                                                   place, stands->awaited.count});
}

bool wp_stands_add(wp_stands *stands, wp_places *places, int64_t rank, const wp_record *record,
                   wp_error *error)
{
    if (record->kind == WP_RECORD_STAND)
        return record->stand.state < WP_STAND_STATES
                   ? add_stand(stands, places, rank, &record->stand)
                   : wp_fail(error, "a 'stand' record has an unknown state");
    wp_thread_stand *thread = last_of_rank(stands, rank);
    if (!thread)
        return wp_fail(error, "an 'awaited' record is out of place");
    if (record->awaited.role >= WP_AWAITED_ROLES)
        return wp_fail(error, "an 'awaited' record has an unknown role");
    if (!WP_ADD_COPY(stands->awaited, record->awaited))
        return false;
    thread->awaited_count++;
    return true;
}

int64_t wp_stands_stuck_ns(const wp_stands *stands)
{
    int64_t least_ns = INT64_MAX;
    for (size_t i = 0; i < stands->threads.count; i++) {
        const wp_thread_stand *thread = &stands->threads.items[i];
        bool works = thread->record.state == WP_STANDS_IN_OWN_CODE || wp_polls_seldom(thread);
        if (!thread->record.has_died)
            least_ns = WP_MIN(least_ns, works ? 0 : thread->record.age_ns);
    }
    return least_ns == INT64_MAX ? 0 : least_ns;
}

void wp_stands_release(wp_stands *stands)
{
    free(stands->threads.items);
    free(stands->awaited.items);
}
