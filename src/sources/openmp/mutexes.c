#include "sources/openmp/mutexes.h"

/*
 * A program may have millions of locks, so each shares its slot with others and the latest takes
 * it. The chain that this misses is of a release that thousands of others have followed since.
 */
enum { SLOTS = 1 << 14 };

typedef struct {
    _Alignas(WP_CACHE_LINE) uint64_t mutex;
    const wp_thread *holder; /* until its release has been reported */
    uint32_t generation;     /* of the holder's ledger */
    wp_shared_point released;
} slot;

/* NULL for want of memory. */
static slot *lock_slot(uint64_t mutex)
{
    static wp_table table;
    slot *slots = wp_table_memory(&table, SLOTS * sizeof *slots);
    if (WP_UNLIKELY(!slots)) {
        wp_omp_miss_chain();
        return NULL;
    }
    slot *found = &slots[(wp_hash_word(WP_HASH_SEED, mutex) >> 32) % SLOTS];
    wp_spin_lock(&found->released.busy);
    if (found->mutex != mutex || found->generation != wp_recorder.generation) {
        found->mutex = mutex;
        found->generation = wp_recorder.generation;
        found->holder = NULL;
        wp_shared_point_reset(&found->released);
    }
    return found;
}

void wp_mutex_request(wp_omp_thread *self, wp_omp_wait wait)
{
    /* The runtime combines a reduction inside a barrier, and the program's combiner may lock. */
    if (self->in_runtime)
        return;
    wp_omp_enter_runtime(self, wp_omp_now(self));
    self->mutex_wait = wait;
}

static void end_request(wp_omp_thread *self, wp_omp_time now)
{
    if (self->mutex_wait.construct)
        wp_omp_leave_runtime(self, now, self->mutex_wait, NULL);
    self->mutex_wait.construct = 0;
}

void wp_mutex_reenter(wp_omp_thread *self)
{
    end_request(self, wp_omp_now(self));
}

void wp_mutex_acquired(wp_omp_thread *self, uint64_t mutex)
{
    wp_omp_time now = wp_omp_now(self);
    slot *found = now.place ? lock_slot(mutex) : NULL;
    if (found) {
        /* The runtime reports a release after it has happened, so the holder may not be here yet.
         * It cannot pass while this thread is, and so its ledger still shows that point. */
        if (found->holder && found->holder != now.place) {
            wp_sync_point release = wp_sync_point_of(found->holder, now.ns);
            wp_sync_point_merge(&found->released.latest, &release);
        }
        wp_thread_await(now.place, &found->released.latest, now.ns);
        found->holder = now.place;
        wp_spin_unlock(&found->released.busy);
    }
    end_request(self, now);
}

void wp_mutex_released(wp_omp_thread *self, uint64_t mutex)
{
    const wp_thread *place = wp_omp_place(self);
    if (!place)
        return;
    wp_sync_point release = wp_sync_point_of(place, wp_now_ns());
    slot *found = lock_slot(mutex);
    if (!found)
        return;
    if (!found->holder || found->holder == place) {
        wp_sync_point_merge(&found->released.latest, &release);
        found->holder = NULL;
    }
    wp_spin_unlock(&found->released.busy);
}

void wp_mutex_destroyed(uint64_t mutex)
{
    slot *found = atomic_load(&wp_recorder.recording) ? lock_slot(mutex) : NULL;
    if (!found)
        return;
    found->mutex = 0;
    wp_spin_unlock(&found->released.busy);
}
