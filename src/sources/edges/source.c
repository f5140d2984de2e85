#include "sources/edges/edges.h"

#include "base/scoped.h"
#include "format/results/meter_records.h"
#include "job/lifecycle.h"
#include "job/source.h"
#include "launch/launcher.h"
#include "ledger/recorder.h"
#include "os/process.h"
#include "os/signals.h"
#include "os/stack.h"
#include "sources/edges/exit.h"
#include "sources/edges/snapshot.h"

#include <stdlib.h>
#include <unistd.h>

#define PART_NAME "start-up"

static struct {
    pid_t pid;
    int64_t loaded_ns, cpu_at_load_ns;
    wp_snapshot *at_load;
    wp_claim claim; /* until the meter has published the same */

    int64_t first_sample_ns;
    int64_t cpu_ns; /* of the node's ranks, until then */
    wp_edge_record start_up;
    int ranks_seen;
} edges;

static void claim_cores(const wp_topology *topology, const char *sysfs)
{
    wp_allocation allocation;
    wp_allocation_find(&allocation, topology, sysfs);
    wp_holding holding = wp_holding_of(topology, &allocation, &(wp_cpus){0}, 1);
    wp_claim_publish(&edges.claim, &holding.cores, holding.wanted);
}

static void take_first_snapshot(void *unused)
{
    (void)unused;
    wp_settings settings;
    wp_settings_load(&settings, NULL, NULL);
    wp_launch launch = wp_launch_from_environment();
    /* Ranks that are given a node's name may be its first, whatever their launcher says. */
    if ((launch.local_rank > 0 && !*settings.node_name) ||
        !(settings.measure & WP_MEASURE_ENERGY) ||
        !(edges.at_load = calloc(1, sizeof *edges.at_load)))
        return;
    wp_topology topology;
    edges.claim = wp_claim_for(settings.sysfs, wp_directory_run_mark(), (uint64_t)edges.pid);
    wp_snapshot_take(edges.at_load, &settings, &edges.claim, &topology);
    /* Two ranks of one job would be each other's rivals. */
    if (edges.at_load->count && (launch.local_rank == 0 || launch.rank < 0))
        claim_cores(&topology, settings.sysfs);
}

static void save_exit(void *unused)
{
    (void)unused;
    wp_exit_save();
}

static void at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    if (wp_job_present_stage() != WP_JOB_OVER || wp_is_in_signal_handler())
        return;
    wp_signal_block block;
    wp_block_signals(&block);
    wp_run_with_stack(save_exit, NULL);
    wp_restore_signals(&block);
}

static void begin_now(void)
{
    edges.pid = getpid();
    edges.loaded_ns = wp_monotonic_ns();
    edges.cpu_at_load_ns = wp_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    free(edges.at_load);
    edges.at_load = NULL;
    edges.claim = (wp_claim){0};
}

void wp_edges_begin(bool has_mpi)
{
    WP_KEEP_ERRNO;
    on_exit(at_exit, NULL);
    /* Another library may have started a job as it was loaded. */
    if (edges.pid)
        return;
    begin_now();
    if (has_mpi)
        wp_run_with_stack(take_first_snapshot, NULL);
}

static void open_job(void)
{
    /* A forked child has had no part in its parent's start. */
    if (edges.pid != getpid())
        begin_now();
    else if (wp_this_job.node.rank != 0)
        wp_claim_withdraw(&edges.claim);
    wp_exit_cancel();
    edges.ranks_seen = 0;
    int64_t *cpu_ns = wp_ledger_add_part(wp_recorder.segment, PART_NAME, sizeof *cpu_ns);
    if (cpu_ns)
        *cpu_ns = wp_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - edges.cpu_at_load_ns;
}

static void measure_start_up(const wp_meter *meter)
{
    wp_snapshot *first = edges.at_load && meter ? calloc(1, sizeof *first) : NULL;
    if (!first)
        return;
    wp_snapshot_of_meter(first, meter);
    wp_edge_job job = {&meter->sensors.topology, &meter->neighbours->holding, edges.cpu_ns};
    wp_snapshot_measure(edges.at_load, first, &job, &edges.start_up);
    free(first);
}

/* Only its first round matters, which follows the first sample. */
static void watch_rank(const wp_rank_view *rank)
{
    if (edges.ranks_seen == wp_this_job.node.size)
        return;
    const wp_meter *meter = rank->energy.meter;
    if (!edges.ranks_seen++) {
        edges.first_sample_ns = meter ? meter->origin_ns : wp_monotonic_ns();
        edges.start_up = (wp_edge_record){edges.first_sample_ns - edges.loaded_ns, .running = ""};
        edges.cpu_ns = 0;
        wp_claim_withdraw(&edges.claim);
    }
    const int64_t *cpu_ns = wp_ledger_part(rank->ledger, PART_NAME);
    edges.cpu_ns += cpu_ns ? *cpu_ns : 0;
    if (edges.ranks_seen == wp_this_job.node.size && meter && !meter->exhausted)
        measure_start_up(meter);
}

static void save_node(wp_save *save)
{
    const wp_meter *meter = save->meter && !save->meter->exhausted ? save->meter : NULL;
    int64_t end_ns = meter ? meter->origin_ns + meter->now_ns : wp_monotonic_ns();
    wp_write_whole(save->file, meter, edges.first_sample_ns, end_ns);
    wp_edge_record before = edges.start_up;
    if (meter && (!before.seen_uj || meter->basis != WP_BASIS_COUNTERS))
        wp_edge_extrapolate(&before, wp_job_energy_of(meter).power, edges.cpu_ns);
    wp_write(save->file, &(wp_record){WP_RECORD_BEFORE, .before = before});
    if (save->is_last)
        wp_exit_hand_over(meter, end_ns);
}

static bool start(const wp_job *job, wp_needs *needs)
{
    (void)needs;
    wp_exit_open(job);
    return true;
}

static void finish(const wp_job *job, const wp_writer *node_file)
{
    (void)job, (void)node_file;
    wp_exit_begin();
    /* With MPI sessions another job may follow, whose start-up this time then is. */
    begin_now();
}

const wp_source wp_edges_source = {.open = open_job,
                                   .watch_rank = watch_rank,
                                   .save_node = save_node,
                                   .start = start,
                                   .finish = finish};
