#include "compat/mpitrace/plan.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_TRACED_RANKS = 256 };

typedef struct {
    wp_mpitrace_plan *plan;
    int rank;
    wp_complaint *complain;
    void *context;
} planner;

static wp_variable origin(const void *member)
{
    return wp_setting_origin(&wp_mpitrace_setting_group, member);
}

static WP_PRINTF(3) void object(const planner *work, const void *member, const char *format, ...)
{
    if (!work->complain)
        return;
    char message[512];
    int length = snprintf(message, sizeof message, "%s", origin(member).name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    work->complain(work->context, true, message);
}

/* Applies the good items of a list, and names the others in one complaint. */
static void read_list(const planner *work, const char *list, const char *expected,
                      bool (*apply)(const planner *work, char *item))
{
    char text[sizeof wp_mpitrace.save_list], refused[200] = "";
    wp_copy_text(text, sizeof text, list);
    char *cursor = text;
    for (char *item; (item = wp_next_item(&cursor));) {
        size_t length = strlen(refused);
        snprintf(refused + length, sizeof refused - length, "%s'%s'", length ? ", " : "", item);
        if (apply(work, item))
            refused[length] = '\0';
    }
    if (*refused)
        object(work, list, "'s %s: expected %s", refused, expected);
}

static bool list_ranks(const planner *work, char *item)
{
    int64_t first, last;
    char *dash = strchr(item, '-');
    if (dash)
        *dash = '\0';
    if (!wp_parse_integer(item, &first) || !wp_parse_integer(dash ? dash + 1 : item, &last) ||
        last < first)
        return false;
    work->plan->has_save_list = true;
    work->plan->is_listed |= first <= work->rank && work->rank <= last;
    return true;
}

static bool takes_barrier(int call)
{
    const char *name = wp_calls[call].name;
    return (wp_calls[call].traits & WP_TRAIT_COLLECTIVE) && wp_routine_of[call] != WP_NONE &&
           call != WP_MPI_Barrier && strncmp(name, "MPI_I", sizeof "MPI_I" - 1) != 0;
}

static bool add_barriers(const planner *work, char *item)
{
    bool all = strcasecmp(item, "all") == 0;
    int named = wp_call_named(item);
    if (!all && !wp_parse_flag(item, &all) && (named == WP_NONE || !takes_barrier(named)))
        return named == WP_MPI_Barrier;
    for (int call = 0; call < WP_CALL_COUNT; call++)
        if (takes_barrier(call) &&
            (all || (named != WP_NONE && wp_routine_of[call] == wp_routine_of[named])))
            work->plan->has_barriers = work->plan->barrier_before[call] = true;
    return true;
}

static bool leave_untraced(const planner *work, char *item)
{
    int call = wp_call_named(item);
    if (call != WP_NONE && wp_routine_of[call] != WP_NONE)
        work->plan->untraced[wp_routine_of[call]] = true;
    return call != WP_NONE;
}

static wp_time_window read_window(const planner *work, const int64_t *begin_ns,
                                  const int64_t *end_ns)
{
    wp_time_window window = {*begin_ns != WP_UNSET || *end_ns != WP_UNSET, WP_MAX(*begin_ns, 0),
                             *end_ns == WP_UNSET ? INT64_MAX : *end_ns};
    if (window.begin_ns < window.end_ns)
        return window;
    object(work, end_ns, " and %s: the window ends at %g s, which is not after its start at %g s",
           origin(begin_ns).name, wp_seconds((double)window.end_ns),
           wp_seconds((double)window.begin_ns));
    return (wp_time_window){false, 0, INT64_MAX};
}

static void choose_traced_ranks(const planner *work, int ranks)
{
    int64_t first = WP_MAX(wp_mpitrace.trace_min_rank, 0), last = wp_mpitrace.trace_max_rank;
    if (last != WP_UNSET && last < first) {
        object(work, &wp_mpitrace.trace_max_rank,
               " and %s: the last rank, %d, is before the first, %d",
               origin(&wp_mpitrace.trace_min_rank).name, (int)last, (int)first);
        first = 0;
        last = WP_UNSET;
    } else if (first >= ranks) {
        object(work, &wp_mpitrace.trace_min_rank, "=%d: the job's last rank is %d", (int)first,
               ranks - 1);
        first = 0;
    }
    if (last == WP_UNSET)
        last = wp_mpitrace.trace_all_ranks ? ranks : first + DEFAULT_TRACED_RANKS - 1;
    work->plan->first_traced_rank = (int)first;
    work->plan->last_traced_rank = (int)WP_MIN(last, ranks - 1);
}

void wp_mpitrace_plan_make(wp_mpitrace_plan *plan, int rank, int ranks, wp_complaint *complain,
                           void *context)
{
    const planner work = {plan, rank, complain, context};
    wp_routines_index();
    *plan = (wp_mpitrace_plan){.is_listed = rank == 0 || wp_mpitrace.save_all};
    read_list(&work, wp_mpitrace.save_list, "a rank, or a range such as 8-11", list_ranks);
    read_list(&work, wp_mpitrace.barrier_list, "yes, or a blocking collective such as MPI_Bcast",
              add_barriers);
    read_list(&work, wp_mpitrace.untraced_list, "an MPI routine such as MPI_Iprobe",
              leave_untraced);
    plan->profile_window =
        read_window(&work, &wp_mpitrace.profile_begin_ns, &wp_mpitrace.profile_end_ns);
    plan->trace_window = read_window(&work, &wp_mpitrace.trace_begin_ns, &wp_mpitrace.trace_end_ns);
    choose_traced_ranks(&work, ranks);
}

bool wp_mpitrace_wants_profile(void)
{
    return wp_mpitrace.profile || wp_mpitrace.save_all || *wp_mpitrace.save_list ||
           *wp_mpitrace.barrier_list || wp_mpitrace.by_call_site || wp_mpitrace.by_call_stack ||
           wp_mpitrace.by_communicator || wp_mpitrace.profile_begin_ns != WP_UNSET ||
           wp_mpitrace.profile_end_ns != WP_UNSET;
}

bool wp_mpitrace_wants_trace(void)
{
    return wp_mpitrace.trace_from_start || wp_mpitrace.trace_markers ||
           wp_mpitrace.trace_begin_ns != WP_UNSET || wp_mpitrace.trace_end_ns != WP_UNSET;
}

bool wp_mpitrace_wants_anything(void)
{
    return wp_mpitrace_wants_profile() || wp_mpitrace_wants_trace() || wp_mpitrace.send_pattern ||
           wp_mpitrace.traceback_abort || wp_mpitrace.traceback_errors;
}
