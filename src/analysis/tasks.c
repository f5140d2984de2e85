#include "analysis/tasks.h"

#include "analysis/notes.h"
#include "analysis/parts/lists.h"
#include "analysis/whole_job.h"

/* A damaged file can hold any number, and WP_UNKNOWN stays so. */
static void add(int64_t *sum, int64_t more)
{
    if (*sum < 0 || more < 0)
        *sum = WP_UNKNOWN;
    else
        *sum += WP_MIN(more, INT64_MAX - *sum);
}

static void join_span(wp_whole_record *span, const wp_whole_record *task)
{
    int64_t begin_ns = WP_MIN(span->begin_unix_ns, task->begin_unix_ns);
    int64_t own_end_ns = span->begin_unix_ns - begin_ns, end_ns = task->begin_unix_ns - begin_ns;
    add(&own_end_ns, span->duration_ns);
    add(&end_ns, task->duration_ns);
    span->begin_unix_ns = begin_ns;
    span->duration_ns = WP_MAX(own_end_ns, end_ns);
    add(&span->processor_uj, task->processor_uj);
    add(&span->gpu_uj, task->gpu_uj);
    add(&span->idle_mw, task->idle_mw);
    add(&span->cpu_ns, task->cpu_ns);
    span->apportioned |= task->apportioned;
    span->at_least |= task->at_least;
}

/* The oldest save stands for them all. A task that has ended draws no more power. */
static void join_save(wp_node_summary *node, const wp_node_summary *task)
{
    wp_saved_record *saved = &node->saved;
    if (task->is_saved_early && !node->is_saved_early) {
        *saved = task->saved;
    } else if (task->is_saved_early) {
        int64_t lately_mw = saved->lately_mw;
        bool is_together =
            llabs(task->saved.unix_ns - saved->unix_ns) < WP_MAX(saved->lately_ns, saved->next_ns);
        add(&lately_mw, is_together ? task->saved.lately_mw : WP_UNKNOWN);
        if (task->saved.unix_ns < saved->unix_ns)
            *saved = task->saved;
        saved->lately_mw = lately_mw;
    }
    node->is_saved_early |= task->is_saved_early;
    node->has_unfinished_rank |= task->has_unfinished_rank;
}

static void join_node(wp_node_summary *node, const wp_node_summary *task)
{
    join_save(node, task);
    node->rank_count += task->rank_count;
    node->thread_count += task->thread_count;
    node->elapsed_ns = WP_MAX(node->elapsed_ns, task->elapsed_ns);
    node->has_gap |= task->has_gap;
    node->joules += task->joules;
    join_span(&node->whole.span, &task->whole.span);
}

/* Tasks whose joules rest on different things stay apart, so that each keeps its label. */
static bool join_nodes(wp_summary *summary, size_t *node_of_task)
{
    wp_map joined = {0}, hosts = {0};
    size_t count = 0;
    bool whole = true;
    for (size_t i = 0; whole && i < summary->nodes.count; i++) {
        wp_node_summary task = summary->nodes.items[i];
        uint64_t key = wp_joint_key(wp_name_key(task.name), (uint64_t)task.whole.span.basis,
                                    (uint64_t)task.has_energy);
        if ((node_of_task[i] = wp_index_get(&joined, key)) != SIZE_MAX) {
            join_node(&summary->nodes.items[node_of_task[i]], &task);
            continue;
        }
        whole =
            wp_index_put(&joined, key, count) && wp_index_put(&hosts, wp_name_key(task.name), 0);
        task.index = (int64_t)count;
        summary->nodes.items[node_of_task[i] = count++] = task;
    }
    summary->nodes.count = count;
    summary->run.nodes = (int64_t)hosts.count;
    wp_map_clear(&joined, NULL);
    wp_map_clear(&hosts, NULL);
    return whole;
}

/* Each task has seen the whole of a counter while it ran, and has been charged its own part. */
static void join_counter(wp_summary *summary, wp_counter_summary *sum,
                         const wp_counter_summary *task)
{
    (void)summary;
    add(&sum->record.counted_uj, task->record.counted_uj);
    add(&sum->record.charged_uj, task->record.charged_uj);
    sum->record.beside_uj = WP_MAX(sum->record.beside_uj, task->record.beside_uj);
    sum->record.seen_uj =
        WP_MAX(WP_MAX(sum->record.seen_uj, task->record.seen_uj), sum->record.charged_uj);
}

/* Where nothing tells a GPU's users apart, each task has been charged all of it. */
static void join_gpu(wp_summary *summary, wp_gpu_summary *sum, const wp_gpu_summary *task)
{
    wp_gpu_record *gpu = &sum->record;
    int64_t charged_uj = gpu->charged_uj;
    add(&charged_uj, task->record.charged_uj);
    if (task->record.seen_uj > gpu->seen_uj)
        *gpu = task->record;
    gpu->charged_uj = WP_MIN(charged_uj, gpu->seen_uj);
    int64_t *of_node = &summary->nodes.items[sum->node].whole.span.gpu_uj;
    *of_node -= WP_MIN(charged_uj - gpu->charged_uj, *of_node);
}

/* Leaves one item of a list for each name on each node. */
#define JOIN_BY_NAME(summary, list, join)                                                          \
    ({                                                                                             \
        wp_map known = {0};                                                                        \
        size_t count = 0;                                                                          \
        bool fits = true;                                                                          \
        for (size_t i = 0; fits && i < (list).count; i++) {                                        \
            uint64_t name = wp_name_key((list).items[i].record.name);                              \
            uint64_t key = wp_joint_key((list).items[i].node, name, 0);                            \
            size_t first = wp_index_get(&known, key);                                              \
            if (first != SIZE_MAX)                                                                 \
                join(summary, &(list).items[first], &(list).items[i]);                             \
            else if ((fits = wp_index_put(&known, key, count)))                                    \
                (list).items[count++] = (list).items[i];                                           \
        }                                                                                          \
        (list).count = count;                                                                      \
        wp_map_clear(&known, NULL);                                                                \
        fits;                                                                                      \
    })

#define RENUMBER(list)                                                                             \
    for (size_t i = 0; i < (list).count; i++)                                                      \
    (list).items[i].node = node_of_task[(list).items[i].node]

static void renumber(wp_summary *summary, const size_t *node_of_task)
{
    RENUMBER(summary->ranks);
    RENUMBER(summary->counters);
    RENUMBER(summary->gpus);
    RENUMBER(summary->gaps);
    RENUMBER(summary->metrics);
    RENUMBER(summary->cpu_wait.shared);
}

/* Each task has had only a part of its node, but together they may have had all of it. */
static void judge_apportioning(wp_summary *summary)
{
    for (size_t i = 0; i < summary->counters.count; i++)
        if (summary->counters.items[i].record.charged_uj > 0)
            summary->nodes.items[summary->counters.items[i].node].whole.span.apportioned = false;
    for (size_t i = 0; i < summary->counters.count; i++) {
        const wp_counter_summary *counter = &summary->counters.items[i];
        double charged = (double)counter->record.charged_uj;
        summary->nodes.items[counter->node].whole.span.apportioned |=
            charged > 0 && charged < (1 - WP_LAUNCH_SHARE) * (double)counter->record.seen_uj;
    }
}

bool wp_join_tasks(wp_summary *summary)
{
    if (!wp_summary_is_of_tasks(summary) || summary->nodes.count == 0)
        return true;
    size_t *node_of_task = calloc(summary->nodes.count, sizeof *node_of_task);
    bool whole =
        node_of_task && wp_notes_give_to_tasks(summary) && join_nodes(summary, node_of_task);
    if (whole)
        renumber(summary, node_of_task);
    free(node_of_task);
    whole = whole && JOIN_BY_NAME(summary, summary->counters, join_counter) &&
            JOIN_BY_NAME(summary, summary->gpus, join_gpu);
    if (whole)
        judge_apportioning(summary);
    return whole;
}
