#include "output/html/ranks.h"

#include "analysis/parts/lists.h"
#include "output/html/extremes.h"
#include "output/html/names.h"
#include "output/json/values.h"

#include <stdlib.h>

enum { GROUP_LIMIT = 128, NODE_NAME_BYTES = 64 };

static bool is_metered(const wp_summary *summary, const wp_rank_summary *rank)
{
    return summary->has_energy && summary->nodes.items[rank->node].has_energy;
}

static int64_t group_size(const wp_summary *summary)
{
    return (summary->run.ranks - 1) / GROUP_LIMIT + 1;
}

/* The means of neighbouring ranks, for one thread. */
json_t *wp_rank_groups(const wp_summary *summary)
{
    json_t *groups = json_array();
    const wp_rank_summary *rank = summary->ranks.items, *end = rank + summary->ranks.count;
    while (rank < end) {
        int64_t first = rank->record.rank / group_size(summary) * group_size(summary);
        double threads = 0, useful_s = 0, mpi_s = 0, joules = 0, metered = 0;
        for (; rank < end && rank->record.rank - first < group_size(summary); rank++) {
            threads += (double)rank->thread_count;
            useful_s += rank->useful_seconds;
            mpi_s += rank->mpi.seconds;
            metered += is_metered(summary, rank);
            joules += is_metered(summary, rank) ? rank->joules : 0;
        }
        json_t *group =
            json_pack("{sI sI sf}", "first", (json_int_t)first, "last",
                      (json_int_t)rank[-1].record.rank, "mpi_seconds", mpi_s / WP_MAX(threads, 1));
        group = put(group, "useful_seconds",
                    real_if(summary->has_useful, useful_s / WP_MAX(threads, 1)));
        groups =
            append(groups, put(group, "joules", real_if(metered > 0, joules / WP_MAX(metered, 1))));
    }
    return groups;
}

json_t *wp_send_matrix(const wp_summary *summary)
{
    static double bytes[GROUP_LIMIT][GROUP_LIMIT], messages[GROUP_LIMIT][GROUP_LIMIT];
    int64_t size = group_size(summary);
    for (size_t i = 0; i < summary->traffic.count; i++) {
        const wp_traffic_summary *traffic = &summary->traffic.items[i];
        bytes[traffic->sender / size][traffic->record.peer / size] += (double)traffic->record.bytes;
        messages[traffic->sender / size][traffic->record.peer / size] +=
            (double)traffic->record.messages;
    }
    json_t *cells = json_array();
    for (int from = 0; from < GROUP_LIMIT; from++)
        for (int to = 0; to < GROUP_LIMIT; to++) {
            if (messages[from][to] > 0)
                cells = append(cells,
                               json_pack("[iiff]", from, to, bytes[from][to], messages[from][to]));
            bytes[from][to] = messages[from][to] = 0;
        }
    return json_pack("{so sI}", "cells", cells, "group_size", (json_int_t)size);
}

static int compare_with_rank(const void *number, const void *rank)
{
    return WP_ORDER(*(const int64_t *)number, ((const wp_rank_summary *)rank)->record.rank);
}

/* NULL if it has left no results. */
static const wp_rank_summary *find_rank(const wp_summary *summary, int64_t number)
{
    return bsearch(&number, summary->ranks.items, summary->ranks.count,
                   sizeof *summary->ranks.items, compare_with_rank);
}

static double known_if(bool is_known, double figure)
{
    return is_known ? figure : NAN;
}

/* Of some time on the critical path. */
static double path_share(const wp_summary *summary, int64_t time_ns)
{
    const wp_path_holders *holders = &summary->holders;
    if (!summary->has_factors || summary->path.is_estimated || !holders->list.count)
        return NAN;
    return (double)time_ns / (double)WP_MAX(holders->list.items[0].path_ns, 1);
}

static int64_t held_ns(const wp_path_holders *holders, int64_t rank)
{
    for (size_t i = 0; i < holders->list.count; i++)
        if (holders->list.items[i].rank == rank)
            return holders->list.items[i].time_ns;
    return 0;
}

typedef struct {
    double bytes, messages;
} sent_data;

typedef struct {
    const wp_summary *summary;
    sent_data *sent; /* by each of its ranks */
} rank_table;

#define RANK_COLUMNS(X)                                                                            \
    X(rank, (double)rank->record.rank)                                                             \
    X(node, (double)rank->node)                                                                    \
    X(threads, (double)rank->thread_count)                                                         \
    X(useful, known_if(summary->has_useful, wp_seconds((double)rank->most_useful_ns)))             \
    X(all_useful, known_if(summary->has_useful, rank->useful_seconds))                             \
    X(mpi, known_if(summary->has_mpi, rank->mpi.seconds))                                          \
    X(cpu_wait, known_if(rank->has_cpu_wait, wp_seconds((double)rank->cpu_wait.wait_ns)))          \
    X(joules, known_if(is_metered(summary, rank), rank->joules))                                   \
    X(path, path_share(summary, held_ns(&summary->holders, rank->record.rank)))                    \
    X(bytes, known_if(summary->traffic.count, table->sent[row].bytes))                             \
    X(messages, known_if(summary->traffic.count, table->sent[row].messages))                       \
    X(memory, known_if(rank->usage.peak_bytes >= 0, (double)rank->usage.peak_bytes))

#define PAIR_COLUMNS(X)                                                                            \
    X(from, (double)pair->sender)                                                                  \
    X(to, (double)pair->record.peer)                                                               \
    X(bytes, (double)pair->record.bytes)                                                           \
    X(messages, (double)pair->record.messages)                                                     \
    X(size, (double)pair->record.bytes / (double)WP_MAX(pair->record.messages, 1))                 \
    X(between_nodes, from &&to ? (double)(from->node != to->node) : NAN)

#define KEY(key, figure) #key,
#define READ(key, figure) *figures++ = figure;

static void read_rank(const void *context, size_t row, double *figures)
{
    const rank_table *table = context;
    const wp_summary *summary = table->summary;
    const wp_rank_summary *rank = &summary->ranks.items[row];
    RANK_COLUMNS(READ)
}

static void read_pair(const void *context, size_t row, double *figures)
{
    const wp_summary *summary = context;
    const wp_traffic_summary *pair = &summary->traffic.items[row];
    const wp_rank_summary *from = find_rank(summary, pair->sender);
    const wp_rank_summary *to = find_rank(summary, pair->record.peer);
    PAIR_COLUMNS(READ)
}

static sent_data *sum_sent(const wp_summary *summary)
{
    sent_data *sent = calloc(summary->ranks.count + 1, sizeof *sent);
    for (size_t i = 0; sent && i < summary->traffic.count; i++) {
        const wp_traffic_summary *pair = &summary->traffic.items[i];
        const wp_rank_summary *sender = find_rank(summary, pair->sender);
        if (!sender)
            continue;
        sent[sender - summary->ranks.items].bytes += (double)pair->record.bytes;
        sent[sender - summary->ranks.items].messages += (double)pair->record.messages;
    }
    return sent;
}

/* Those that the rows refer to, by their index. */
static json_t *nodes_of(const wp_summary *summary, const json_t *rows)
{
    json_t *nodes = json_object(), *row;
    size_t place;
    json_array_foreach(rows, place, row)
    {
        size_t index = (size_t)json_real_value(json_object_get(row, "node"));
        const wp_node_summary *node = &summary->nodes.items[index];
        nodes = put(nodes, wp_say_figure("%zu", index).text,
                    OBJECT({"name", wp_page_text_within(node->name, NODE_NAME_BYTES)},
                           {"measured", json_boolean(node->energy.measured)}));
    }
    return nodes;
}

static double mean_useful_seconds(const wp_summary *summary)
{
    double sum_ns = 0;
    for (size_t i = 0; i < summary->ranks.count; i++)
        sum_ns += (double)summary->ranks.items[i].most_useful_ns;
    return wp_seconds(sum_ns) / (double)WP_MAX(summary->ranks.count, 1);
}

json_t *wp_rank_rows(const wp_summary *summary)
{
    static const char *const keys[] = {RANK_COLUMNS(KEY)};
    _Static_assert(WP_COUNT_OF(keys) <= WP_MOST_TABLE_COLUMNS, "too many columns");
    rank_table table = {summary, sum_sent(summary)};
    if (!table.sent)
        return NULL;
    json_t *rows = wp_page_extremes(
        &(wp_figure_table){summary->ranks.count, WP_COUNT_OF(keys), keys, read_rank, &table});
    free(table.sent);
    double margin = path_share(summary, wp_holders_unlisted_ns(&summary->holders));
    return PUT_ALL(rows, {"nodes", nodes_of(summary, json_object_get(rows, "items"))},
                   {"mean_useful", json_real(mean_useful_seconds(summary))},
                   {"path_margin", real_or_null(margin)});
}

json_t *wp_pair_rows(const wp_summary *summary)
{
    static const char *const keys[] = {PAIR_COLUMNS(KEY)};
    return wp_page_extremes(
        &(wp_figure_table){summary->traffic.count, WP_COUNT_OF(keys), keys, read_pair, summary});
}
