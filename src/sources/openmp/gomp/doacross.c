/* `ordered depend(source)` and `depend(sink)`: an iteration waits for an earlier one's post. */
#include "base/hash.h"
#include "sources/openmp/gomp/call.h"
#include "sources/openmp/tasks.h"

#include <string.h>

/* Consecutive iterations have consecutive entries, so a post lasts for this many more. */
enum { ENTRIES = 1 << 16 };

typedef struct {
    uint64_t iteration;
    wp_shared_point posted;
} entry;

/* NULL for want of memory. */
static entry *entry_of(uint64_t iteration)
{
    static wp_table table;
    entry *entries = wp_table_memory(&table, ENTRIES * sizeof *entries);
    return entries ? &entries[iteration % ENTRIES] : NULL;
}

static uint64_t number_of(const wp_task *task, const uintptr_t *indices)
{
    uint64_t number = 0;
    for (unsigned level = 0; level < task->gomp.depth; level++)
        number = number * task->gomp.counts[level] + indices[level];
    return wp_hash_word(WP_HASH_SEED, (uintptr_t)task->team) + task->gomp.first_iteration + number;
}

uintptr_t wp_gomp_doacross_loop(wp_gomp_call *call)
{
    wp_task *task = wp_gomp_membership(wp_gomp_thread(), call->runtime);
    unsigned depth = (unsigned)call->words[0];
    if (task) {
        bool may_wait = call->runtime->team_size() > 1;
        if (may_wait && depth > WP_GOMP_DOACROSS_DEPTH)
            wp_omp_miss_doacross();
        wp_gomp_member *loop = &task->gomp;
        loop->depth = may_wait && depth <= WP_GOMP_DOACROSS_DEPTH ? depth : 0;
        memcpy(loop->counts, (const void *)call->words[1], loop->depth * sizeof *loop->counts);
        uint64_t iterations = 1;
        for (unsigned level = 0; level < loop->depth; level++)
            iterations *= loop->counts[level];
        loop->first_iteration = loop->end_iteration;
        loop->end_iteration += iterations;
    }
    return wp_gomp_forward(call);
}

bool wp_gomp_follows_doacross(const wp_gomp_runtime *runtime)
{
    const wp_task *task = wp_gomp_membership(wp_gomp_thread(), runtime);
    return task && task->gomp.depth;
}

uintptr_t wp_gomp_doacross_post(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_omp_this_thread;
    const wp_thread *slot = wp_gomp_follows_doacross(call->runtime) ? wp_omp_slot(self) : NULL;
    uint64_t iteration = slot ? number_of(self->implicit, (const uintptr_t *)call->words[0]) : 0;
    entry *found = slot ? entry_of(iteration) : NULL;
    if (found) {
        wp_sync_point now = wp_sync_point_of(slot, wp_now_ns());
        wp_spin_lock(&found->posted.busy);
        found->iteration = iteration;
        found->posted.latest = now;
        wp_spin_unlock(&found->posted.busy);
    }
    return wp_gomp_forward_word(call);
}

/* A post that has taken the entry of the one awaited came later, and so bounds what was lost. */
static wp_sync_point find_post(const wp_thread *slot, uint64_t iteration)
{
    entry *found = entry_of(iteration);
    if (!found) {
        wp_omp_miss_chain();
        return (wp_sync_point){0};
    }
    wp_spin_lock(&found->posted.busy);
    bool is_awaited = found->iteration == iteration;
    wp_sync_point post = found->posted.latest;
    wp_spin_unlock(&found->posted.busy);
    if (is_awaited)
        return post;
    wp_sync_point now = wp_sync_point_of(slot, wp_now_ns());
    if (post.generation != now.generation || !wp_sync_point_covers(&now, &post))
        wp_omp_miss_chain();
    return (wp_sync_point){0};
}

uintptr_t wp_gomp_doacross_wait(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_omp_this_thread;
    wp_task_begin_wait(self, wp_gomp_wait(self, call, WP_CONSTRUCT_ORDERED));
    uintptr_t result = wp_gomp_forward(call);
    const wp_thread *slot = wp_omp_slot(self);
    wp_sync_point post =
        slot ? find_post(slot, number_of(self->implicit, call->words)) : (wp_sync_point){0};
    wp_task_end_wait_for(self, &post);
    return result;
}
