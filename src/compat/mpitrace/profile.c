#include "compat/mpitrace/profile.h"

#include "base/clock.h"
#include "compat/mpitrace/files.h"
#include "compat/mpitrace/pattern.h"
#include "compat/mpitrace/profile_text.h"
#include "compat/mpitrace/stacks.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const wp_job *job;
    const wp_mpitrace_plan *plan;
    int64_t origin_ns;
    int64_t next_edge_ns; /* the next time at which the window opens or closes */
    bool by_stack;
    bool marked, paused; /* by MPI_Pcontrol */
    wp_profile_span span;
    char bounds[96];
    wp_profile_tallies tallies;
} profile;

static int64_t after_origin(int64_t time_ns)
{
    return time_ns == INT64_MAX ? INT64_MAX : profile.origin_ns + time_ns;
}

void wp_text_profile_start(const wp_job *job, const wp_mpitrace_plan *plan, int64_t origin_ns)
{
    const wp_time_window *window = &plan->profile_window;
    profile.job = job;
    profile.plan = plan;
    profile.origin_ns = origin_ns;
    profile.by_stack = wp_mpitrace.by_call_site || wp_mpitrace.by_call_stack;
    wp_stacks_start((int)wp_mpitrace.traceback_level,
                    wp_mpitrace.by_call_stack ? WP_STACK_DEPTH : 1);
    if (window->begin_ns == 0)
        wp_span_start(&profile.span, origin_ns);
    profile.next_edge_ns = after_origin(profile.span.runs ? window->end_ns : window->begin_ns);
}

static void describe_bounds(void)
{
    if (!profile.plan->profile_window.is_set) {
        snprintf(profile.bounds, sizeof profile.bounds, "%s to %s",
                 profile.marked ? "MPI_Pcontrol(1)" : "MPI_Init()",
                 profile.paused ? "MPI_Pcontrol(0)" : "MPI_Finalize()");
        return;
    }
    /* Whole numbers do not depend on the program's locale. */
    int64_t from_ms = (profile.span.first_start.clock_ns - profile.origin_ns) / WP_NS_PER_MS;
    int64_t to_ms = (profile.span.last_stop.clock_ns - profile.origin_ns) / WP_NS_PER_MS;
    snprintf(profile.bounds, sizeof profile.bounds,
             "%" PRId64 ".%03d to %" PRId64 ".%03d seconds after MPI_Init()", from_ms / 1000,
             (int)(from_ms % 1000), to_ms / 1000, (int)(to_ms % 1000));
}

static wp_profile_page make_page(void)
{
    describe_bounds();
    wp_rank_line own = {.communication_ns = profile.tallies.barrier_ns,
                        .usage = wp_span_usage(&profile.span),
                        .memory_mib = wp_peak_memory_mib(),
                        .rank = profile.job->world.rank,
                        .cpu = sched_getcpu(),
                        .host = wp_short_host_name(profile.job->node_name)};
    for (int routine = 0; routine < WP_ROUTINE_COUNT; routine++)
        *(wp_routines[routine].traits & WP_ROUTINE_IO ? &own.io_ns : &own.communication_ns) +=
            wp_tallies_of(&profile.tallies, routine).time_ns;
    return (wp_profile_page){&profile.tallies,
                             &profile.span,
                             profile.bounds,
                             profile.job->world.size,
                             wp_mpitrace.by_communicator,
                             profile.by_stack,
                             profile.plan->has_barriers,
                             own,
                             {WP_NONE, WP_NONE, WP_NONE}};
}

/* A closed window is saved at once, as users set one for jobs that they will not let finish. */
static WP_COLD void cross_edge(int64_t clock_ns)
{
    wp_span_start(&profile.span, clock_ns);
    profile.next_edge_ns = after_origin(profile.plan->profile_window.end_ns);
    if (clock_ns < profile.next_edge_ns)
        return;
    wp_span_stop(&profile.span, clock_ns);
    profile.next_edge_ns = INT64_MAX;
    wp_profile_page page = make_page();
    if (profile.plan->is_listed)
        wp_mpitrace_save_text(WP_FILE_PROFILE, wp_profile_print, &page);
}

bool wp_text_profile_add(int routine, const wp_event *event)
{
    if (WP_UNLIKELY(event->begin_ns >= profile.next_edge_ns))
        cross_edge(event->begin_ns - event->barrier_ns);
    if (!profile.span.runs)
        return false;
    wp_tallies_add(&profile.tallies, routine, event, wp_mpitrace.by_communicator);
    if (profile.by_stack)
        wp_stacks_add(routine, event);
    return true;
}

void wp_text_profile_count(wp_call_id call, uint64_t bytes, int64_t time_ns)
{
    int routine = wp_routine_of[call];
    if (routine != WP_NONE && profile.span.runs)
        wp_tallies_add_size(&profile.tallies, routine, bytes, time_ns);
}

bool wp_text_profile_counts(void)
{
    return profile.span.runs;
}

void wp_text_profile_control(int level, int64_t clock_ns)
{
    if (profile.plan->profile_window.is_set || (level != 0 && level != 1))
        return;
    if (level == 1 && !profile.marked) {
        profile.marked = true;
        profile.span = (wp_profile_span){0};
        memset(&profile.tallies, 0, sizeof profile.tallies);
        wp_stacks_clear();
        wp_pattern_clear();
    }
    profile.paused = level == 0;
    (profile.paused ? wp_span_stop : wp_span_start)(&profile.span, clock_ns);
}

void wp_text_profile_stop(int64_t clock_ns)
{
    if (profile.span.starts == 0)
        wp_span_start(&profile.span, clock_ns);
    wp_span_stop(&profile.span, clock_ns);
    profile.next_edge_ns = INT64_MAX;
}

static int by_rank(const void *one, const void *other)
{
    return ((const wp_rank_line *)one)->rank - ((const wp_rank_line *)other)->rank;
}

static int by_communication(const void *one, const void *other)
{
    int64_t difference_ns = ((const wp_rank_line *)one)->communication_ns -
                            ((const wp_rank_line *)other)->communication_ns;
    return difference_ns ? (difference_ns > 0) - (difference_ns < 0) : by_rank(one, other);
}

static wp_rank_order order_of(wp_rank_line *lines, size_t ranks)
{
    qsort(lines, ranks, sizeof *lines, by_communication);
    wp_rank_order order = {lines[0].rank, lines[(ranks - 1) / 2].rank, lines[ranks - 1].rank};
    qsort(lines, ranks, sizeof *lines, by_rank);
    return order;
}

static void warn_of_missed_window(void)
{
    if (profile.span.first_start.clock_ns < after_origin(profile.plan->profile_window.begin_ns))
        wp_warn("the text profile is empty, as the job ended before %s",
                wp_setting_origin(&wp_mpitrace_setting_group, &wp_mpitrace.profile_begin_ns).name);
}

bool wp_text_profile_finish(const wp_group *world)
{
    wp_profile_page page = make_page();
    wp_rank_line *lines = world->rank == 0 ? calloc((size_t)world->size, sizeof *lines) : NULL;
    bool has_room = lines != NULL;
    world->ops->broadcast(world, &has_room, sizeof has_room);
    if (has_room)
        world->ops->gather(world, &page.own, lines, sizeof page.own);
    if (lines)
        page.order = order_of(lines, (size_t)world->size);
    world->ops->broadcast(world, &page.order, sizeof page.order);
    page.lines = lines;

    bool stands_out = world->rank == page.order.least || world->rank == page.order.median ||
                      world->rank == page.order.most;
    bool saves = profile.plan->is_listed || (stands_out && !profile.plan->has_save_list);
    if (saves && wp_mpitrace_wants_profile())
        wp_mpitrace_save_text(WP_FILE_PROFILE, wp_profile_print, &page);
    if (world->rank == 0)
        warn_of_missed_window();
    free(lines);
    wp_stacks_clear();
    return saves;
}
