#include "format/results/metric_records.h"

#include <math.h>

typedef struct {
    char text[32];
} number;

/* As digits and an exponent, which no locale changes. */
static number spell(double value)
{
    number spelt;
    int exponent = isnormal(value) ? WP_MAX((int)floor(log10(fabs(value))) - 14, -300) : 0;
    snprintf(spelt.text, sizeof spelt.text, "%llde%d",
             isnormal(value) ? llround(value / pow(10, exponent)) : 0, exponent);
    return spelt;
}

void wp_write_metric(wp_writer *writer, const wp_metric_summary *summary)
{
    static const char *const scopes[] = {"thread", "process", "node", "job"};
    number value = spell(summary->value), least = spell(summary->least),
           most = spell(summary->most);
    wp_write(writer,
             &(wp_record){WP_RECORD_METRIC,
                          .metric = {summary->plugin, summary->name, summary->unit,
                                     scopes[summary->scope], summary->rank, summary->samples,
                                     summary->is_total, value.text, least.text, most.text}});
    char note[sizeof summary->name + 80];
    snprintf(note, sizeof note, "The running total %s fell at times; its total leaves those out.",
             summary->name);
    if (summary->was_reset)
        wp_write(writer, &(wp_record){WP_RECORD_NOTE, .note = {note}});
}
