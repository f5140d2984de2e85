#include "output/text/sections.h"

#include "analysis/parts/words.h"

#include <string.h>

enum { METRICS_SHOWN = 8, NAME_COLUMNS = 38 };

/* Names are interned, so equal ones are the same pointer. */
static bool is_same(const wp_plugin_metric *one, const wp_plugin_metric *other)
{
    return one->record.name == other->record.name && one->record.plugin == other->record.plugin;
}

/* Totals add up over the ranks or nodes that have the metric. Means are averaged. */
static void print_metric(FILE *stream, const wp_summary *summary, const wp_plugin_metric *first)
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
    wp_print_cell(stream, first->record.name, NAME_COLUMNS);
    fprintf(stream, "%11.0f", samples);
    if (parts > 0) {
        fprintf(stream, "  %-5s %11.5g ", first->record.is_total ? "total" : "mean",
                first->record.is_total ? sum : sum / parts);
        wp_print_within(stream, first->record.unit, 11);
    }
    if (strcmp(first->record.scope, "thread") == 0)
        fputs("\n    of main threads only", stream);
    fputc('\n', stream);
}

void wp_print_metrics(FILE *stream, const wp_summary *summary)
{
    const wp_plugin_metric *shown[METRICS_SHOWN];
    size_t count = 0;
    if (summary->metrics.count)
        fprintf(stream, "\n%-*s%11s\n", NAME_COLUMNS, "Metrics of plugins", "samples");
    for (size_t i = 0; i < summary->metrics.count; i++) {
        const wp_plugin_metric *metric = &summary->metrics.items[i];
        size_t known = 0;
        while (known < count && !is_same(shown[known], metric))
            known++;
        if (known == METRICS_SHOWN) {
            fputs("  and more, in the JSON\n", stream);
            return;
        }
        if (known == count)
            print_metric(stream, summary, shown[count++] = metric);
    }
}
