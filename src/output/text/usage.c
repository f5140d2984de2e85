/* The line on what the ranks have read and written, and on their memory. */
#include "analysis/parts/words.h"
#include "output/text/sections.h"

#include <inttypes.h>

typedef struct {
    double read_bytes, written_bytes;
    size_t io_ranks, memory_ranks; /* for how many those are known */
    const wp_rank_summary *busiest, *largest;
} usage_totals;

static double moved_bytes(const wp_rank_summary *rank)
{
    return (double)rank->usage.read_bytes + (double)rank->usage.written_bytes;
}

static usage_totals add_up(const wp_summary *summary)
{
    usage_totals totals = {0};
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        if (rank->usage.read_bytes >= 0 && rank->usage.written_bytes >= 0) {
            totals.read_bytes += (double)rank->usage.read_bytes;
            totals.written_bytes += (double)rank->usage.written_bytes;
            if (!totals.io_ranks++ || moved_bytes(rank) > moved_bytes(totals.busiest))
                totals.busiest = rank;
        }
        if (rank->usage.peak_bytes >= 0 &&
            (!totals.memory_ranks++ || rank->usage.peak_bytes > totals.largest->usage.peak_bytes))
            totals.largest = rank;
    }
    return totals;
}

static wp_figure say_bytes(const wp_summary *summary, size_t known_ranks, double bytes)
{
    bool at_least = !summary->complete || known_ranks != summary->ranks.count;
    return wp_say_figure("%s%s", at_least ? "at least " : "",
                         wp_say_rounded_bytes(bytes, wp_down_if(at_least)).text);
}

static void say_io(wp_sentence *line, const wp_summary *summary, const usage_totals *totals)
{
    double all_bytes = totals->read_bytes + totals->written_bytes;
    wp_say(line, "read %s, wrote %s", say_bytes(summary, totals->io_ranks, totals->read_bytes).text,
           say_bytes(summary, totals->io_ranks, totals->written_bytes).text);
    if (summary->run.ranks > 1 && all_bytes > 0)
        wp_say(line, " (%.0f%% by rank %" PRId64 ")",
               100 * moved_bytes(totals->busiest) / all_bytes, totals->busiest->record.rank);
    /* Open MPI uses readv and writev on its sockets, and the kernel counts those like files. */
    if (summary->run.nodes > 1 && all_bytes > 0)
        wp_say(line, ", which can include MPI's messages over TCP");
}

void wp_print_usage(FILE *stream, const wp_summary *summary)
{
    usage_totals totals = add_up(summary);
    wp_sentence line = {0};
    if (totals.busiest)
        say_io(&line, summary, &totals);
    if (totals.largest)
        wp_say(
            &line, "%speak RAM %s", totals.busiest ? "; " : "",
            say_bytes(summary, totals.memory_ranks, (double)totals.largest->usage.peak_bytes).text);
    if (totals.largest && summary->run.ranks > 1)
        wp_say(&line, " (rank %" PRId64 ")", totals.largest->record.rank);
    if (*line.text)
        wp_print_paragraph(stream, "Usage    ", line.text);
}
