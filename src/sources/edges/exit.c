#include "sources/edges/exit.h"

#include "job/saving.h"
#include "os/process.h"
#include "sources/edges/snapshot.h"

#include <stdlib.h>
#include <unistd.h>

/* The ranks of a node leave at much the same time, and one file serves for all of those. */
#define LATER_NS (200 * WP_NS_PER_MS)
/* A job without MPI mostly ends in its exit handler. */
#define NEGLIGIBLE_NS (20 * WP_NS_PER_MS)

typedef struct {
    pid_t pid;
    int64_t pid_namespace, cpu_before_ns;
    _Atomic int64_t cpu_at_exit_ns;
    _Atomic bool has_begun;
} leaving_rank;

/* In memory that the node's ranks share. */
typedef struct {
    _Atomic int64_t begin_ns; /* once it is set, the fields up to `saved_ns` are */
    wp_snapshot last;
    wp_holding holding;
    wp_claim claim; /* the first rank keeps it until it has left */
    wp_job_power power;
    _Atomic int64_t saved_ns;
    leaving_rank ranks[];
} leaving_node;

static struct {
    leaving_node *node;
    leaving_rank *own;
} leaving;

void wp_exit_open(const wp_job *job)
{
    size_t size = sizeof(leaving_node) + (size_t)job->node.size * sizeof(leaving_rank);
    wp_segment *made = job->node.rank == 0 ? wp_segment_create(WP_SEGMENT_ROOT + size, true) : NULL;
    wp_segment *segment = wp_group_share(&job->node, made, true);
    leaving.node = segment ? wp_segment_at(segment, WP_SEGMENT_ROOT) : NULL;
    leaving.own = NULL;
}

void wp_exit_hand_over(const wp_meter *meter, int64_t end_ns)
{
    leaving_node *node = leaving.node;
    if (!node)
        return;
    if (meter)
        node->power = wp_job_energy_of(meter).power;
    if (meter && meter->basis == WP_BASIS_COUNTERS) {
        wp_snapshot_of_meter(&node->last, meter);
        node->holding = meter->neighbours->holding;
        node->claim = meter->neighbours->claim;
        node->claim.mapping = NULL;
        wp_claim_publish(&node->claim, &node->holding.cores, node->holding.wanted);
    }
    atomic_store(&node->saved_ns, end_ns);
    atomic_store(&node->begin_ns, end_ns);
}

void wp_exit_begin(void)
{
    if (!leaving.node)
        return;
    leaving_rank *own = leaving.own = &leaving.node->ranks[wp_this_job.node.rank];
    own->pid = getpid();
    own->pid_namespace = wp_process_id_namespace();
    own->cpu_before_ns = wp_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    atomic_store(&own->has_begun, true);
}

void wp_exit_cancel(void)
{
    if (leaving.own && leaving.own->pid == getpid() && leaving.own == leaving.node->ranks)
        wp_claim_withdraw(&leaving.node->claim);
    leaving.own = NULL;
}

static int64_t cpu_since_begin_ns(const leaving_rank *rank)
{
    if (!atomic_load(&rank->has_begun))
        return 0;
    int64_t cpu_ns = atomic_load(&rank->cpu_at_exit_ns);
    if (!cpu_ns && rank->pid_namespace == leaving.own->pid_namespace)
        cpu_ns = wp_process_cpu_ns(rank->pid);
    return WP_MAX(cpu_ns - rank->cpu_before_ns, 0);
}

static void measure(wp_edge_record *edge, int64_t cpu_ns)
{
    const leaving_node *node = leaving.node;
    struct {
        wp_snapshot now;
        wp_topology topology;
    } *found = node->last.count ? calloc(1, sizeof *found) : NULL;
    if (!found)
        return;
    wp_snapshot_take(&found->now, &wp_this_job.settings, &node->claim, &found->topology);
    wp_snapshot_measure(&node->last, &found->now,
                        &(wp_edge_job){&found->topology, &node->holding, cpu_ns}, edge);
    free(found);
}

static void list_running(char *list, size_t size)
{
    size_t length = 0;
    for (const leaving_rank *rank = leaving.node->ranks;
         rank < leaving.node->ranks + wp_this_job.node.size && size - length > 16; rank++)
        if (atomic_load(&rank->has_begun) && !atomic_load(&rank->cpu_at_exit_ns) &&
            rank->pid_namespace == leaving.own->pid_namespace)
            length += (size_t)snprintf(list + length, size - length, "%d ", rank->pid);
}

static void save(int64_t time_ns)
{
    int64_t cpu_ns = 0;
    for (int rank = 0; rank < wp_this_job.node.size; rank++)
        cpu_ns += cpu_since_begin_ns(&leaving.node->ranks[rank]);
    char running[WP_TEXT_LIMIT] = "";
    list_running(running, sizeof running);
    wp_edge_record after = {time_ns, .running = running};
    measure(&after, cpu_ns);
    if (!after.seen_uj)
        wp_edge_extrapolate(&after, leaving.node->power, cpu_ns);
    wp_writer file;
    wp_writer_begin(&file, wp_this_job.directory.run_id);
    wp_write(&file, &(wp_record){WP_RECORD_AFTER, .after = after});
    /* A node that does not see the directory is taken to leave as the first one does. */
    if (wp_writer_finish(&file))
        wp_save_own_exit(&file);
    free(file.data);
}

void wp_exit_save(void)
{
    if (!leaving.own || leaving.own->pid != getpid())
        return;
    atomic_store(&leaving.own->cpu_at_exit_ns, wp_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    int64_t begin_ns = atomic_load(&leaving.node->begin_ns), now_ns = wp_monotonic_ns();
    /* The first rank always saves: `wattpath run` reports as soon as that has ended. */
    int64_t least_ns = wp_this_job.node.rank      ? LATER_NS
                       : *wp_this_job.mpi_library ? 0
                                                  : NEGLIGIBLE_NS;
    int64_t saved_ns = atomic_load(&leaving.node->saved_ns);
    if (begin_ns && now_ns - saved_ns >= least_ns &&
        atomic_compare_exchange_strong(&leaving.node->saved_ns, &saved_ns, now_ns))
        save(now_ns - begin_ns);
}
