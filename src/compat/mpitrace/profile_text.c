#include "compat/mpitrace/profile_text.h"

#include "base/clock.h"
#include "compat/mpitrace/stacks.h"

#include <inttypes.h>
#include <string.h>

#define RULE "-----------------------------------------------------------------\n"
#define LONG_RULE "------" RULE

enum { HISTOGRAM_BINS = 15, RANKS_WITHOUT_HISTOGRAM = 32 };

wp_host_name wp_short_host_name(const char *name)
{
    wp_host_name host = {""};
    memcpy(host.text, name, WP_MIN(strcspn(name, "."), sizeof host.text - 1));
    return host;
}

static double seconds(int64_t duration_ns)
{
    return wp_seconds((double)duration_ns);
}

static double mean_bytes(const wp_routine_tally *tally)
{
    return (double)tally->bytes / (double)tally->calls;
}

static void print_routine(FILE *stream, const char *indent, int routine,
                          const wp_routine_tally *tally)
{
    if (tally->calls)
        fprintf(stream, "%s%-28s %12" PRIu64 "    %11.1f   %12.3f\n", indent,
                wp_routine_name(routine), tally->calls, mean_bytes(tally), seconds(tally->time_ns));
}

static void print_totals(FILE *stream, const wp_profile_page *page)
{
    const wp_rank_line *own = &page->own;
    const struct {
        int32_t rank;
        const char *word;
    } places[] = {{page->order.least, "minimum"},
                  {page->order.most, "maximum"},
                  {page->order.median, "median"}};
    for (size_t i = 0; i < WP_COUNT_OF(places); i++)
        if (places[i].rank == own->rank)
            fprintf(stream, "MPI task %d of %d had the %s communication time.\n", own->rank,
                    page->ranks, places[i].word);
    if (page->has_barriers)
        fprintf(stream, "synchronization time     = %.3f seconds.\n",
                seconds(page->tallies->barrier_ns));
    fprintf(stream, "total communication time = %.3f seconds%s.\n", seconds(own->communication_ns),
            page->has_barriers ? " (including synchronization)" : "");
    fprintf(stream, "total elapsed time       = %.3f seconds.\n", seconds(own->usage.clock_ns));
    if (page->span->starts > 1)
        fprintf(stream, "exclusive elapsed time   = %.3f seconds.\n",
                seconds(page->span->running_ns));
    fprintf(stream, "user cpu time            = %.3f seconds.\n", seconds(own->usage.user_ns));
    fprintf(stream, "system time              = %.3f seconds.\n", seconds(own->usage.system_ns));
    fprintf(stream, "max resident set size    = %.3f MiB.\n", own->memory_mib);
    if (own->io_ns > 0)
        fprintf(stream, "total MPI-IO time = %.3f seconds.\n", seconds(own->io_ns));
}

static void print_sizes(FILE *stream, const wp_profile_tallies *tallies, int routine)
{
    if (!(wp_routines[routine].traits & WP_ROUTINE_SIZED) || !wp_tallies_of(tallies, routine).calls)
        return;
    fprintf(stream, "%-22s    #calls    avg. bytes      time(sec)\n", wp_routine_name(routine));
    for (int bin = 0; bin < WP_PROFILE_SIZE_BINS; bin++) {
        const wp_routine_tally *tally = &tallies->by_size[routine][bin];
        if (tally->calls)
            fprintf(stream, "%32" PRIu64 "   %11.1f   %12.3f\n", tally->calls, mean_bytes(tally),
                    seconds(tally->time_ns));
    }
    fputc('\n', stream);
}

static void print_communicators(FILE *stream, const wp_profile_tallies *tallies)
{
    fputs("   " RULE "   Profile data by communicator size:", stream);
    for (int index = 0; index < WP_COMM_BINS; index++) {
        const wp_comm_bin *bin = &tallies->by_comm[index];
        if (!bin->calls)
            continue;
        fprintf(stream,
                "\n   " LONG_RULE "   Data for communicator sizes %u to %u , avg size = %.2f:\n"
                "   " LONG_RULE
                "   MPI Routine                        #calls      avg. bytes      time(sec)\n",
                index ? (2U << index) + 1 : 0, 4U << index,
                (double)bin->summed_sizes / (double)bin->calls);
        int64_t time_ns = 0;
        for (int routine = 0; routine < WP_ROUTINE_COUNT; routine++) {
            print_routine(stream, "   ", routine, &bin->routines[routine]);
            time_ns += bin->routines[routine].time_ns;
        }
        fprintf(stream, "   MPI time for this communicator bin = %.3f sec.\n", seconds(time_ns));
    }
    fputc('\n', stream);
}

static void print_io_summary(FILE *stream, const wp_profile_page *page)
{
    int64_t least_ns = INT64_MAX, most_ns = 0;
    double sum_s = 0;
    for (int rank = 0; rank < page->ranks; rank++) {
        least_ns = WP_MIN(least_ns, page->lines[rank].io_ns);
        most_ns = WP_MAX(most_ns, page->lines[rank].io_ns);
        sum_s += seconds(page->lines[rank].io_ns);
    }
    if (most_ns > 0)
        fprintf(stream,
                "\n  minimum MPI-IO time = %.3f seconds\n  average MPI-IO time = %.3f seconds\n"
                "  maximum MPI-IO time = %.3f seconds\n",
                seconds(least_ns), sum_s / page->ranks, seconds(most_ns));
}

/* The bins are named by their middles, which run from the least time to the most. */
static void print_histogram(FILE *stream, const wp_profile_page *page)
{
    double least_s = seconds(page->lines[page->order.least].communication_ns);
    double most_s = seconds(page->lines[page->order.most].communication_ns);
    double width_s = (most_s - least_s) / (HISTOGRAM_BINS - 1);
    int counts[HISTOGRAM_BINS] = {0};
    for (int rank = 0; rank < page->ranks; rank++) {
        double above_s = seconds(page->lines[rank].communication_ns) - least_s;
        counts[width_s > 0 ? (int)(above_s / width_s + 0.5) : 0]++;
    }
    fputs("Histogram of times spent in MPI\n    time-bin    #ranks\n", stream);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        fprintf(stream, "%12.3f  %8d\n", least_s + bin * width_s, counts[bin]);
    fputs("\n\n", stream);
}

static void print_rank_table(FILE *stream, const wp_profile_page *page)
{
    int width = 0;
    for (int rank = 0; rank < page->ranks; rank++)
        width = WP_MAX(width, (int)strlen(page->lines[rank].host.text) + 2);
    fprintf(stream,
            "MPI timing summary for all ranks:\ntaskid %*s    cpu    comm(s)  elapsed(s)     "
            "user(s)   system(s)   size(MiB)    switches\n",
            width, "host");
    for (int rank = 0; rank < page->ranks; rank++) {
        const wp_rank_line *line = &page->lines[rank];
        fprintf(stream, "%6d %*s %6d %10.2f  %10.2f  %10.2f  %10.2f  %10.2f  %10" PRId64 "\n", rank,
                width, line->host.text, line->cpu, seconds(line->communication_ns),
                seconds(line->usage.clock_ns), seconds(line->usage.user_ns),
                seconds(line->usage.system_ns), line->memory_mib, line->usage.switches);
    }
}

static void print_summary(FILE *stream, const wp_profile_page *page)
{
    const wp_rank_line *lines = page->lines, *largest = lines, *longest = lines;
    for (const wp_rank_line *line = lines; line < lines + page->ranks; line++) {
        largest = line->memory_mib > largest->memory_mib ? line : largest;
        longest = line->usage.clock_ns > longest->usage.clock_ns ? line : longest;
    }
    fputs(RULE "\nSummary for all tasks:\n\n", stream);
    fprintf(stream, "  Rank %d reported the largest memory utilization : %.2f MiB\n", largest->rank,
            largest->memory_mib);
    fprintf(stream, "  Rank %d reported the largest elapsed time : %.2f sec\n\n", longest->rank,
            seconds(longest->usage.clock_ns));
    const int32_t ranks[] = {page->order.least, page->order.median, page->order.most};
    const char *words[] = {"minimum", "median ", "maximum"};
    for (size_t i = 0; i < WP_COUNT_OF(ranks); i++)
        fprintf(stream, "  %s communication time = %.3f sec for task %d\n", words[i],
                seconds(lines[ranks[i]].communication_ns), ranks[i]);
    print_io_summary(stream, page);
    fputs("\n\n", stream);
    if (page->ranks > RANKS_WITHOUT_HISTOGRAM)
        print_histogram(stream, page);
    print_rank_table(stream, page);
}

void wp_profile_print(FILE *stream, const void *page_pointer)
{
    const wp_profile_page *page = page_pointer;
    const char *scope = page->by_communicator ? " (all communicators)" : "";
    fprintf(stream, "Data for MPI rank %d of %d:%s\nTimes from %s.\n", page->own.rank, page->ranks,
            scope, page->bounds);
    fputs(LONG_RULE
          "MPI Routine                        #calls     avg. bytes      time(sec)\n" LONG_RULE,
          stream);
    for (int routine = 0; routine < WP_ROUTINE_COUNT; routine++) {
        wp_routine_tally sum = wp_tallies_of(page->tallies, routine);
        print_routine(stream, "", routine, &sum);
    }
    fputs(LONG_RULE, stream);
    print_totals(stream, page);
    fprintf(stream, "\n" RULE "Message size distributions:%s\n\n", scope);
    for (int routine = 0; routine < WP_ROUTINE_COUNT; routine++)
        print_sizes(stream, page->tallies, routine);
    if (page->by_communicator)
        print_communicators(stream, page->tallies);
    if (page->lines)
        print_summary(stream, page);
    if (page->by_stack)
        wp_stacks_print(stream);
}
