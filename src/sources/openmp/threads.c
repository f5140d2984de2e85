#include "sources/openmp/threads.h"

#include "base/scoped.h"
#include "job/job.h"
#include "sources/openmp/teams.h"

#include <pthread.h>

WP_THREAD_LOCAL wp_omp_thread *wp_omp_this_thread;
wp_omp_thread *_Atomic wp_omp_first_thread;

static struct {
    pthread_mutex_t lock;
    wp_omp_thread *ended;
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void unlock_in_child(void)
{
    threads.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (wp_omp_thread *thread = wp_omp_first_thread; thread; thread = thread->next)
        wp_spin_unlock(&thread->busy);
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

/* A record is never freed: other threads may still give blocks back to its pools. */
static wp_omp_thread *find_record(bool may_reuse)
{
    pthread_mutex_lock(&threads.lock);
    wp_omp_thread *self = may_reuse ? threads.ended : NULL;
    if (self) {
        threads.ended = self->next_ended;
    } else if ((self = wp_allocate_lines(sizeof *self))) {
        self->next = atomic_load(&wp_omp_first_thread);
        atomic_store(&wp_omp_first_thread, self);
    }
    pthread_mutex_unlock(&threads.lock);
    if (!self) {
        wp_omp_miss_chain();
        return NULL;
    }
    wp_dependences_forget(&self->dependences, &self->outermost.variables);
    self->outermost = (wp_task){.implicit = true, .started = true, .owner = self};
    self->task = self->implicit = &self->outermost;
    self->led = NULL;
    self->is_helper = false;
    self->missing_implicit = self->missing_teams = self->sets_at_work = 0;
    return self;
}

wp_omp_thread *wp_omp_begin_thread(bool worker)
{
    wp_omp_thread *self = find_record(true);
    if (!self)
        return NULL;
    self->in_runtime = worker;
    self->user = &wp_omp_this_thread;
    return wp_omp_this_thread = self;
}

void wp_omp_forget_team(wp_omp_thread *self)
{
    wp_spin_lock(&self->busy);
    self->last_team = NULL;
    wp_spin_unlock(&self->busy);
}

void wp_omp_end_thread(void)
{
    wp_omp_thread *self = wp_omp_this_thread;
    if (!self || self->is_in_set)
        return;
    wp_omp_this_thread = NULL;
    wp_omp_forget_team(self);
    self->slot = NULL;
    wp_recorder.helper_threads -= self->is_helper;
    WP_HOLD(&threads.lock);
    self->next_ended = threads.ended;
    threads.ended = self;
}

wp_omp_thread *wp_omp_become_worker(wp_omp_thread **record)
{
    if (!*record && (*record = find_record(false)))
        (*record)->in_runtime = (*record)->is_in_set = true;
    wp_omp_thread *self = wp_omp_this_thread = *record;
    if (!self)
        return NULL;
    self->user = &wp_omp_this_thread;
    if (atomic_load(&wp_recorder.recording))
        wp_slot_take(self->generation == wp_recorder.generation ? self->slot : NULL, &self->keeper);
    return self;
}

void wp_omp_become_helper(wp_omp_thread *self)
{
    wp_recorder.helper_threads += !self->is_helper;
    self->is_helper = true;
}

/* wp_this_thread stays NULL, so a helper that calls MPI gets a slot that counts from there on. */
static wp_thread *find_uncounted_slot(wp_omp_thread *self)
{
    wp_slot_note_start();
    if (self->slot && self->generation == wp_recorder.generation)
        return self->slot;
    wp_omp_forget_team(self);
    self->generation = wp_recorder.generation;
    self->stopped_ns = 0;
    self->stopped_lead = (wp_omp_lengths){0};
    return self->slot = wp_slot_make_uncounted(self->in_runtime);
}

static void go_on_as_worker(wp_omp_thread *self, const wp_task *task)
{
    wp_team *team = task->team;
    wp_spin_lock(&self->busy);
    self->last_region = wp_site_for(self->slot, team->address, WP_CONSTRUCT_PARALLEL, 0);
    self->last_team = team;
    self->last_index = task->index;
    wp_spin_unlock(&self->busy);
    WP_TELL_TRACE(team_begin, self->slot,
                  &(wp_team_member){team->address, task->index, WP_MAX(task->size, task->index + 1),
                                    &team->traced_leader, &team->traced_ends[task->index], true},
                  wp_now_ns());
}

/* The thread has just got its slot, and may be in regions that began before the job did. */
static void take_up_older_regions(wp_omp_thread *self)
{
    for (const wp_task *task = self->implicit; task->outer; task = task->outer) {
        wp_team *team = task->team;
        /* A worker keeps the task of a region that is over. */
        if (!team || task->index >= atomic_load(&team->at_work))
            continue;
        if (task->index) {
            go_on_as_worker(self, task);
            return;
        }
        team->overhead_ns = 0;
        wp_omp_time now = wp_omp_now_at(self->slot);
        wp_team_lead(team, task->size, now, now.ns);
    }
}

wp_thread *wp_omp_find_slot(wp_omp_thread *self)
{
    wp_thread *slot = wp_this_thread;
    if (self->is_helper && !slot)
        return find_uncounted_slot(self);
    wp_omp_forget_team(self);
    bool is_new_job = self->generation != wp_recorder.generation;
    if (!slot)
        slot = wp_slot_adopt(self->in_runtime ? WP_HAS_IDLED : WP_HAS_WORKED);
    if (self->is_in_set)
        wp_slot_keep(&self->keeper);
    self->generation = wp_recorder.generation;
    self->stopped_ns = slot ? slot->tenancy.left_ns : 0;
    self->stopped_lead = slot ? wp_omp_lead(slot) : (wp_omp_lengths){0};
    self->slot = slot;
    if (slot && is_new_job)
        take_up_older_regions(self);
    return slot;
}

void wp_omp_miss_chain(void)
{
    if (atomic_load(&wp_recorder.recording))
        wp_miss_chain();
}

void wp_omp_miss_construct(atomic_bool *said, const char *note)
{
    if (WP_PEEK(*said) || !atomic_load(&wp_recorder.recording) || atomic_exchange(said, true))
        return;
    wp_miss_chain();
    wp_job_note(note);
}

void wp_omp_miss_doacross(void)
{
    static atomic_bool said;
    wp_omp_miss_construct(
        &said, "Waits at `ordered depend(sink)` cannot be observed, and count as useful time.");
}
