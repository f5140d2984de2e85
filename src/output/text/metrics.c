#include "output/text/sections.h"

#include "analysis/parts/words.h"
#include "output/layout/short_names.h"

#include <string.h>

enum { METRICS_SHOWN = 8, UNIT_COLUMNS = 11 };

/* Names are interned, so equal ones are the same pointer. */
static bool is_same(const wp_plugin_metric *one, const wp_plugin_metric *other)
{
    return one->record.name == other->record.name && one->record.plugin == other->record.plugin;
}

/* Totals add up over the ranks or nodes that have the metric. Means are averaged. */
static void add_metric(wp_table *table, const wp_summary *summary, const wp_plugin_metric *first)
{
    double sum = 0, samples = 0, parts = 0;
    for (size_t i = 0; i < summary->metrics.count; i++) {
        const wp_plugin_metric *metric = &summary->metrics.items[i];
        if (!is_same(metric, first) || !metric->record.samples)
            continue;
        sum += metric->value;
        samples += (double)metric->record.samples;
        parts++;
    }
    const wp_metric_record *record = &first->record;
    wp_sentence exact = {0};
    wp_say(&exact, "%s (%s)", wp_say_within(record->name, 500).text,
           wp_say_within(record->plugin, 500).text);
    wp_figure count = wp_say_figure("%.0f", samples);
    wp_figure value = wp_say_figure("%.5g", record->is_total || !parts ? sum : sum / parts);
    char **unit = wp_short_names(&record->unit, 1, UNIT_COLUMNS);
    wp_table_add(table, &(wp_row){record->name,
                                  {count.text,
                                   !parts             ? ""
                                   : record->is_total ? " total"
                                                      : " mean",
                                   parts ? value.text : "", parts && unit ? *unit : ""},
                                  .exact_name = exact.text});
    wp_short_names_release(unit);
    if (strcmp(record->scope, "thread") == 0)
        wp_table_add(table, &(wp_row){"of main threads only", .lead = "    "});
}

void wp_print_metrics(FILE *stream, const wp_summary *summary)
{
    const wp_plugin_metric *shown[METRICS_SHOWN];
    size_t count = 0;
    wp_table table = {
        "Metrics of plugins",
        .name_columns = 38,
        {{"samples", 11}, {"", 7, .is_left = true}, {"", 12}, {"", 12, .is_left = true}}};
    for (size_t i = 0; i < summary->metrics.count; i++) {
        const wp_plugin_metric *metric = &summary->metrics.items[i];
        size_t known = 0;
        while (known < count && !is_same(shown[known], metric))
            known++;
        if (known == METRICS_SHOWN) {
            wp_add_remark(&table, "'wattpath report --json' has more.");
            break;
        }
        if (known == count)
            add_metric(&table, summary, shown[count++] = metric);
    }
    wp_table_print(stream, &table);
}
