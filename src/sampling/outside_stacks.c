#include "sampling/outside_stacks.h"

#include "sampling/perf_ring.h"
#include "sampling/stack_records.h"

#include <stdlib.h>
#include <sys/prctl.h>

wp_segment *wp_outside_stacks_open(const wp_settings *settings)
{
    /* Such as env, taskset and nice, each of which calls exec. */
    enum { PROGRAMS_IN_TURN = 8 };
    wp_segment *stacks =
        settings->measure & WP_MEASURE_STACKS ? wp_sampling_segment_create(PROGRAMS_IN_TURN) : NULL;
    if (stacks)
        setenv(WP_SAMPLING_VARIABLE, wp_segment_word_of(stacks).text, true);
    return stacks;
}

void wp_outside_stacks_start(wp_segment *stacks, pid_t command, bool is_launcher)
{
    if (!stacks || is_launcher)
        return;
    wp_sampling_root_in(stacks)->command = command;
    /* A node's first event takes some 15 ms, which must not count as the command's. */
    if (prctl(PR_GET_SECCOMP) == 0)
        wp_perf_probe(false);
}

void wp_outside_stacks_sample(wp_segment *stacks, const wp_meter *meter)
{
    wp_session *session = wp_session_in(stacks);
    if (session && meter->sensed_j > 0)
        wp_session_add_energy(session, meter->now_ns, wp_meter_sensed(meter, 0).useful_j);
}

static bool has_worked_itself(const wp_session *session, int64_t cpu_ns)
{
    double own_ns = 0;
    for (uint32_t i = 1; i <= atomic_load(&session->frame_count); i++)
        if (session->frames[i].kind != WP_TIME_BLOCKED)
            own_ns += (double)WP_PEEK(session->frames[i].time_ns);
    own_ns = WP_MAX(own_ns, session->sums.run_ns);
    return cpu_ns < 100 * WP_NS_PER_MS || own_ns > (double)cpu_ns / 4;
}

static const char *find_obstacle(wp_segment *stacks, int64_t cpu_ns)
{
    const wp_sampling_root *root = wp_sampling_root_in(stacks);
    wp_session *session = wp_session_in(stacks);
    if (*root->failure.text)
        return root->failure.text;
    if (!session || !session->marker_count)
        return "Stacks were not sampled: the command is a launcher, is linked statically, or has "
               "an MPI that was not measured.";
    wp_session_end(session);
    wp_await_stage(&session->collector_stage, WP_HELPER_DONE,
                   wp_monotonic_ns() + WP_COLLECTOR_PATIENCE_NS);
    return has_worked_itself(session, cpu_ns)
               ? NULL
               : "Stacks were not sampled where the work was: in other processes than the "
                 "command's own. Put 'wattpath run' directly before the program.";
}

void wp_outside_stacks_write(wp_segment *stacks, wp_writer *writer, const wp_command_totals *totals)
{
    if (!stacks)
        return;
    const char *obstacle = find_obstacle(stacks, totals->cpu_ns);
    if (obstacle) {
        wp_write_note(writer, obstacle);
        return;
    }
    /* The loading of the program came before its first sample. */
    bool runs;
    int64_t sampled_ns = wp_session_measured_ns(wp_session_in(stacks), totals->ended_ns, &runs);
    double share = (double)sampled_ns / (double)WP_MAX(totals->elapsed_ns, 1);
    const wp_meter *meter = totals->meter;
    wp_node_stacks node = {0};
    wp_node_stacks_add(&node, writer,
                       &(wp_sampled_rank){stacks, NULL, sampled_ns, share * totals->joules, meter});
    wp_node_stacks_write(&node, writer);
}
