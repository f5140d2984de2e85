#include "sources/openmp/gomp/workers.h"

#include "base/scoped.h"
#include "sources/openmp/gomp/call.h"
#include "sources/openmp/teams.h"

#include <pthread.h>
#include <string.h>

typedef struct wp_worker_set {
    struct wp_worker_set *inner;
    unsigned capacity;
    unsigned size; /* no worker from this index on has a thread */
    wp_omp_thread *workers[];
} workers;

static WP_COLD workers *enlarge(workers **link, unsigned most)
{
    workers *old = *link;
    workers *larger = wp_allocate_lines(sizeof *old + 2 * (size_t)most * sizeof(void *));
    if (!larger)
        return NULL;
    if (old)
        memcpy(larger, old, sizeof *old + old->capacity * sizeof(void *));
    larger->capacity = 2 * most;
    return *link = larger;
}

static void lose_slot(wp_slot_keeper *keeper, int64_t time_ns)
{
    wp_omp_thread *worker = WP_CONTAINER_OF(keeper, wp_omp_thread, keeper);
    wp_team_count_last_wait(worker, time_ns);
    wp_omp_forget_team(worker);
}

wp_omp_thread *wp_gomp_become_worker(wp_omp_thread **record)
{
    wp_omp_thread *self = wp_omp_become_worker(record);
    if (self && !self->keeper.lose)
        self->keeper.lose = lose_slot;
    return self;
}

static WP_COLD void resize(workers *set, unsigned size)
{
    for (unsigned index = size; index < set->size && atomic_load(&wp_recorder.recording); index++) {
        wp_omp_thread *worker = set->workers[index];
        if (!worker || !worker->slot || worker->generation != wp_recorder.generation)
            continue;
        wp_slot_offer(worker->slot, &worker->keeper);
    }
    set->size = size;
}

void wp_gomp_dismiss_workers(wp_omp_thread **records)
{
    resize(WP_CONTAINER_OF(records, workers, workers), 0);
}

wp_omp_thread **wp_gomp_worker_set(wp_omp_thread *self, unsigned most)
{
    workers **link = &self->worker_sets;
    for (unsigned depth = 0; *link && depth < self->sets_at_work; depth++)
        link = &(*link)->inner;
    workers *found = WP_LIKELY(*link && (*link)->capacity >= most) ? *link : enlarge(link, most);
    /* A team of one leaves the runtime's threads as they are. */
    if (found && WP_UNLIKELY(found->size != most) && most > 1)
        resize(found, most);
    return found ? found->workers : NULL;
}

/* libgomp does not tell when a thread of the program's own ends. */
static pthread_key_t exit_key;
static bool has_exit_key;

static void end_thread(void *unused)
{
    (void)unused;
    const wp_omp_thread *self = wp_omp_this_thread;
    for (workers *set = self && !self->is_in_set ? self->worker_sets : NULL; set; set = set->inner)
        resize(set, 0);
    wp_omp_end_thread();
}

static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
}

wp_omp_thread *wp_gomp_meet_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (wp_omp_this_thread)
        return NULL;
    WP_KEEP_ERRNO;
    pthread_once(&once, make_exit_key);
    wp_omp_thread *self = wp_omp_begin_thread(false);
    if (has_exit_key)
        pthread_setspecific(exit_key, self);
    return self;
}
