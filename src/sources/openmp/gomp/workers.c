#include "sources/openmp/gomp/workers.h"

#include "base/scoped.h"
#include "sources/openmp/gomp/call.h"

#include <pthread.h>
#include <string.h>

typedef struct wp_worker_set {
    struct wp_worker_set *inner;
    unsigned capacity;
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

wp_omp_thread **wp_gomp_worker_set(wp_omp_thread *self, unsigned most)
{
    workers **link = &self->worker_sets;
    for (unsigned depth = 0; *link && depth < self->sets_at_work; depth++)
        link = &(*link)->inner;
    workers *found = WP_LIKELY(*link && (*link)->capacity >= most) ? *link : enlarge(link, most);
    return found ? found->workers : NULL;
}

/* libgomp does not tell when a thread of the program's own ends. */
static pthread_key_t exit_key;
static bool has_exit_key;

static void end_thread(void *unused)
{
    (void)unused;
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
