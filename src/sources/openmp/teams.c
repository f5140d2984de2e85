#include "sources/openmp/teams.h"

#include "job/solo.h"
#include "sources/openmp/tasks.h"

atomic_bool wp_team_has_forked;

static void settle_workers(int64_t now_ns)
{
    for (wp_omp_thread *thread = wp_omp_first_thread(); thread; thread = thread->next)
        wp_team_settle(thread, now_ns);
}

void wp_team_start_job(void)
{
    if (atomic_exchange(&wp_team_has_forked, true))
        return;
    wp_recorder.before_stop = settle_workers;
    wp_solo_start(false);
    wp_solo_keep();
}

static wp_team *make_team(unsigned most)
{
    unsigned capacity = 2;
    while (capacity < most)
        capacity *= 2;
    wp_team *team =
        wp_allocate_lines(sizeof *team + capacity * (sizeof(wp_seat) + sizeof(int64_t)));
    if (!team)
        return NULL;
    team->capacity = capacity;
    team->seats = (wp_seat *)(team + 1);
    team->joined_ns = (_Atomic int64_t *)(team->seats + capacity);
    return team;
}

static wp_team *take_team(wp_omp_thread *self, unsigned most)
{
    most = WP_MIN(most, WP_SEAT_LIMIT);
    for (wp_team **link = &self->spare_teams, *team; (team = *link); link = &team->next)
        if (team->capacity >= most) {
            *link = team->next;
            return team;
        }
    return make_team(most);
}

wp_team *wp_team_fork(wp_omp_thread *self, unsigned most, const void *address)
{
    wp_thread *books = wp_omp_books(self);
    if (books)
        wp_site_expect(books, address, WP_CONSTRUCT_PARALLEL);
    int64_t now_ns = wp_omp_now_ns(books);
    wp_omp_enter_runtime(self, books, now_ns);
    wp_team *team = self->missing_teams ? NULL : take_team(self, most);
    if (!team) {
        self->missing_teams++;
        wp_omp_miss_chain();
        return NULL;
    }
    if (books) {
        wp_moment fork = wp_moment_of(books, now_ns);
        wp_moment_publish(&team->fork, &fork);
    }
    /* Writing the same value would take the line from every worker's cache. */
    if (team->address != address)
        team->address = address;
    team->size = 0;
    team->overhead_ns = 0;
    team->next = self->led;
    return self->led = team;
}

/*
 * Where the threads wait for different steps. Each merges the same moments in the same order, the
 * commonest step first, so that the team makes few new steps and all leave with the same one.
 */
static WP_COLD void await_unlike_arrivals(const wp_team *team, unsigned size, unsigned index,
                                          unsigned turn, wp_thread *books, int64_t now_ns)
{
    wp_moment own = wp_moment_of(books, now_ns), all = {0};
    wp_step_id common =
        index == size - 1 ? own.step : team->seats[size - 1].arrival[turn].moment.step;
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned seat = 0; seat < size; seat++) {
            const wp_moment *moment =
                seat == index ? &own : &team->seats[seat].arrival[turn].moment;
            if ((moment->step != common) == pass)
                wp_moment_merge(&all, moment);
        }
    }
    wp_moment_succeed(&all, books, now_ns);
}

static void await_arrivals(const wp_team *team, unsigned size, unsigned index, unsigned barriers,
                           wp_thread *books, int64_t now_ns)
{
    for (unsigned other = 0; other < size; other++)
        if (other != index &&
            WP_UNLIKELY(team->seats[other].arrival[barriers % 2].moment.step != books->step)) {
            await_unlike_arrivals(team, size, index, barriers % 2, books, now_ns);
            return;
        }
    for (unsigned other = 0; other < size; other++)
        if (other != index)
            wp_moment_await(&team->seats[other].arrival[barriers % 2].moment, books, now_ns);
}

void wp_team_join(wp_omp_thread *self)
{
    wp_team *team = self->led;
    /* The workers have read these, and the leader is about to write them again. */
    if (team) {
        wp_prefetch_for_writing(team->joined_ns);
        wp_prefetch_for_writing(&team->fork);
    }
    wp_thread *books = wp_omp_books(self);
    int64_t now_ns = wp_omp_now_ns(books);
    if (!team || self->missing_teams) {
        self->missing_teams -= self->missing_teams > 0;
        wp_omp_leave_runtime(self, books, now_ns);
        return;
    }
    if (books)
        await_arrivals(team, team->size, 0, team->barriers, books, now_ns);
    if (WP_UNLIKELY(WP_PEEK(team->is_cancelled))) {
        /* Its threads may disagree on whether the last barrier was passed. */
        if (books)
            await_arrivals(team, team->size, 0, team->barriers + 1, books, now_ns);
        WP_POKE(team->is_cancelled, false);
    }
    wp_unstarted_release(&team->unstarted, &self->dependences);
    for (unsigned index = 1; index < team->size; index++)
        WP_POKE(team->joined_ns[index], now_ns);
    self->stopped_ns -= team->overhead_ns;
    wp_omp_end_wait(self, books, (wp_wait){team->address, WP_CONSTRUCT_PARALLEL}, now_ns);
    self->led = team->next;
    team->next = self->spare_teams;
    self->spare_teams = team;
}

/* A worker has waited for the rest of its last team, and from then on for serial code. */
static void book_idle_time(wp_omp_thread *worker, const void *next_region, int64_t now_ns)
{
    int64_t joined_ns = worker->stopped_ns;
    if (worker->last_team) {
        joined_ns = WP_PEEK(worker->last_team->joined_ns[worker->last_index]);
        joined_ns = WP_MIN(WP_MAX(joined_ns, worker->stopped_ns), now_ns);
    }
    if (joined_ns > worker->stopped_ns)
        wp_site_add(worker->books, worker->last_region, WP_CONSTRUCT_PARALLEL,
                    joined_ns - worker->stopped_ns);
    if (now_ns > joined_ns)
        wp_site_add(worker->books, next_region, WP_CONSTRUCT_SERIAL, now_ns - joined_ns);
    worker->stopped_ns = now_ns;
}

void wp_team_settle(wp_omp_thread *worker, int64_t now_ns)
{
    if (worker->books && worker->generation == wp_recorder.generation && worker->in_runtime &&
        worker->last_team &&
        WP_PEEK(worker->last_team->joined_ns[worker->last_index]) >= worker->stopped_ns)
        book_idle_time(worker, NULL, now_ns);
}

void wp_team_enter(wp_omp_thread *self, wp_team *team, unsigned size, unsigned index)
{
    wp_thread *books = wp_omp_books(self);
    int64_t now_ns = wp_omp_now_ns(books);
    if (team && (index >= team->capacity || size > team->capacity)) {
        wp_omp_miss_chain();
        team = NULL;
    }
    wp_task *task = wp_task_push_implicit(self);
    if (task) {
        task->team = team;
        task->size = size;
        task->index = index;
        task->barriers = task->loops = 0;
    }
    if (team && index == 0) {
        if (books)
            wp_site_prefetch(books, team->address, WP_CONSTRUCT_PARALLEL);
        team->overhead_ns = books ? now_ns - self->stopped_ns : 0;
    } else if (team && books) {
        wp_moment_succeed(&team->fork, books, now_ns);
        book_idle_time(self, team->address, now_ns);
        self->last_team = team;
        self->last_index = index;
        self->last_region = team->address;
    }
    wp_omp_leave_runtime(self, books, now_ns);
}

void wp_team_leave(wp_omp_thread *self)
{
    const wp_task *task = self->implicit;
    if (task->team && task->index == 0) {
        task->team->size = task->size;
        task->team->barriers = task->barriers;
    }
    /* A team of one has no closing barrier. */
    if (task->team && !self->in_runtime) {
        wp_thread *books = wp_omp_books(self);
        if (books)
            wp_site_expect(books, task->team->address, WP_CONSTRUCT_PARALLEL);
        wp_omp_enter_runtime(self, books, wp_omp_now_ns(books));
    }
    wp_task_pop_implicit(self);
}

void wp_barrier_return(const wp_omp_thread *self, const wp_moment *moment)
{
    const wp_task *task = self->implicit;
    if (task->team)
        wp_moment_publish(&task->team->seats[task->index].arrival[task->barriers % 2].moment,
                          moment);
}

void wp_barrier_arrive(wp_omp_thread *self, wp_wait wait)
{
    wp_thread *books = wp_omp_books(self);
    int64_t now_ns = wp_omp_now_ns(books);
    wp_omp_enter_runtime(self, books, now_ns);
    const wp_team *team = self->implicit->team;
    /* The runtime tells a worker no address for the barrier that ends the region. */
    if (team && (!wait.address || wait.address == team->address))
        wait = (wp_wait){team->address, WP_CONSTRUCT_PARALLEL};
    self->task = self->implicit;
    self->task->wait = wait;
    if (books) {
        wp_site_expect(books, wait.address, wait.construct);
        wp_moment moment = wp_moment_of(books, now_ns);
        wp_barrier_return(self, &moment);
    }
}

void wp_barrier_depart(wp_omp_thread *self)
{
    wp_thread *books = wp_omp_books(self);
    int64_t now_ns = wp_omp_now_ns(books);
    wp_task *task = self->task = self->implicit;
    if (books && task->team)
        await_arrivals(task->team, task->size, task->index, task->barriers, books, now_ns);
    task->barriers++;
    wp_task_end_wait(self, books, now_ns);
}

void wp_team_cancel(wp_omp_thread *self)
{
    wp_team *team = self->implicit->team;
    WP_POKE(team->is_cancelled, true);
    wp_moment moment = wp_omp_present_moment(self);
    wp_meeting_add(&team->cancellation, &moment);
}

void wp_barrier_abandon(wp_omp_thread *self)
{
    wp_meeting *cancellation = &self->implicit->team->cancellation;
    wp_meeting_enter(cancellation);
    wp_moment moment = cancellation->latest;
    wp_meeting_leave(cancellation);
    wp_task_end_wait_for(self, &moment);
}
