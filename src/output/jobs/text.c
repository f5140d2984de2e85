/* Two lines for each row: its figures, and below them where it is and what limits them. */
#include "output/jobs/listing.h"

#include "output/jobs/labels.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define FIGURES "%8s %8s %8s %5s"

enum { USER_COLUMNS = 12, PROGRAM_COLUMNS = 13, NAME_COLUMNS = 18 };

static wp_figure say_bounded(double value, bool at_least, wp_figure words)
{
    return isnan(value) ? wp_say_figure("-")
                        : wp_say_figure("%s%s", at_least ? ">" : "", words.text);
}

static wp_figure say_joules(const wp_joule_sum *sum)
{
    return say_bounded(wp_known_joules(sum), sum->at_least, wp_say_amount(sum->joules, "J"));
}

/* A report gives hours from 10 on, and a group can have more of those than its column holds. */
static wp_figure say_time(const wp_tally *tally)
{
    const double hour = 3600, year = 365 * 24 * hour;
    return say_bounded(wp_tally_seconds(tally), tally->seconds_at_least,
                       tally->seconds < 99999 * hour
                           ? wp_say_seconds(tally->seconds)
                           : wp_say_figure("%.0f y", tally->seconds / year));
}

static void print_figures(FILE *stream, const wp_tally *tally)
{
    double efficiency = wp_tally_efficiency(tally);
    fprintf(stream, FIGURES, say_joules(&tally->wasted).text, say_joules(&tally->total).text,
            say_time(tally).text,
            say_bounded(efficiency, false, wp_say_figure("%.3f", efficiency)).text);
}

static const char *or_dash(const char *text)
{
    return *text ? text : "-";
}

/* A path is printed whole, so that it can be copied. */
static void print_whereabouts(FILE *stream, const wp_listed_run *run)
{
    char line[PATH_MAX + 2 * sizeof(wp_sentence)];
    wp_sentence job = wp_say_job(run);
    snprintf(line, sizeof line, "%s (%s%s%s%s)", run->directory, *job.text ? "job " : "", job.text,
             *job.text ? ", " : "", wp_say_run_labels(run).text);
    wp_print_paragraph(stream, "         ", line);
}

static void print_run(FILE *stream, const wp_listed_run *run)
{
    print_figures(stream, &run->tally);
    wp_print_cell(stream, or_dash(run->user), USER_COLUMNS);
    wp_print_cell(stream, or_dash(run->program), PROGRAM_COLUMNS);
    fprintf(stream, "  %s\n", wp_say_largest_loss(&run->tally).text);
    print_whereabouts(stream, run);
}

/* A name that was cut could pass for another, so it is given again. */
static void print_group(FILE *stream, const wp_run_group *group)
{
    print_figures(stream, &group->tally);
    fprintf(stream, " %6zu", group->runs);
    wp_print_cell(stream, or_dash(group->name), NAME_COLUMNS);
    fprintf(stream, "  %s\n", wp_say_largest_loss(&group->tally).text);
    wp_sentence line = {0};
    if (strlen(group->name) > NAME_COLUMNS - 2)
        wp_say(&line, "%s ", group->name);
    wp_say(&line, "(%s)", wp_say_group_labels(group).text);
    wp_print_paragraph(stream, "         ", line.text);
}

static void print_heading(FILE *stream, const wp_listing *listing)
{
    static const char *const names[] = {"User", "Account", "Program"};
    fprintf(stream, FIGURES, "Wasted", "Energy", "Time", "Eff.");
    if (wp_listing_is_grouped(listing)) {
        fprintf(stream, " %6s", "Runs");
        wp_print_cell(stream, names[listing->grouping], NAME_COLUMNS);
    } else {
        wp_print_cell(stream, names[WP_BY_USER], USER_COLUMNS);
        wp_print_cell(stream, names[WP_BY_PROGRAM], PROGRAM_COLUMNS);
    }
    fputs("  Largest loss\n", stream);
}

static void print_total(FILE *stream, const wp_listing *listing)
{
    const wp_run_group *total = &listing->total;
    size_t hidden = wp_listing_rows(listing) - wp_listing_rows_shown(listing);
    if (hidden)
        fprintf(stream, "and %zu more\n", hidden);
    fputc('\n', stream);
    print_figures(stream, &total->tally);
    wp_print_cell(stream,
                  wp_say_figure("in all, %zu run%s", total->runs, wp_plural(total->runs)).text,
                  USER_COLUMNS + PROGRAM_COLUMNS);
    fprintf(stream, "  %s\n", wp_say_largest_loss(&total->tally).text);
    wp_sentence line = {0};
    wp_say(&line, "(%s)", wp_say_group_labels(total).text);
    wp_print_paragraph(stream, "         ", line.text);
    fputs("\nEff. is the parallel efficiency. '>' is at least, '~' estimated, '-' not known.\n",
          stream);
}

bool wp_listing_text(FILE *stream, const wp_listing *listing)
{
    if (!listing->total.runs) {
        fputs("No runs were found.\n", stream);
        return true;
    }
    print_heading(stream, listing);
    for (size_t i = 0; i < wp_listing_rows_shown(listing); i++) {
        if (wp_listing_is_grouped(listing))
            print_group(stream, &listing->groups[listing->grouping].items[i]);
        else
            print_run(stream, &listing->list->runs.items[i]);
    }
    print_total(stream, listing);
    return true;
}
