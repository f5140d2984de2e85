#include "analysis/standing/groups.h"

#include "analysis/parts/lists.h"

#include <string.h>

/* A line may have several addresses, and one program may lie under several paths. */
static int compare_places(const wp_place_record *left, const wp_place_record *right)
{
    int order = WP_ORDER(left->line, right->line);
    if (order || left == right)
        return order;
    if (left->line)
        return (order = strcmp(left->file, right->file)) ? order
                                                         : strcmp(left->function, right->function);
    return (order = strcmp(left->module, right->module)) ? order
                                                         : WP_ORDER(left->address, right->address);
}

static int compare_stands(const wp_thread_stand *left, const wp_thread_stand *right)
{
    int orders[] = {WP_ORDER(right->record.has_died != 0, left->record.has_died != 0),
                    WP_ORDER(left->record.state, right->record.state),
                    WP_ORDER(wp_polls_seldom(left), wp_polls_seldom(right)),
                    strcmp(left->record.kind, right->record.kind)};
    for (size_t i = 0; i < WP_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return compare_places(&left->place->record, &right->place->record);
}

static int compare_threads(const wp_thread_stand *left, const wp_thread_stand *right)
{
    int order = WP_ORDER(left->rank, right->rank);
    return order ? order : WP_ORDER(left->record.thread, right->record.thread);
}

static int by_stand(const void *a, const void *b)
{
    const wp_thread_stand *left = *(const wp_thread_stand *const *)a;
    const wp_thread_stand *right = *(const wp_thread_stand *const *)b;
    int order = compare_stands(left, right);
    return order ? order : compare_threads(left, right);
}

static int odd_ones_first(const void *a, const void *b)
{
    const wp_stand_group *left = a, *right = b;
    int order = WP_ORDER(left->members[0]->record.state == WP_STANDS_IDLE,
                         right->members[0]->record.state == WP_STANDS_IDLE);
    if (!order)
        order = WP_ORDER(left->rank_count, right->rank_count);
    return order ? order : compare_threads(left->members[0], right->members[0]);
}

static void compare_peers(wp_stand_group *group, const wp_stands *stands,
                          const wp_thread_stand *other)
{
    const wp_thread_stand *first = group->members[0];
    group->has_same_peers &= first->awaited_count == other->awaited_count &&
                             first->record.awaits_more == other->record.awaits_more;
    for (size_t i = 0; group->has_same_peers && i < first->awaited_count; i++) {
        const wp_awaited_record *left = wp_awaited_of(stands, first, i);
        const wp_awaited_record *right = wp_awaited_of(stands, other, i);
        group->has_same_peers = left->role == right->role && left->rank == right->rank &&
                                left->is_any == right->is_any &&
                                strcmp(left->call, right->call) == 0;
        group->has_same_tags &= left->tag == right->tag;
    }
    group->has_same_tags &= group->has_same_peers;
}

static void join(wp_stand_group *group, const wp_stands *stands, const wp_thread_stand *thread)
{
    group->rank_count += !group->count || group->members[group->count - 1]->rank != thread->rank;
    group->count++;
    group->least_age_ns = WP_MIN(group->least_age_ns, thread->record.age_ns);
    group->most_age_ns = WP_MAX(group->most_age_ns, thread->record.age_ns);
    group->has_one_comm_size &= thread->record.comm_size == group->members[0]->record.comm_size;
    compare_peers(group, stands, thread);
}

bool wp_stand_groups_make(wp_stand_groups *groups, const wp_stands *stands)
{
    size_t count = stands->threads.count;
    *groups = (wp_stand_groups){.sorted = calloc(count + 1, sizeof(void *))};
    const wp_thread_stand **sorted = groups->sorted;
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &stands->threads.items[i];
    wp_sort(sorted, count, sizeof(void *), by_stand);
    wp_stand_group *group = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!group || compare_stands(sorted[i - 1], sorted[i]) != 0)
            group = WP_ADD_COPY(groups->list,
                                (wp_stand_group){sorted + i, 0, 0, INT64_MAX, 0, true, true, true});
        if (!group)
            return false;
        join(group, stands, sorted[i]);
    }
    WP_SORT(groups->list, odd_ones_first);
    return true;
}

void wp_stand_groups_release(wp_stand_groups *groups)
{
    free(groups->list.items);
    free(groups->sorted);
}

void wp_stand_group_next_ranks(const wp_stand_group *group, size_t *next, int64_t *first,
                               int64_t *last)
{
    *first = *last = group->members[*next]->rank;
    for (; *next < group->count && group->members[*next]->rank <= *last + 1; ++*next)
        *last = group->members[*next]->rank;
}
