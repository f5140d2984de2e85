/* The time that threads wait for a CPU, which the node's first rank reads for all of them. */
#include "job/source.h"

#include "ledger/cpu_times.h"
#include "os/process.h"
#include "sources/cpu_wait/node_cpus.h"
#include "sources/cpu_wait/sharing.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    wp_placed_thread placed;
    wp_cpu_time read;  /* at the last reading, measured or not */
    int64_t margin_ns; /* by how much waiting its present CPUs lead any others */
} watched_thread;

typedef struct {
    bool is_begun, is_unknown;
    pid_t pid; /* 0 if its threads cannot be seen from here */
    int64_t due_ns;
    int64_t span_ns, measured_ns; /* from its beginning to the last reading */
    int64_t process_before_ns, process_ns, uncounted_ns;
    WP_ARRAY(watched_thread) threads;
    wp_node_cpus node; /* only in the state of the node's first rank */
} watched_rank;

typedef struct {
    WP_ARRAY(const wp_placed_thread *) threads;
    wp_cpu_use use;
    const wp_node_cpus *node;
    bool is_unknown;
} node_save;

static bool leads_node(const wp_rank_view *view)
{
    return wp_ledger_in(view->ledger)->rank == wp_this_job.world.rank;
}

static void begin_watching(watched_rank *rank, const wp_rank_view *view)
{
    const wp_ledger *ledger = wp_ledger_in(view->ledger);
    rank->is_begun = true;
    rank->pid = ledger->pid_namespace == wp_process_id_namespace() ? ledger->pid : 0;
    rank->process_before_ns = rank->pid ? wp_process_cpu_ns(rank->pid) : 0;
    if (leads_node(view))
        wp_node_cpus_begin(&rank->node, wp_this_job.settings.sysfs);
}

/* Programs bind their threads late and unbind them at the end, so the waiting votes on the CPUs. */
static void place_thread(watched_thread *thread, const wp_cpus *cpus, int64_t wait_ns)
{
    bool is_same = wp_cpus_compare(&thread->placed.cpus, cpus) == 0;
    thread->margin_ns += is_same ? wait_ns : -wait_ns;
    if (is_same || thread->margin_ns > 0)
        return;
    thread->placed.cpus = *cpus;
    thread->margin_ns = -thread->margin_ns;
}

static void read_thread(watched_thread *thread, const wp_cpu_entry *entry, pid_t pid,
                        double measured_share)
{
    wp_cpu_time now;
    wp_cpus cpus;
    if (!wp_cpu_entry_read(entry, pid, &now, &cpus))
        return;
    now.run_ns = WP_MAX(now.run_ns, thread->read.run_ns);
    now.wait_ns = WP_MAX(now.wait_ns, thread->read.wait_ns);
    int64_t wait_ns = llround(measured_share * (double)(now.wait_ns - thread->read.wait_ns));
    thread->placed.measured.wait_ns += wait_ns;
    thread->placed.measured.run_ns +=
        llround(measured_share * (double)(now.run_ns - thread->read.run_ns));
    thread->read = now;
    place_thread(thread, &cpus, wait_ns);
}

/* Ends an interval, and gives the share of it that lay inside the markers. */
static double end_interval(watched_rank *rank, const wp_ledger *ledger, const wp_cpu_times *times)
{
    int64_t clock_ns = times->ended_ns ? times->ended_ns : wp_clock_now_ns(&ledger->clock);
    int64_t span_ns = clock_ns - times->begun_ns;
    int64_t measured_ns = wp_stopwatch_read(&ledger->measured, clock_ns);
    double share =
        (double)(measured_ns - rank->measured_ns) / (double)WP_MAX(span_ns - rank->span_ns, 1);
    /* With no reading between the two ends, nothing tells on which side of a marker it waited. */
    rank->is_unknown |= !rank->span_ns && times->ended_ns && measured_ns > 0 &&
                        span_ns - measured_ns > WP_MAX(span_ns / 20, 100 * WP_NS_PER_MS);
    rank->span_ns = span_ns;
    rank->measured_ns = measured_ns;
    return WP_MIN(WP_MAX(share, 0), 1);
}

static void read_process(watched_rank *rank, const wp_cpu_times *times)
{
    int64_t counted_ns = 0;
    for (size_t i = 0; i < rank->threads.count; i++)
        counted_ns += rank->threads.items[i].read.run_ns;
    int64_t process_ns =
        rank->pid ? wp_process_cpu_ns(rank->pid) - rank->process_before_ns : counted_ns;
    rank->process_ns = WP_MAX(rank->process_ns, process_ns);
    if (!times->ended_ns)
        rank->uncounted_ns = rank->process_ns - counted_ns;
}

/* False if there is nothing to read yet. */
static bool read_rank(watched_rank *rank, wp_segment *segment)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    const wp_cpu_times *times = wp_cpu_times_in(segment);
    if (!times || (!rank->pid && !times->ended_ns))
        return false;
    double measured_share = end_interval(rank, ledger, times);
    size_t index = 0;
    WP_EACH_LINKED (const wp_cpu_entry, entry, segment, times->first_entry) {
        if (index == rank->threads.count && !WP_ARRAY_ADD(rank->threads)) {
            rank->is_unknown = true;
            break;
        }
        watched_thread *thread = &rank->threads.items[index++];
        thread->placed.rank = ledger->rank;
        read_thread(thread, entry, rank->pid, measured_share);
    }
    read_process(rank, times);
    rank->is_unknown |= times->is_incomplete;
    return true;
}

/* The kernel does the counting, so readings only place the markers, and can be few. */
static void watch_rank(const wp_rank_view *view)
{
    watched_rank *rank = view->state;
    if (!rank->is_begun)
        begin_watching(rank, view);
    int64_t now_ns = wp_monotonic_ns();
    if (rank->is_unknown || now_ns < rank->due_ns || !read_rank(rank, view->ledger))
        return;
    int64_t node_threads = (int64_t)rank->threads.count * wp_this_job.node.size;
    /* A reading takes some 20 us for each thread, from a core that the program is using. */
    int64_t longest_ns = WP_MAX(WP_NS_PER_S, node_threads * 20 * WP_NS_PER_MS);
    rank->due_ns =
        now_ns + WP_MAX(WP_MIN(rank->span_ns / 20, longest_ns), node_threads * 4 * WP_NS_PER_MS);
}

static void save_rank(const wp_rank_view *view, wp_save *save)
{
    watched_rank *rank = view->state;
    node_save *node = save->state;
    if (!rank->is_begun || !read_rank(rank, view->ledger) || rank->is_unknown) {
        node->is_unknown = true;
        return;
    }
    wp_cpu_wait_record record = {0};
    for (size_t i = 0; i < rank->threads.count; i++) {
        wp_placed_thread *thread = &rank->threads.items[i].placed;
        /* The kernel books a wait when it ends, so it can have begun before the measurement. */
        int64_t wait_ns = WP_MIN(thread->measured.wait_ns, rank->measured_ns);
        record.wait_ns += wait_ns;
        record.most_wait_ns = WP_MAX(record.most_wait_ns, wait_ns);
        wp_cpus_join(&node->use.cpus, &thread->cpus);
        if (wp_cpus_count(&thread->cpus))
            node->is_unknown |= !WP_ADD_COPY(node->threads, thread);
    }
    wp_write(save->file, &(wp_record){WP_RECORD_CPU_WAIT, .cpu_wait = record});
    node->use.processes_ns += rank->process_ns;
    node->use.uncounted_ns += rank->uncounted_ns;
    if (!leads_node(view))
        return;
    node->node = &rank->node;
    node->use.measured_share =
        WP_MIN((double)rank->measured_ns / (double)WP_MAX(rank->span_ns, 1), 1);
}

static void save_node(wp_save *save)
{
    node_save *node = save->state;
    if (node->node && !node->is_unknown) {
        wp_cpus_record cpus =
            wp_node_cpus_record(node->node, wp_this_job.settings.sysfs, &node->use);
        wp_write(save->file, &(wp_record){WP_RECORD_CPUS, .cpus = cpus});
        wp_write_shared_cpus(save->file, node->threads.items, node->threads.count);
    }
    free(node->threads.items);
}

static void release_rank(void *state)
{
    watched_rank *rank = state;
    free(rank->threads.items);
    free(rank->node.busy_ns.items);
}

static void end(bool is_finished)
{
    (void)is_finished;
    wp_cpu_times_end();
}

const wp_source wp_cpu_wait_source = {.begin = wp_cpu_times_begin,
                                      .end = end,
                                      .rank_state_size = sizeof(watched_rank),
                                      .save_state_size = sizeof(node_save),
                                      .watch_rank = watch_rank,
                                      .save_rank = save_rank,
                                      .save_node = save_node,
                                      .release_rank = release_rank};
