#include "ledger/slots.h"

#include "base/list.h"
#include "base/scoped.h"
#include "ledger/cpu_times.h"
#include "ledger/thread_state.h"
#include "os/process.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Past this many threads, a new one takes the slot of one that has ended. */
enum { DISTINCT_THREADS = 64 };

WP_THREAD_LOCAL wp_thread *wp_this_thread;
_Atomic int64_t wp_slots_occupied;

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
} slots = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* These three need the lock. */
static wp_thread *find_slot(void)
{
    wp_thread *slot = slots.ended;
    if (slot && slots.listed >= DISTINCT_THREADS) {
        slots.ended = slot->next_ended;
        return slot;
    }
    wp_offset offset;
    slot = wp_ledger_allocate(wp_recorder.segment, sizeof *slot, &offset);
    /* Outside the ledger it still takes part in collectives, as the other ranks expect it to. */
    if (!slot)
        return calloc(1, sizeof *slot);
    atomic_store(slots.last ? &slots.last->next : &wp_recorder.ledger->first_thread, offset);
    slots.listed++;
    return slots.last = slot;
}

static void occupy(wp_thread *slot)
{
    wp_slots_occupied++;
    occupant.thread = &wp_this_thread;
    wp_list_append(&slots.occupants, &occupant.link);
    slot->occupant = &occupant;
    wp_this_thread = slot;
    WP_POKE(slot->tid, gettid());
    pthread_setspecific(slots.exit_key, slot);
    wp_cpu_times_enter();
}

static void vacate(wp_thread *slot)
{
    *slot->occupant->thread = NULL;
    wp_list_remove(&slots.occupants, &slot->occupant->link);
    slot->occupant = NULL;
    wp_slots_occupied--;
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
    /* In a slot that was used before, the two threads' time must not overlap. */
    int64_t free_since_ns = wp_stopwatch_read(&thread->outside_openmp, now_ns);
    wp_stopwatch_start(&thread->useful, WP_MAX(now_ns - WP_MAX(age_ns, 0), free_since_ns));
    wp_stopwatch_start(&thread->outside_openmp, free_since_ns);
}

wp_thread *wp_slot_adopt(wp_thread_past past)
{
    WP_KEEP_ERRNO;
    pthread_mutex_lock(&slots.lock);
    wp_thread *slot = find_slot();
    if (slot)
        occupy(slot);
    pthread_mutex_unlock(&slots.lock);
    if (slot)
        start_thread(slot, past);
    return slot;
}

static void end_thread(void *unused)
{
    (void)unused;
    WP_HOLD(&slots.lock);
    wp_thread *slot = wp_this_thread;
    if (slot)
        vacate(slot);
    if (slot && atomic_load(&wp_recorder.recording)) {
        /* An empty slot stands still as an idle worker does, so one can go on in it. */
        wp_wait_begin(slot, WP_WAIT_OPENMP, wp_now_ns());
        WP_POKE(slot->tid, 0);
        if (!slot->is_reserved) {
            slot->next_ended = slots.ended;
            slots.ended = slot;
        }
    }
}

void wp_slot_take(wp_thread *slot)
{
    WP_KEEP_ERRNO;
    end_thread(NULL);
    if (slot) {
        pthread_mutex_lock(&slots.lock);
        if (slot->occupant)
            vacate(slot);
        occupy(slot);
        pthread_mutex_unlock(&slots.lock);
    }
}

/* An earlier job's ledger stays mapped, since another thread may be writing to it just now. */
void wp_slots_forget(void)
{
    WP_HOLD(&slots.lock);
    for (wp_link *link; (link = wp_list_pop(&slots.occupants));)
        *WP_CONTAINER_OF(link, struct wp_occupant, link)->thread = NULL;
    slots.last = slots.ended = NULL;
    wp_slots_occupied = slots.listed = 0;
}

static void leave_in_child(void)
{
    slots.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    slots.occupants = (wp_list){0};
    wp_this_thread = NULL;
}

bool wp_slots_watch_threads(void)
{
    return pthread_key_create(&slots.exit_key, end_thread) == 0 &&
           pthread_atfork(NULL, NULL, leave_in_child) == 0;
}
