#include "ledger/places.h"

#include "base/list.h"
#include "base/scoped.h"
#include "ledger/thread_state.h"
#include "os/process.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Past this many threads, a new one takes the place of one that has ended. */
enum { DISTINCT_THREADS = 64 };

WP_THREAD_LOCAL wp_thread *wp_this_thread;
_Atomic int64_t wp_places_occupied;

/* Lets another thread reset this one's wp_this_thread. */
static WP_THREAD_LOCAL struct wp_occupant {
    wp_link link;
    wp_thread **thread;
} occupant;

static struct {
    pthread_mutex_t lock;
    wp_list occupants;
    pthread_key_t exit_key;
    wp_thread *last, *ended;
    int64_t listed;
} places = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* These three need the lock. */
static wp_thread *find_place(void)
{
    wp_thread *place = places.ended;
    if (place && places.listed >= DISTINCT_THREADS) {
        places.ended = place->next_ended;
        return place;
    }
    wp_offset offset;
    place = wp_ledger_allocate(wp_recorder.segment, sizeof *place, &offset);
    /* Outside the ledger it still takes part in collectives, as the other ranks expect it to. */
    if (!place)
        return calloc(1, sizeof *place);
    atomic_store(places.last ? &places.last->next : &wp_recorder.ledger->first_thread, offset);
    places.listed++;
    return places.last = place;
}

static void occupy(wp_thread *place)
{
    wp_places_occupied++;
    occupant.thread = &wp_this_thread;
    wp_list_append(&places.occupants, &occupant.link);
    place->occupant = &occupant;
    wp_this_thread = place;
    WP_POKE(place->tid, gettid());
    pthread_setspecific(places.exit_key, place);
}

static void vacate(wp_thread *place)
{
    *place->occupant->thread = NULL;
    wp_list_remove(&places.occupants, &place->occupant->link);
    place->occupant = NULL;
    wp_places_occupied--;
}

static void start_thread(wp_thread *thread, wp_thread_past past)
{
    wp_thread_name_rank(thread, wp_recorder.ledger->rank);
    thread->open_frame = NULL;
    WP_POKE(thread->first_cpu, sched_getcpu());
    thread->waits_in = past == WP_HAS_IDLED ? WP_WAIT_OPENMP : 0;
    if (past == WP_HAS_IDLED)
        return;
    int64_t age_ns = past == WP_HAS_WORKED ? wp_thread_age_ns() : 0, now_ns = wp_now_ns();
    /* In a place that was used before, the two threads' time must not overlap. */
    int64_t free_since_ns = wp_stopwatch_read(&thread->outside_openmp, now_ns);
    wp_stopwatch_start(&thread->useful, WP_MAX(now_ns - WP_MAX(age_ns, 0), free_since_ns));
    wp_stopwatch_start(&thread->outside_openmp, free_since_ns);
}

wp_thread *wp_place_adopt(wp_thread_past past)
{
    WP_KEEP_ERRNO;
    pthread_mutex_lock(&places.lock);
    wp_thread *place = find_place();
    if (place)
        occupy(place);
    pthread_mutex_unlock(&places.lock);
    if (place)
        start_thread(place, past);
    return place;
}

static void end_thread(void *unused)
{
    (void)unused;
    WP_HOLD(&places.lock);
    wp_thread *place = wp_this_thread;
    if (place)
        vacate(place);
    if (place && atomic_load(&wp_recorder.recording)) {
        /* An empty place stands still as an idle worker does, so one can go on in it. */
        wp_wait_begin(place, WP_WAIT_OPENMP, wp_now_ns());
        WP_POKE(place->tid, 0);
        if (!place->is_reserved) {
            place->next_ended = places.ended;
            places.ended = place;
        }
    }
}

void wp_place_take(wp_thread *place)
{
    WP_KEEP_ERRNO;
    end_thread(NULL);
    if (place) {
        pthread_mutex_lock(&places.lock);
        if (place->occupant)
            vacate(place);
        occupy(place);
        pthread_mutex_unlock(&places.lock);
    }
}

/* An earlier job's ledger stays mapped, since another thread may be writing to it just now. */
void wp_places_forget(void)
{
    WP_HOLD(&places.lock);
    for (wp_link *link; (link = wp_list_pop(&places.occupants));)
        *WP_CONTAINER_OF(link, struct wp_occupant, link)->thread = NULL;
    places.last = places.ended = NULL;
    wp_places_occupied = places.listed = 0;
}

static void leave_in_child(void)
{
    places.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    places.occupants = (wp_list){0};
    wp_this_thread = NULL;
}

bool wp_places_watch_threads(void)
{
    return pthread_key_create(&places.exit_key, end_thread) == 0 &&
           pthread_atfork(NULL, NULL, leave_in_child) == 0;
}
