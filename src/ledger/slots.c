#include "ledger/slots.h"

#include "base/list.h"
#include "base/scoped.h"
#include "ledger/cpu_times.h"
#include "ledger/listener.h"
#include "ledger/thread_state.h"
#include "os/process.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* A thread may say that it is done, as Python's do, and be on its way out when the next starts. */
#define LONGEST_WAY_OUT_NS WP_NS_PER_MS

_Atomic int64_t wp_slots_occupied;

static WP_THREAD_LOCAL struct wp_occupant {
    wp_link link;
    wp_thread **thread; /* lets another thread reset this one's wp_this_thread */
    /* When it started or last left a slot, as wp_monotonic_ns. 0 if that is not known. */
    _Atomic int64_t since_ns;
    /* That time as wp_now_ns, if this is the recorder's generation. */
    _Atomic int64_t since_measured_ns;
    _Atomic uint32_t generation;
} occupant;

static struct {
    pthread_mutex_t lock;
    wp_list occupants;
    wp_list free; /* the one that was left last comes first */
    pthread_key_t exit_key;
    wp_thread *first, *last;
} slots = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void note_time(struct wp_occupant *thread)
{
    bool is_recording = atomic_load(&wp_recorder.recording);
    WP_POKE(thread->since_ns, wp_monotonic_ns());
    WP_POKE(thread->since_measured_ns, is_recording ? wp_now_ns() : 0);
    WP_POKE(thread->generation, is_recording ? wp_recorder.generation : 0);
}

void wp_slot_note_start(void)
{
    note_time(&occupant);
}

/* Since when the calling thread has run, as wp_now_ns. */
static int64_t measured_start(int64_t now_ns)
{
    if (WP_PEEK(occupant.generation) == wp_recorder.generation)
        return WP_PEEK(occupant.since_measured_ns);
    return now_ns - (wp_monotonic_ns() - WP_PEEK(occupant.since_ns));
}

/* As wp_clock_now_ns, for a calling thread that counts from `from_ns`. Markers may lie between. */
static int64_t start_by_clock(int64_t from_ns, int64_t now_ns)
{
    int64_t age_ns = wp_monotonic_ns() - WP_PEEK(occupant.since_ns);
    int64_t uncounted_ns = from_ns - WP_MAX(measured_start(now_ns), 0);
    return WP_MAX(wp_clock_now_ns(&wp_recorder.clock) - age_ns + WP_MAX(uncounted_ns, 0), 0);
}

/* Gives the latest time at which the calling thread can have started. */
static int64_t find_start(void)
{
    enum { HALF_A_TICK_MS = 5 };
    if (WP_PEEK(occupant.since_ns))
        return WP_PEEK(occupant.since_ns);
    int64_t age_ns = wp_thread_age_ns(), start_ns = wp_monotonic_ns() - WP_MAX(age_ns, 0);
    WP_POKE(occupant.since_ns, start_ns);
    /* The process's first thread has overlapped with every other, however young it is. */
    return gettid() == getpid() ? 0 : start_ns + HALF_A_TICK_MS * WP_NS_PER_MS;
}

static wp_thread *name_rank(wp_thread *slot)
{
    if (slot)
        wp_thread_name_rank(slot, wp_recorder.ledger->rank, wp_recorder.ledger->ranks);
    return slot;
}

/* From here to occupy_any, all need the lock. */
static wp_thread *add_slot(void)
{
    wp_offset offset;
    wp_thread *slot = name_rank(wp_ledger_allocate(wp_recorder.segment, sizeof *slot, &offset));
    /* Outside the ledger it still takes part in collectives, as the other ranks expect it to. */
    if (!slot)
        return name_rank(calloc(1, sizeof *slot));
    atomic_store(slots.last ? &slots.last->next : &wp_recorder.ledger->first_thread, offset);
    if (!slots.first)
        slots.first = slot;
    return slots.last = slot;
}

/* Those that were left earlier stay for threads that started earlier, and have yet to show up. */
static wp_thread *find_free_slot(int64_t start_ns)
{
    wp_thread *kept = NULL;
    for (wp_link *link = slots.free.first; link; link = link->next) {
        wp_thread *slot = WP_CONTAINER_OF(link, wp_thread, tenancy.link);
        if (slot->tenancy.free_from_ns > start_ns)
            continue;
        if (!slot->tenancy.keeper)
            return slot;
        kept = kept ? kept : slot;
    }
    return kept;
}

static void set_free(wp_thread *slot, int64_t from_ns)
{
    slot->tenancy.is_free = true;
    slot->tenancy.left_ns = wp_now_ns();
    slot->tenancy.free_from_ns = from_ns;
    wp_list_insert(&slots.free, NULL, &slot->tenancy.link);
}

static void occupy(wp_thread *slot)
{
    if (slot->tenancy.is_free)
        wp_list_remove(&slots.free, &slot->tenancy.link);
    slot->tenancy.is_free = false;
    wp_slots_occupied++;
    occupant.thread = &wp_this_thread;
    wp_list_append(&slots.occupants, &occupant.link);
    slot->tenancy.occupant = &occupant;
    WP_POKE(slot->tid, gettid());
    WP_TELL_LISTENER(takes_slot, slot);
    wp_this_thread = slot;
    pthread_setspecific(slots.exit_key, slot);
    wp_cpu_times_enter();
}

static void vacate(wp_thread *slot)
{
    struct wp_occupant *leaving = slot->tenancy.occupant;
    if (!leaving)
        return;
    *leaving->thread = NULL;
    note_time(leaving);
    wp_list_remove(&slots.occupants, &leaving->link);
    slot->tenancy.occupant = NULL;
    wp_slots_occupied--;
}

/* What the OpenMP runtime has cost the main thread so far, and so any thread that it starts. */
static int64_t lost_to_openmp_ns(int64_t now_ns)
{
    if (!slots.first || !slots.first->tenancy.occupant)
        return 0;
    return WP_MAX(now_ns - wp_thread_chain(slots.first, now_ns).outside_openmp_ns, 0);
}

/* An empty slot stands still as an idle worker does. */
static void start_work(wp_thread *slot, int64_t from_ns, int64_t now_ns)
{
    int64_t lead_ns =
        from_ns - lost_to_openmp_ns(now_ns) - wp_stopwatch_read(&slot->outside_openmp, now_ns);
    WP_POKE(slot->outside_openmp_lead_ns, WP_MAX(lead_ns, WP_PEEK(slot->outside_openmp_lead_ns)));
    wp_wait_end(slot, WP_WAIT_OPENMP, NULL, from_ns);
}

static wp_thread *occupy_any(wp_thread_past past, int64_t latest_start_ns)
{
    wp_thread *slot = find_free_slot(latest_start_ns);
    if (!slot && !(slot = add_slot()))
        return NULL;
    int64_t now_ns = wp_now_ns(), from_ns = past == WP_HAS_WORKED ? measured_start(now_ns) : now_ns;
    from_ns = WP_MAX(from_ns, slot->tenancy.left_ns);
    wp_slot_keeper *keeper = slot->tenancy.keeper;
    if (keeper)
        keeper->lose(keeper, slot->tenancy.left_ns = from_ns);
    slot->tenancy.keeper = NULL;
    slot->tenancy.worked_since_ns = past == WP_HAS_WORKED ? start_by_clock(from_ns, now_ns) : -1;
    slot->open_frame = NULL;
    slot->waits_in = WP_WAIT_OPENMP;
    wp_stand_restart(&slot->stand, past == WP_HAS_IDLED);
    WP_POKE(slot->first_cpu, sched_getcpu());
    if (past != WP_HAS_IDLED)
        start_work(slot, from_ns, now_ns);
    WP_POKE(slot->waited_before_ns, now_ns - wp_thread_useful_ns(slot, now_ns));
    WP_POKE(slot->led_before_ns, wp_stopwatch_read(&slot->leading, now_ns));
    occupy(slot);
    return slot;
}

static bool may_get_slot_soon(int64_t start_ns)
{
    WP_HOLD(&slots.lock);
    return wp_slots_occupied > 1 && !find_free_slot(start_ns);
}

/*
 * The thread before this one may lack only its last microseconds, because it has lost its core to
 * the thread that it woke. Gives how long this one has stood back for it.
 */
static int64_t let_others_end(int64_t start_ns)
{
    enum { ATTEMPTS = 2 };
    int64_t begin_ns = wp_monotonic_ns(), stood_ns = 0;
    if (begin_ns - start_ns > LONGEST_WAY_OUT_NS)
        return 0;
    for (int i = 0; i < ATTEMPTS && may_get_slot_soon(start_ns + stood_ns); i++) {
        sched_yield();
        stood_ns = wp_monotonic_ns() - begin_ns;
    }
    return stood_ns;
}

wp_thread *wp_slot_adopt(wp_thread_past past)
{
    WP_KEEP_ERRNO;
    wp_ticks_look(past == WP_HAS_WORKED ? WP_TICK_USEFUL : WP_TICK_WAITING);
    if (past == WP_BEGINS_NOW)
        wp_slot_note_start();
    int64_t latest_start_ns = find_start();
    if (past == WP_HAS_WORKED)
        latest_start_ns += let_others_end(latest_start_ns);
    WP_HOLD(&slots.lock);
    return occupy_any(past, latest_start_ns);
}

wp_thread *wp_slot_make_uncounted(bool is_idle)
{
    wp_offset offset;
    wp_thread *slot = name_rank(wp_ledger_allocate(wp_recorder.segment, sizeof *slot, &offset));
    if (slot)
        slot->waits_in = WP_WAIT_OPENMP;
    if (slot && !is_idle)
        wp_wait_end(slot, WP_WAIT_OPENMP, NULL, wp_now_ns());
    return slot;
}

/* An overlap that is so short, and so small a part of the earlier thread's life, does not count. */
static int64_t way_out_ns(int64_t life_ns)
{
    enum { PARTS = 16 };
    return WP_MIN(life_ns / PARTS, LONGEST_WAY_OUT_NS);
}

/* In a forked child, the slots are still the parent's. */
static bool is_of_parent(void)
{
    return !wp_recorder.own_segment;
}

static void end_thread(void *unused)
{
    (void)unused;
    if (is_of_parent())
        return;
    WP_HOLD(&slots.lock);
    wp_thread *slot = wp_this_thread;
    if (!slot)
        return;
    int64_t start_ns = WP_PEEK(occupant.since_ns);
    wp_ticks_catch_up();
    vacate(slot);
    if (!atomic_load(&wp_recorder.recording))
        return;
    wp_wait_begin(slot, WP_WAIT_OPENMP, wp_now_ns());
    WP_POKE(slot->tid, 0);
    int64_t end_ns = WP_PEEK(occupant.since_ns);
    if (!slot->tenancy.keeper)
        set_free(slot, end_ns - way_out_ns(end_ns - start_ns));
}

void wp_slot_keep(wp_slot_keeper *keeper)
{
    WP_HOLD(&slots.lock);
    if (wp_this_thread)
        wp_this_thread->tenancy.keeper = keeper;
}

void wp_slot_take(wp_thread *slot, const wp_slot_keeper *keeper)
{
    WP_KEEP_ERRNO;
    end_thread(NULL);
    WP_HOLD(&slots.lock);
    if (slot && slot->tenancy.keeper == keeper) {
        vacate(slot);
        occupy(slot);
    }
}

void wp_slot_offer(wp_thread *slot, const wp_slot_keeper *keeper)
{
    if (is_of_parent())
        return;
    WP_KEEP_ERRNO;
    WP_HOLD(&slots.lock);
    if (slot->tenancy.keeper != keeper || slot->tenancy.is_free)
        return;
    set_free(slot, wp_monotonic_ns());
    vacate(slot);
    WP_POKE(slot->tid, 0);
}

void wp_slot_hold_on(void)
{
    wp_thread *slot = wp_this_thread;
    /* Nested calls come here too, and need no lock. */
    if (!slot || !(slot->waits_in & WP_WAIT_OPENMP))
        return;
    WP_KEEP_ERRNO;
    WP_HOLD(&slots.lock);
    if (slot != wp_this_thread || !slot->tenancy.keeper)
        return;
    slot->tenancy.keeper->lose(slot->tenancy.keeper, wp_now_ns());
    slot->tenancy.keeper = NULL;
}

/* An earlier job's ledger stays mapped, since another thread may be writing to it just now. */
void wp_slots_forget(void)
{
    WP_HOLD(&slots.lock);
    for (wp_link *link; (link = wp_list_pop(&slots.occupants));)
        *WP_CONTAINER_OF(link, struct wp_occupant, link)->thread = NULL;
    slots.first = slots.last = NULL;
    slots.free = (wp_list){0};
    wp_slots_occupied = 0;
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
