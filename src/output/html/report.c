#include "output/html/report.h"

#include "analysis/causes.h"
#include "analysis/profile/verdict_words.h"
#include "output/html/flame.h"
#include "output/html/hotspots.h"
#include "output/html/page.h"
#include "output/html/timeline.h"
#include "output/json/sections.h"
#include "output/json/values.h"

#include <string.h>

enum { GROUP_LIMIT = 128 };

static json_t *section_item(const wp_summary *summary, size_t index, const void *section)
{
    return ((const wp_json_section *)section)->item(summary, index);
}

static json_t *abridged(const wp_summary *summary, const wp_json_section *section)
{
    ptrdiff_t count = wp_json_count(summary, section);
    return wp_page_list(summary, (size_t)WP_MAX(count, 0), section_item, section);
}

static int64_t group_size(const wp_summary *summary)
{
    return (summary->run.ranks - 1) / GROUP_LIMIT + 1;
}

/* The means of neighbouring ranks, for one thread. */
static json_t *rank_groups(const wp_summary *summary)
{
    json_t *groups = json_array();
    const wp_rank_summary *rank = summary->ranks.items, *end = rank + summary->ranks.count;
    while (rank < end) {
        int64_t first = rank->record.rank / group_size(summary) * group_size(summary);
        double ranks = 0, threads = 0, useful_s = 0, mpi_s = 0, joules = 0;
        for (; rank < end && rank->record.rank - first < group_size(summary); rank++) {
            ranks++;
            threads += (double)rank->thread_count;
            useful_s += rank->useful_seconds;
            mpi_s += rank->mpi.seconds;
            joules += rank->joules;
        }
        json_t *group =
            json_pack("{sI sI sf}", "first", (json_int_t)first, "last",
                      (json_int_t)rank[-1].record.rank, "mpi_seconds", mpi_s / WP_MAX(threads, 1));
        group = put(group, "useful_seconds",
                    real_if(summary->has_useful, useful_s / WP_MAX(threads, 1)));
        groups = append(groups, put(group, "joules", real_if(summary->has_energy, joules / ranks)));
    }
    return groups;
}

static json_t *matrix(const wp_summary *summary)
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

static json_t *causes(const wp_summary *summary)
{
    json_t *all = json_object();
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
        const struct wp_cause_info *info = &wp_cause_table[cause];
        bool is_on_path = info->runtime == WP_RUNTIME_MPI && cause <= WP_CAUSE_MPI_SERIALISATION;
        all = put(all, info->key,
                  json_pack("{ss ss ss sb}", "name", info->name, "meaning",
                            wp_loss_meaning(summary, cause), "advice",
                            wp_loss_advice(summary, cause), "is_on_path", is_on_path));
    }
    return all;
}

static json_t *factor_rows(const wp_summary *summary)
{
    bool is_hybrid = !summary->openmp_unobserved && wp_summary_saw_mpi(summary) &&
                     (int64_t)summary->threads.count > summary->run.ranks;
    wp_factor_rows rows = wp_list_factors(is_hybrid, false);
    json_t *all = json_array();
    for (const wp_factor_row *row = rows.items; row < rows.items + rows.count; row++) {
        wp_factor_row shown =
            summary->openmp_unobserved ? wp_factor_row_of(WP_RUNTIME_MPI, row->factor) : *row;
        json_t *keys = json_array();
        for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
            if (shown.causes & wp_cause_bit(cause))
                keys = append(keys, json_string(wp_cause_table[cause].key));
        all =
            append(all, json_pack("{ss si ss ss ss so}", "label", row->label, "depth", row->depth,
                                  "key", shown.key, "runtime", wp_runtime_table[shown.runtime].key,
                                  "factor", wp_factor_table[row->factor].key, "causes", keys));
    }
    return all;
}

static json_t *beside(const wp_summary *summary)
{
    json_t *all = json_array();
    for (size_t i = 0; i < summary->beside.count; i++) {
        const wp_beside_summary *counter = &summary->beside.items[i];
        all = append(all, json_pack("{ss sf sb}", "name", counter->name, "joules", counter->joules,
                                    "at_least", counter->at_least));
    }
    return all;
}

/* Notes may repeat for each node, and the lists of missing ranks be as long as the run is large. */
static void shorten(json_t *data)
{
    json_t *notes = json_object_get(data, "notes"), *run = json_object_get(data, "run");
    while (json_array_size(notes) > 50)
        json_array_remove(notes, json_array_size(notes) - 1);
    json_object_del(run, "missing_ranks");
    json_object_del(run, "unfinished_ranks");
    size_t index;
    json_t *standing = json_object_get(data, "standing"), *group;
    json_object_del(standing, "circles");
    json_array_foreach(json_object_get(standing, "groups"), index, group)
    {
        json_object_del(group, "ranks");
        json_object_del(group, "members");
    }
}

bool wp_report_html(FILE *stream, wp_summary *summary, const char *directory, wp_error *error)
{
    json_t *timeline = wp_timeline_data(summary, directory, error);
    if (!timeline)
        return false;
    json_t *data = put(json_object(), "timeline", timeline);
    for (const wp_json_section *section = wp_json_sections;
         section < wp_json_sections + wp_json_section_count; section++)
        if (section->value)
            data = put(data, section->key, section->value(summary));
        else if (strstr("sites regions functions metrics power gpus steps", section->key))
            data = put(data, section->key, abridged(summary, section));
    shorten(data);
    data = PUT_ALL(data, {"ranks", rank_groups(summary)}, {"matrix", matrix(summary)},
                   {"causes", causes(summary)}, {"factors", factor_rows(summary)},
                   {"beside", beside(summary)}, {"has_useful", json_boolean(summary->has_useful)},
                   {"lacks_samples", json_boolean(summary->profile.verdict.lacks_samples)},
                   {"hotspots", wp_hotspot_rows(summary)},
                   {"flame", wp_flame_data(&summary->profile)});
    return wp_page_write(stream, WP_PAGE_REPORT, data) || wp_fail(error, "out of memory");
}
