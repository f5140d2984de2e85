#include "sources/openmp/mutexes.h"

/*
 * A program may have millions of locks, so each shares its entry with others and the latest takes
 * it. The chain that this misses is of a release that thousands of others have followed since.
 */
enum { ENTRIES = 1 << 14 };

typedef struct {
    _Alignas(WP_CACHE_LINE) uint64_t mutex;
    const wp_thread *holder; /* until its release has been reported */
    uint32_t generation;     /* of the holder's ledger */
    wp_shared_point released;
} entry;

/* NULL for want of memory. */
static entry *lock_entry(uint64_t mutex)
{
    static wp_table table;
    entry *entries = wp_table_memory(&table, ENTRIES * sizeof *entries);
    if (WP_UNLIKELY(!entries)) {
        wp_omp_miss_chain();
        return NULL;
    }
    entry *found = &entries[(wp_hash_word(WP_HASH_SEED, mutex) >> 32) % ENTRIES];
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
    wp_omp_enter_runtime(self, wp_omp_now(self), wait);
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
    entry *found = now.slot ? lock_entry(mutex) : NULL;
    if (found) {
        /* The runtime reports a release after it has happened, so the holder may not be here yet.
         * It cannot pass while this thread is, and so its ledger still shows that point. */
        if (found->holder && found->holder != now.slot) {
            wp_sync_point release = wp_sync_point_of(found->holder, now.ns);
            wp_sync_point_merge(&found->released.latest, &release);
        }
        wp_thread_await(now.slot, &found->released.latest, now.ns);
        found->holder = now.slot;
        wp_spin_unlock(&found->released.busy);
    }
    end_request(self, now);
}

void wp_mutex_released(wp_omp_thread *self, uint64_t mutex)
{
    const wp_thread *slot = wp_omp_slot(self);
    if (!slot)
        return;
    wp_sync_point release = wp_sync_point_of(slot, wp_now_ns());
    entry *found = lock_entry(mutex);
    if (!found)
        return;
    if (!found->holder || found->holder == slot) {
        wp_sync_point_merge(&found->released.latest, &release);
        found->holder = NULL;
    }
    wp_spin_unlock(&found->released.busy);
}

void wp_mutex_destroyed(uint64_t mutex)
{
    entry *found = atomic_load(&wp_recorder.recording) ? lock_entry(mutex) : NULL;
    if (!found)
        return;
    found->mutex = 0;
    wp_spin_unlock(&found->released.busy);
}
