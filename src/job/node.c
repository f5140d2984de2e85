#include "job/node.h"

#include "base/scoped.h"
#include "energy/held_cores.h"
#include "format/results/meter_records.h"
#include "job/ledger_records.h"
#include "ledger/cpu_times.h"
#include "ledger/recorder.h"
#include "os/limits.h"
#include "os/periodic_thread.h"
#include "os/process.h"
#include "os/rank_segments.h"

#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

typedef struct {
    wp_key_meter keys;
    void *state;
} source_share;

typedef struct {
    wp_segment *segment;
    bool visible;             /* its process and thread ids mean the same here */
    int64_t cpu_before_ns;    /* at the first sample */
    int64_t watch;            /* its `measured` stopwatch at the last sample */
    int64_t stopped_ns;       /* for how long that has stood still */
    _Atomic wp_offset *tail;  /* where its next thread will appear */
    WP_ARRAY(size_t) threads; /* the meter's numbers for its threads, in the ledger's order */
    source_share *sources;    /* in the order of the product's */
} member;

struct wp_node {
    const wp_job *job;
    const wp_source *const *sources;
    size_t source_count;
    member *members;
    size_t member_count;
    bool wants_energy;
    const char *limit; /* that forbids threads of wattpath's own, if one does */
    bool owes_last_sample;
    pthread_mutex_t lock; /* between the sampler and a checkpoint */
    wp_meter *meter;
    wp_periodic_thread sampler;
    int64_t *cpu_ns;
    int64_t checkpoints_cpu_ns;
    WP_ARRAY(wp_activity_thread) activity;
    WP_ARRAY(wp_cpus) bindings; /* in the order of `activity` */
    wp_cpus allowed;            /* to any of them */
    int64_t bindings_due_ns;
};

static bool attach(const wp_node *node, member *rank, wp_segment_name name)
{
    if (!(rank->segment = wp_rank_segment_attach(name)) ||
        !(rank->sources = calloc(node->source_count + 1, sizeof *rank->sources)))
        return false;
    for (size_t i = 0; i < node->source_count; i++)
        if (!(rank->sources[i].state = calloc(1, node->sources[i]->rank_state_size + 1)))
            return false;
    wp_ledger *ledger = wp_ledger_in(rank->segment);
    rank->visible = ledger->pid_namespace == wp_process_id_namespace();
    rank->tail = &ledger->first_thread;
    return true;
}

static bool attach_all(wp_node *node, const wp_segment_name *ledgers, size_t rank_count)
{
    for (node->sources = node->job->product->sources; node->sources[node->source_count];)
        node->source_count++;
    bool ready = wp_segments_fit(rank_count * wp_recorder.segment->size) &&
                 (node->members = calloc(rank_count, sizeof *node->members)) &&
                 (node->cpu_ns = calloc(rank_count, sizeof *node->cpu_ns));
    for (; ready && node->member_count < rank_count; node->member_count++)
        ready = attach(node, &node->members[node->member_count], ledgers[node->member_count]);
    return ready;
}

static void watch_gpus(const wp_node *node)
{
    pid_t *roots = calloc(node->member_count + 1, sizeof *roots);
    for (size_t i = 0; roots && i < node->member_count; i++)
        roots[i] = node->members[i].visible ? wp_ledger_in(node->members[i].segment)->pid : 0;
    wp_gpu_use_watch(node->meter->gpus, roots, roots ? node->member_count : 0);
    free(roots);
}

wp_node *wp_node_open(const wp_job *job, const wp_segment_name *ledgers, size_t rank_count,
                      int gpu_listener, wp_error *error)
{
    wp_node *node = calloc(1, sizeof *node);
    if (node)
        *node = (wp_node){job, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!node || !attach_all(node, ledgers, rank_count)) {
        wp_fail(error, "the ranks on %s cannot share memory: %s", job->node_name, strerror(errno));
        wp_node_close(node);
        return NULL;
    }
    node->limit = wp_limit_on_threads();
    node->wants_energy = job->settings.measure & WP_MEASURE_ENERGY;
    if (node->wants_energy)
        node->meter = wp_meter_open_for_ranks(&job->settings, rank_count, gpu_listener);
    if (node->meter)
        watch_gpus(node);
    return node;
}

static void detach(const wp_node *node, member *rank)
{
    for (size_t i = 0; rank->sources && i < node->source_count; i++) {
        if (rank->sources[i].state && node->sources[i]->release_rank)
            node->sources[i]->release_rank(rank->sources[i].state);
        free(rank->sources[i].state);
        wp_key_meter_release(&rank->sources[i].keys);
    }
    free(rank->sources);
    free(rank->threads.items);
    wp_rank_segment_detach(rank->segment);
}

void wp_node_close(wp_node *node)
{
    if (!node)
        return;
    wp_periodic_stop(&node->sampler);
    for (size_t i = 0; i < node->member_count; i++)
        detach(node, &node->members[i]);
    wp_meter_close(node->meter);
    free(node->activity.items);
    free(node->bindings.items);
    free(node->cpu_ns);
    free(node->members);
    free(node);
}

static void find_new_threads(wp_node *node, size_t process)
{
    member *rank = &node->members[process];
    for (wp_thread *thread; (thread = wp_segment_at(rank->segment, atomic_load(rank->tail)));) {
        size_t *number = WP_ARRAY_ADD(rank->threads);
        wp_activity_thread *activity = number ? WP_ARRAY_ADD(node->activity) : NULL;
        if (!activity) {
            rank->threads.count -= number != NULL;
            return;
        }
        *number = node->activity.count - 1;
        activity->process = process;
        activity->packages =
            wp_topology_of_cpu(&node->meter->sensors.topology, WP_PEEK(thread->first_cpu));
        rank->tail = &thread->next;
    }
}

/* A rank that was killed would otherwise go on being useful. */
static void halt_if_dead(const member *rank)
{
    wp_ledger *ledger = wp_ledger_in(rank->segment);
    if (rank->visible && kill(ledger->pid, 0) != 0 && errno == ESRCH)
        wp_ledger_halt(ledger);
}

static void observe_rank(wp_node *node, size_t process, int64_t now_ns)
{
    member *rank = &node->members[process];
    wp_ledger *ledger = wp_ledger_in(rank->segment);
    find_new_threads(node, process);
    bool finished = atomic_load(&ledger->finished);
    wp_stopwatch watch = WP_PEEK(ledger->measured);
    int64_t ledger_ns = wp_stopwatch_read(&watch, wp_clock_now_ns(&ledger->clock));
    /* A watch that has run untouched has not stood still, however the two clocks disagree. */
    if (!wp_stopwatch_runs(&watch) || watch != rank->watch)
        rank->stopped_ns = WP_MAX(rank->stopped_ns, now_ns - ledger_ns);
    rank->watch = watch;
    wp_thread *thread = wp_segment_at(rank->segment, atomic_load(&ledger->first_thread));
    for (size_t i = 0; i < rank->threads.count; i++) {
        wp_activity_thread *activity = &node->activity.items[rank->threads.items[i]];
        activity->useful_ns = wp_stopwatch_read(&thread->useful, ledger_ns);
        activity->stopped_ns = rank->stopped_ns;
        activity->finished = finished;
        pid_t tid = rank->visible ? WP_PEEK(thread->tid) : 0;
        wp_packages packages =
            tid ? wp_topology_locate(&node->meter->sensors.topology, ledger->pid, tid) : 0;
        if (packages)
            activity->packages = packages;
        if (tid && node->meter->core_period_ns) {
            activity->core = wp_topology_bound_core(&node->meter->sensors.topology, tid);
            activity->is_bound = activity->core >= 0;
        }
        thread = wp_segment_at(rank->segment, atomic_load(&thread->next));
    }
}

static void read_bindings(wp_node *node, const member *rank)
{
    const wp_cpu_times *times = wp_cpu_times_in(rank->segment);
    size_t index = 0;
    WP_EACH_THREAD (thread, rank->segment) {
        if (index == rank->threads.count)
            break;
        wp_cpus *cpus = &node->bindings.items[rank->threads.items[index++]];
        pid_t tid = rank->visible ? WP_PEEK(thread->tid) : 0;
        /* One that was never seen is taken to be where its rank began. */
        if (!(tid && wp_cpus_of_thread(cpus, tid)) && times && !wp_cpus_count(cpus))
            *cpus = times->first_cpus;
    }
}

/* Bindings seldom change once a thread has started, so they are read less often than the rest. */
static void share_out_cores(wp_node *node, int64_t now_ns)
{
    if (node->bindings.count == node->activity.count && now_ns < node->bindings_due_ns)
        return;
    while (node->bindings.count < node->activity.count)
        if (!WP_ARRAY_ADD(node->bindings))
            return;
    for (size_t i = 0; i < node->member_count; i++)
        read_bindings(node, &node->members[i]);
    node->allowed = (wp_cpus){0};
    for (size_t i = 0; i < node->bindings.count; i++)
        wp_cpus_join(&node->allowed, &node->bindings.items[i]);
    wp_share_out_cores(&node->meter->sensors.topology, node->activity.items, node->bindings.items,
                       node->activity.count);
    node->bindings_due_ns = now_ns + WP_MIN(now_ns / 8, WP_NS_PER_S);
}

/* An MPI rank polls while it waits, so one whose CPU time is hidden keeps its core busy. */
static int64_t guess_cpu_ns(const wp_node *node, size_t process, int64_t now_ns)
{
    const member *rank = &node->members[process];
    double cores = 0;
    for (size_t i = 0; i < rank->threads.count; i++)
        cores += 1 - node->activity.items[rank->threads.items[i]].core_shortfall;
    return node->cpu_ns[process] +
           (int64_t)(WP_MIN(cores, 1) * (double)(now_ns - node->meter->now_ns));
}

static void read_cpu_time(wp_node *node, size_t process, int64_t now_ns)
{
    member *rank = &node->members[process];
    int64_t cpu_ns = rank->visible ? wp_process_cpu_ns(wp_ledger_in(rank->segment)->pid)
                                   : guess_cpu_ns(node, process, now_ns);
    if (cpu_ns < 0)
        halt_if_dead(rank);
    if (now_ns == 0)
        rank->cpu_before_ns = cpu_ns;
    node->cpu_ns[process] = WP_MAX(node->cpu_ns[process], cpu_ns - rank->cpu_before_ns);
}

static wp_rank_energy energy_of(const wp_meter *meter, const member *rank)
{
    return (wp_rank_energy){meter, rank->threads.items, rank->threads.count};
}

static wp_rank_view view_of(const wp_meter *meter, const member *rank, size_t source)
{
    return (wp_rank_view){rank->segment, energy_of(meter, rank), &rank->sources[source].keys,
                          rank->sources[source].state};
}

static void take_sample(wp_node *node, bool is_last)
{
    int64_t now_ns = wp_monotonic_ns();
    if (!node->meter->origin_ns)
        node->meter->origin_ns = now_ns;
    now_ns -= node->meter->origin_ns;
    for (size_t i = 0; i < node->member_count; i++)
        observe_rank(node, i, now_ns);
    share_out_cores(node, now_ns);
    for (size_t i = 0; i < node->member_count; i++)
        read_cpu_time(node, i, now_ns);
    wp_meter_sample(node->meter, &(wp_activity){now_ns, node->activity.items, node->activity.count,
                                                node->cpu_ns, is_last, &node->allowed});
    for (size_t i = 0; i < node->member_count && !node->meter->exhausted; i++)
        for (size_t k = 0; k < node->source_count; k++) {
            wp_rank_view rank = view_of(node->meter, &node->members[i], k);
            if (node->sources[k]->sample_rank)
                node->sources[k]->sample_rank(&rank);
        }
    WP_TELL_SOURCES(sample_node, node->meter, wp_clock_now_ns(&wp_recorder.clock));
}

static void watch_ranks(const wp_node *node)
{
    for (size_t k = 0; k < node->source_count; k++)
        for (size_t i = 0; node->sources[k]->watch_rank && i < node->member_count; i++) {
            wp_rank_view rank = view_of(node->meter, &node->members[i], k);
            node->sources[k]->watch_rank(&rank);
        }
}

static void sample(void *context)
{
    wp_node *node = context;
    WP_HOLD(&node->lock);
    if (node->meter)
        take_sample(node, node->sampler.last);
    if (!node->sampler.last)
        watch_ranks(node);
}

/* Nodes of one machine that have sensors of their own would take each other for other jobs. */
static bool has_sensors_apart(const wp_job *job)
{
    struct statfs mounted;
    return job->is_one_machine &&
           (statfs(job->settings.sysfs, &mounted) != 0 || mounted.f_type != SYSFS_MAGIC);
}

static void watch_neighbours(const wp_node *node)
{
    wp_meter *meter = node->meter;
    wp_meter_watch_neighbours(meter, node->job->settings.sysfs, wp_directory_run_mark(),
                              (uint64_t)getpid());
    if (meter->neighbours)
        meter->neighbours->allocation.lacks_load = has_sensors_apart(node->job);
    for (size_t i = 0; meter->neighbours && i < node->member_count; i++)
        if (node->members[i].visible)
            meter->exhausted |= !WP_ADD_COPY(meter->neighbours->parents,
                                             wp_ledger_in(node->members[i].segment)->pid);
}

void wp_node_start(wp_node *node)
{
    if (node->meter)
        watch_neighbours(node);
    if (node->limit)
        sample(node);
    else if (wp_periodic_start(&node->sampler, node->job->settings.interval_ns, sample, node))
        return;
    if (node->meter)
        node->owes_last_sample = node->meter->reads_only_ends = true;
}

static void stop_sampling(wp_node *node)
{
    wp_periodic_stop(&node->sampler);
    if (!node->owes_last_sample)
        return;
    node->owes_last_sample = false;
    node->sampler.last = true;
    sample(node);
}

void wp_node_stop(wp_node *node, int64_t elapsed_ns)
{
    stop_sampling(node);
    if (node->meter)
        node->meter->elapsed_ns = elapsed_ns;
}

wp_meter *wp_node_meter(const wp_node *node)
{
    return node ? node->meter : NULL;
}

static void note_missing_threads(const wp_node *node, const wp_meter *meter, wp_writer *writer)
{
    bool reads_only_ends = meter && meter->reads_only_ends;
    if (!node->limit && !reads_only_ends)
        return;
    char note[400];
    snprintf(note, sizeof note, "%s left no thread to spare%s.%s",
             node->limit ? node->limit : "The system",
             node->limit ? ", so there were no checkpoints" : "",
             reads_only_ends
                 ? " Energy was read only at the start and the end, and is divided as if "
                   "the power had been constant."
                 : "");
    wp_write_note(writer, note);
}

static void write_ranks(const wp_node *node, const wp_meter *meter, wp_writer *writer,
                        wp_node_totals *totals, wp_save *saves)
{
    for (const member *own = node->members; own < node->members + node->member_count; own++) {
        wp_rank_energy energy = energy_of(meter, own);
        size_t thread_count = wp_write_ledger(writer, own->segment, totals, &energy);
        for (size_t k = 0; k < node->source_count; k++) {
            wp_rank_view rank = view_of(meter, own, k);
            saves[k].thread_count = thread_count;
            if (node->sources[k]->save_rank)
                node->sources[k]->save_rank(&rank, &saves[k]);
            if (meter && meter->basis == WP_BASIS_METRIC && rank.keys->history.is_coarse)
                wp_write_rank_note(writer, "With so many functions or regions, their joules rest "
                                           "on the metric's mean power over longer intervals.");
        }
    }
    for (size_t k = 0; k < node->source_count; k++)
        if (node->sources[k]->save_node)
            node->sources[k]->save_node(&saves[k]);
    wp_write_node_totals(writer, totals);
}

static void write_records(wp_node *node, const wp_meter *meter, wp_save save,
                          const wp_saved_record *saved)
{
    wp_writer *writer = save.file;
    wp_write(writer,
             &(wp_record){WP_RECORD_NODE, .node = {node->job->node_index, node->job->node_name}});
    if (saved)
        wp_write(writer, &(wp_record){WP_RECORD_SAVED, .saved = *saved});
    wp_write_energy(writer, meter);
    wp_write_power(writer, meter);
    if (node->wants_energy && (!meter || meter->exhausted))
        wp_write_note(writer, "The energy sampler had no memory to run with.");
    note_missing_threads(node, meter, writer);

    wp_node_totals totals = {0};
    totals.overhead.background_ns = wp_periodic_cpu_ns(&node->sampler) + node->checkpoints_cpu_ns +
                                    (meter ? wp_sensors_guards_cpu_ns(&meter->sensors) : 0);
    save.meter = meter;
    save.overhead = &totals.overhead;
    wp_save saves[WP_SOURCE_LIMIT];
    bool ready = true;
    for (size_t k = 0; k < node->source_count; k++) {
        saves[k] = save;
        ready &= (saves[k].state = calloc(1, node->sources[k]->save_state_size + 1)) != NULL;
    }
    if (ready)
        write_ranks(node, meter, writer, &totals, saves);
    for (size_t k = 0; k < node->source_count; k++)
        free(saves[k].state);
}

static wp_saved_record saved_now(const wp_checkpoint *checkpoint)
{
    return (wp_saved_record){checkpoint->number,
                             wp_monotonic_ns() - wp_this_job.started_ns,
                             wp_read_clock_ns(CLOCK_REALTIME),
                             checkpoint->next_ns,
                             WP_UNKNOWN,
                             WP_UNKNOWN};
}

void wp_node_write_so_far(wp_node *node, wp_writer *writer, const wp_checkpoint *checkpoint)
{
    WP_HOLD(&node->lock);
    node->checkpoints_cpu_ns = wp_thread_cpu_ns();
    for (size_t i = 0; i < node->member_count; i++)
        halt_if_dead(&node->members[i]);
    if (node->meter)
        take_sample(node, true);
    wp_meter *copy = node->meter ? wp_meter_finish_copy(node->meter) : NULL;
    wp_saved_record saved = saved_now(checkpoint);
    write_records(node, copy, (wp_save){writer, .may_be_last = checkpoint->is_urgent}, &saved);
    wp_meter_free_copy(copy);
}

void wp_node_finish(wp_node *node, wp_writer *writer, bool is_abandoned)
{
    stop_sampling(node);
    if (node->meter)
        wp_meter_finish(node->meter);
    wp_saved_record saved = saved_now(&(wp_checkpoint){0});
    write_records(node, node->meter, (wp_save){writer, true, true}, is_abandoned ? &saved : NULL);
}
