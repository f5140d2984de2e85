#include "sources/openmp/teams.h"

#include "job/solo.h"
#include "sources/openmp/tasks.h"

atomic_bool wp_team_has_forked;

void wp_team_start_job(void)
{
    if (atomic_exchange(&wp_team_has_forked, true))
        return;
    wp_solo_start(false);
    wp_solo_keep();
}

static wp_team *make_team(unsigned most)
{
    unsigned capacity = 2;
    while (capacity < most)
        capacity *= 2;
    wp_team *team = wp_allocate_lines(
        sizeof *team + sizeof *team->end +
        capacity * (sizeof(wp_arrival_pair) + sizeof(int64_t) + sizeof(wp_end_request)));
    if (!team)
        return NULL;
    team->capacity = capacity;
    team->arrivals = (wp_arrival_pair *)(team + 1);
    team->end = (wp_team_end *)(team->arrivals + capacity);
    team->traced_ends = (wp_end_request *)(team->end->at_ns + capacity);
    return team;
}

static wp_team *take_team(wp_omp_thread *self, unsigned most)
{
    most = WP_MIN(most, WP_TEAM_LIMIT);
    for (wp_team **link = &self->spare_teams, *team; (team = *link); link = &team->next)
        if (team->capacity >= most) {
            *link = team->next;
            return team;
        }
    return make_team(most);
}

WP_INLINE void set_at_work(wp_team *team, unsigned count)
{
    atomic_store_explicit(&team->at_work, count, memory_order_release);
}

wp_team *wp_team_fork(wp_omp_thread *self, unsigned most, const void *address)
{
    wp_thread *slot = wp_omp_slot(self);
    if (slot)
        wp_site_expect(slot, address, WP_CONSTRUCT_PARALLEL);
    wp_omp_time now = wp_omp_now_at(slot);
    wp_omp_enter_runtime(self, now, (wp_omp_wait){address, WP_CONSTRUCT_PARALLEL});
    wp_team *team = self->missing_teams ? NULL : take_team(self, most);
    if (!team) {
        self->missing_teams++;
        wp_omp_miss_chain();
        return NULL;
    }
    if (slot) {
        wp_sync_point fork = wp_sync_point_of(slot, now.ns);
        wp_sync_point_publish(&team->fork, &fork);
        WP_TELL_TRACE(fork, &team->traced_leader);
    }
    /* Writing the same value would take the line from every worker's cache. */
    if (team->address != address)
        team->address = address;
    set_at_work(team, team->capacity);
    team->size = 0;
    team->overhead_ns = 0;
    team->next = self->led;
    return self->led = team;
}

/*
 * Where the threads wait for different steps. Each merges the same points in the same order, the
 * commonest step first, so that the team makes few new steps and all leave with the same one.
 */
static WP_COLD void await_unlike_arrivals(const wp_team *team, unsigned size, unsigned index,
                                          unsigned turn, wp_omp_time now)
{
    wp_sync_point own = wp_sync_point_of(now.slot, now.ns), all = {0};
    wp_step_id common = index == size - 1 ? own.step : team->arrivals[size - 1][turn].point.step;
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned other = 0; other < size; other++) {
            const wp_sync_point *point = other == index ? &own : &team->arrivals[other][turn].point;
            if ((point->step != common) == pass)
                wp_sync_point_merge(&all, point);
        }
    }
    wp_thread_succeed(now.slot, &all, now.ns);
}

void wp_team_add_help(wp_team *team, const wp_sync_point *end)
{
    wp_shared_point_add(&team->helped, end);
    if (!WP_PEEK(team->is_helped))
        WP_POKE(team->is_helped, true);
}

static WP_COLD void await_help(wp_team *team, wp_omp_time now)
{
    wp_sync_point end = wp_shared_point_read(&team->helped);
    wp_thread_await(now.slot, &end, now.ns);
}

static void await_arrivals(wp_team *team, unsigned size, unsigned index, unsigned barriers,
                           wp_omp_time now)
{
    if (!now.slot)
        return;
    if (WP_UNLIKELY(WP_PEEK(team->is_helped)))
        await_help(team, now);
    unsigned turn = barriers % 2;
    for (unsigned other = 0; other < size; other++)
        if (other != index &&
            WP_UNLIKELY(team->arrivals[other][turn].point.step != now.slot->step)) {
            await_unlike_arrivals(team, size, index, turn, now);
            return;
        }
    for (unsigned other = 0; other < size; other++)
        if (other != index)
            wp_thread_await(now.slot, &team->arrivals[other][turn].point, now.ns);
}

WP_INLINE wp_omp_lengths lengths_of(const wp_thread *slot, int64_t now_ns)
{
    return (wp_omp_lengths){wp_thread_within_rank_ns(slot, now_ns),
                            wp_thread_chain(slot, now_ns).outside_openmp_ns};
}

static void announce_end(wp_team *team, wp_omp_time now)
{
    if (now.slot) {
        wp_omp_lengths lengths = lengths_of(now.slot, now.ns);
        WP_POKE(team->end->within_rank_ns, lengths.within_rank_ns);
        WP_POKE(team->end->outside_openmp_ns, lengths.outside_openmp_ns);
    }
    for (unsigned index = 0; index < team->size; index++)
        WP_POKE(team->end->at_ns[index], now.ns);
}

/* By the time that a worker looks at the team, another may have had its index there. */
static WP_COLD void tell_traced_workers(wp_team *team, int64_t now_ns)
{
    for (unsigned index = 1; index < team->size; index++) {
        _Atomic int64_t *ended_ns = atomic_exchange(&team->traced_ends[index], NULL);
        if (ended_ns)
            WP_POKE(*ended_ns, now_ns);
    }
}

void wp_team_join(wp_omp_thread *self)
{
    wp_team *team = self->led;
    /* The workers have read these, and the leader is about to write them again. */
    if (team) {
        wp_prefetch_for_writing(team->end);
        wp_prefetch_for_writing(&team->fork);
    }
    wp_omp_time now = wp_omp_now(self);
    if (!team || self->missing_teams) {
        self->missing_teams -= self->missing_teams > 0;
        wp_omp_leave_runtime(self, now, (wp_omp_wait){0}, NULL);
        return;
    }
    if (now.slot && WP_PEEK(wp_recorder.trace))
        tell_traced_workers(team, now.ns);
    await_arrivals(team, team->size, 0, team->barriers, now);
    if (WP_UNLIKELY(WP_PEEK(team->is_cancelled))) {
        /* Its threads may disagree on whether the last barrier was passed. */
        await_arrivals(team, team->size, 0, team->barriers + 1, now);
        WP_POKE(team->is_cancelled, false);
    }
    wp_unstarted_release(&team->unstarted, &self->dependences);
    announce_end(team, now);
    set_at_work(team, 0);
    if (now.slot && !team->next)
        wp_stopwatch_halt(&now.slot->leading, now.ns);
    self->stopped_ns -= team->overhead_ns;
    wp_omp_leave_runtime(self, now, (wp_omp_wait){team->address, WP_CONSTRUCT_PARALLEL}, NULL);
    if (now.slot)
        WP_TELL_TRACE(join, &team->traced_leader, now.ns);
    self->led = team->next;
    team->next = self->spare_teams;
    self->spare_teams = team;
}

/* What a worker's chains gained at the closing barrier, of the `whole` since it came there. */
static wp_omp_lengths gain_at_end(const wp_omp_thread *worker, wp_omp_lengths reached,
                                  wp_omp_lengths whole, int64_t time_ns)
{
    const wp_team_end *end = worker->last_team->end;
    wp_omp_lengths gain = {time_ns, time_ns};
    /* Otherwise the team has gone on to regions without this worker. */
    if (WP_PEEK(end->at_ns[0]) == WP_PEEK(end->at_ns[worker->last_index])) {
        wp_omp_lengths ended = {WP_PEEK(end->within_rank_ns), WP_PEEK(end->outside_openmp_ns)};
        gain = wp_omp_less(ended, wp_omp_less(reached, whole));
    }
    return (wp_omp_lengths){WP_MIN(gain.within_rank_ns, whole.within_rank_ns),
                            WP_MIN(gain.outside_openmp_ns, whole.outside_openmp_ns)};
}

/*
 * A worker has waited for the rest of its last team, and from then on for serial code, until its
 * chains have `reached` these lengths. Returns the site of that second wait.
 */
static wp_site *count_idle_time(wp_omp_thread *worker, wp_omp_wait next, wp_omp_lengths reached,
                                int64_t now_ns)
{
    wp_thread *slot = worker->slot;
    wp_omp_lengths own = wp_omp_less(lengths_of(slot, now_ns), wp_omp_lead(slot));
    wp_omp_lengths lead = wp_omp_less(reached, own), gain = wp_omp_less(lead, worker->stopped_lead);
    int64_t idle_ns = WP_MAX(now_ns - worker->stopped_ns, 0), closing_ns = 0;
    if (worker->last_team) {
        int64_t ended_ns = WP_PEEK(worker->last_team->end->at_ns[worker->last_index]);
        closing_ns = WP_MIN(ended_ns - worker->stopped_ns, idle_ns);
    }
    if (closing_ns > 0) {
        wp_omp_lengths closing = gain_at_end(worker, reached, gain, closing_ns);
        wp_omp_count_wait(worker->last_region, closing_ns, closing);
        gain = wp_omp_less(gain, closing);
        idle_ns -= closing_ns;
    }
    wp_site *site = wp_site_for(slot, next.address, next.construct, idle_ns);
    if (idle_ns > 0) {
        wp_omp_count_wait(site, idle_ns, gain);
        WP_BUMP(site->idle_ns, idle_ns);
    }
    worker->stopped_ns = now_ns;
    worker->stopped_lead = lead;
    return site;
}

void wp_team_count_last_wait(wp_omp_thread *worker, int64_t now_ns)
{
    /* Whoever has the flag is counting that very wait. */
    if (!wp_spin_try(&worker->busy))
        return;
    const wp_team *team = worker->last_team;
    if (team && worker->last_index >= atomic_load(&team->at_work) &&
        worker->generation == wp_recorder.generation && worker->in_runtime &&
        WP_PEEK(team->end->at_ns[worker->last_index]) >= worker->stopped_ns) {
        wp_chains longest = wp_ledger_chains(wp_recorder.segment, now_ns, false);
        count_idle_time(
            worker, (wp_omp_wait){NULL, WP_CONSTRUCT_LAST_IDLE},
            (wp_omp_lengths){longest.within_rank_ns, longest.across_ranks.outside_openmp_ns},
            now_ns);
    }
    wp_spin_unlock(&worker->busy);
}

void wp_team_count_last_waits(int64_t now_ns)
{
    for (wp_omp_thread *thread = wp_omp_first_thread; thread; thread = thread->next)
        wp_team_count_last_wait(thread, now_ns);
}

void wp_team_enter(wp_omp_thread *self, wp_team *team, unsigned size, unsigned index)
{
    wp_omp_time now = wp_omp_now(self);
    if (team && (index >= team->capacity || size > team->capacity)) {
        wp_omp_miss_chain();
        team = NULL;
    }
    wp_task *task = wp_task_push_implicit(self);
    if (task) {
        task->team = team;
        task->arrivals = team ? &team->arrivals[index] : NULL;
        task->size = size;
        task->index = index;
        task->barriers = task->loops = 0;
    }
    if (team && now.slot && index == 0) {
        wp_site_prefetch(now.slot, team->address, WP_CONSTRUCT_PARALLEL);
        set_at_work(team, size);
        wp_team_lead(team, size, now, self->stopped_ns);
        team->overhead_ns = now.ns - self->stopped_ns;
    } else if (team && now.slot) {
        wp_thread_succeed(now.slot, &team->fork, now.ns);
        wp_spin_lock(&self->busy);
        /* The site is found now: by the next region, this one's library may be gone. */
        self->last_region =
            count_idle_time(self, (wp_omp_wait){team->address, WP_CONSTRUCT_PARALLEL},
                            lengths_of(now.slot, now.ns), now.ns);
        self->last_team = team;
        self->last_index = index;
        wp_spin_unlock(&self->busy);
    } else if (index) {
        wp_omp_forget_team(self);
    }
    if (team && now.slot)
        WP_TELL_TRACE(team_begin, now.slot,
                      &(wp_team_member){team->address, index, size, &team->traced_leader,
                                        &team->traced_ends[index]},
                      now.ns);
    wp_omp_leave_runtime(self, now, (wp_omp_wait){0}, NULL);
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
        wp_thread *slot = wp_omp_slot(self);
        if (slot)
            wp_site_expect(slot, task->team->address, WP_CONSTRUCT_PARALLEL);
        wp_omp_enter_runtime(self, wp_omp_now_at(slot),
                             (wp_omp_wait){task->team->address, WP_CONSTRUCT_PARALLEL});
    }
    wp_task_pop_implicit(self);
}

void wp_barrier_arrive(wp_omp_thread *self, wp_omp_wait wait)
{
    wp_omp_time now = wp_omp_now(self);
    const wp_team *team = self->implicit->team;
    /* The runtime tells a worker no address for the barrier that ends the region. */
    if (team && (!wait.address || wait.address == team->address))
        wait = (wp_omp_wait){team->address, WP_CONSTRUCT_PARALLEL};
    wp_omp_enter_runtime(self, now, wait);
    self->task = self->implicit;
    self->task->wait = wait;
    if (now.slot) {
        wp_site_expect(now.slot, wait.address, wait.construct);
        wp_sync_point point = wp_sync_point_of(now.slot, now.ns);
        wp_task_arrive(self->implicit, &point);
    }
}

void wp_barrier_depart(wp_omp_thread *self)
{
    wp_omp_time now = wp_omp_now(self);
    wp_task *task = self->task = self->implicit;
    if (task->team)
        await_arrivals(task->team, task->size, task->index, task->barriers, now);
    task->barriers++;
    wp_task_end_wait(self, now, NULL);
}

void wp_team_cancel(wp_omp_thread *self)
{
    wp_team *team = self->implicit->team;
    WP_POKE(team->is_cancelled, true);
    wp_sync_point point = wp_omp_present_point(self);
    wp_shared_point_add(&team->cancellation, &point);
}

void wp_barrier_abandon(wp_omp_thread *self)
{
    wp_sync_point point = wp_shared_point_read(&self->implicit->team->cancellation);
    wp_task_end_wait_for(self, &point);
}
