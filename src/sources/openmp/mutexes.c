#include "sources/openmp/mutexes.h"

/*
 * A program may have millions of locks, so each shares its place with others and the latest takes
 * it. The chain that this misses is of a release that thousands of others have followed since.
 */
enum { PLACES = 1 << 14 };

typedef struct {
    _Alignas(WP_CACHE_LINE) uint64_t mutex;
    const wp_thread *holder; /* until its release has been reported */
    uint32_t generation;     /* of the holder's ledger */
    wp_meeting released;
} place;

/* NULL for want of memory. */
static place *enter_place(uint64_t mutex)
{
    static wp_table table;
    place *places = wp_table_memory(&table, PLACES * sizeof *places);
    if (WP_UNLIKELY(!places)) {
        wp_omp_miss_chain();
        return NULL;
    }
    place *found = &places[(wp_hash_word(WP_HASH_SEED, mutex) >> 32) % PLACES];
    wp_meeting_enter(&found->released);
    if (found->mutex != mutex || found->generation != wp_recorder.generation) {
        found->mutex = mutex;
        found->generation = wp_recorder.generation;
        found->holder = NULL;
        found->released.latest.generation = 0;
    }
    return found;
}

void wp_mutex_request(wp_omp_thread *self, wp_wait wait)
{
    wp_thread *books = wp_omp_books(self);
    /* The runtime combines a reduction inside a barrier, and the program's combiner may lock. */
    if (self->in_runtime)
        return;
    wp_omp_enter_runtime(self, books, wp_omp_now_ns(books));
    self->mutex_wait = wait;
}

static void end_request(wp_omp_thread *self, wp_thread *books, int64_t now_ns)
{
    if (self->mutex_wait.construct)
        wp_omp_end_wait(self, books, self->mutex_wait, now_ns);
    self->mutex_wait.construct = 0;
}

void wp_mutex_reenter(wp_omp_thread *self)
{
    wp_thread *books = wp_omp_books(self);
    end_request(self, books, wp_omp_now_ns(books));
}

void wp_mutex_acquired(wp_omp_thread *self, uint64_t mutex)
{
    wp_thread *books = wp_omp_books(self);
    int64_t now_ns = wp_omp_now_ns(books);
    place *found = books ? enter_place(mutex) : NULL;
    if (found) {
        /* The runtime reports a release after it has happened, so the holder may not be here yet.
         * It cannot pass while this thread is, and so its ledger still shows that moment. */
        if (found->holder && found->holder != books) {
            wp_moment release = wp_moment_of(found->holder, now_ns);
            wp_moment_merge(&found->released.latest, &release);
        }
        wp_moment_await(&found->released.latest, books, now_ns);
        found->holder = books;
        wp_meeting_leave(&found->released);
    }
    end_request(self, books, now_ns);
}

void wp_mutex_released(wp_omp_thread *self, uint64_t mutex)
{
    const wp_thread *books = wp_omp_books(self);
    if (!books)
        return;
    wp_moment release = wp_moment_of(books, wp_now_ns());
    place *found = enter_place(mutex);
    if (!found)
        return;
    if (!found->holder || found->holder == books) {
        wp_moment_merge(&found->released.latest, &release);
        found->holder = NULL;
    }
    wp_meeting_leave(&found->released);
}

void wp_mutex_destroyed(uint64_t mutex)
{
    place *found = atomic_load(&wp_recorder.recording) ? enter_place(mutex) : NULL;
    if (!found)
        return;
    found->mutex = 0;
    wp_meeting_leave(&found->released);
}
