/* Two lines for each row: its figures, and below them where it is and what limits them. */
#include "output/jobs/listing.h"

#include "output/jobs/labels.h"
#include "output/layout/screen.h"
#include "output/layout/short_names.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FIGURES "%8s %8s %8s %5s"

#define BELOW "         "

/* A group's count of runs, and the longest cause of loss, each with its blanks. */
enum { RUNS_COLUMNS = 7, LOSS_COLUMNS = 23 };
/* What the names have at 80 columns, without the two blanks before each. */
enum { USER_COLUMNS = 10, PROGRAM_COLUMNS = 11, GROUP_COLUMNS = 16 };

typedef struct {
    const char **whole;
    char **shown; /* one for each row */
    int width;
} name_column;

/* The second column is only that of the runs' programs. */
typedef struct {
    name_column names[2];
    bool is_loss_below; /* on a narrow screen */
} list_layout;

static wp_figure say_bounded(double value, bool at_least, wp_figure words)
{
    return isnan(value) ? wp_say_figure("-")
                        : wp_say_figure("%s%s", at_least ? ">" : "", words.text);
}

static wp_figure say_joules(const wp_joule_sum *sum)
{
    return say_bounded(wp_known_joules(sum), sum->at_least,
                       wp_say_rounded_amount(sum->joules, "J", wp_down_if(sum->at_least)));
}

/* A report gives hours from 10 on, and a group can have more of those than its column holds. */
static wp_figure say_time(const wp_tally *tally)
{
    const double hour = 3600, year = 365 * 24 * hour;
    wp_rounding rounding = wp_down_if(tally->seconds_at_least);
    return say_bounded(wp_tally_seconds(tally), tally->seconds_at_least,
                       tally->seconds < 99999 * hour
                           ? wp_say_rounded_seconds(tally->seconds, rounding)
                           : wp_say_figure("%.0f y", wp_round(tally->seconds / year, 0, rounding)));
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

/* Gives the width that they need. */
static int list_names(name_column *column, const wp_listing *listing, wp_grouping kind)
{
    size_t count = wp_listing_rows_shown(listing);
    int need = 0;
    column->whole = calloc(count + 1, sizeof *column->whole);
    for (size_t i = 0; column->whole && i < count; i++) {
        if (wp_listing_is_grouped(listing))
            column->whole[i] = or_dash(listing->groups[kind].items[i].name);
        else
            column->whole[i] = or_dash(kind == WP_BY_USER ? listing->list->runs.items[i].user
                                                          : listing->list->runs.items[i].program);
        need = WP_MAX(need, wp_text_columns(column->whole[i]));
    }
    return need;
}

static bool shorten(name_column *column, const wp_listing *listing, int width)
{
    column->width = width;
    column->shown =
        column->whole ? wp_short_names(column->whole, wp_listing_rows_shown(listing), width) : NULL;
    return column->shown;
}

static int widen(int usual, int need, int spare)
{
    return usual + WP_MAX(WP_MIN(need - usual, spare), 0);
}

/* Users' names take up to half of the spare room, or more if the programs' leave it. */
static bool lay_out(list_layout *layout, const wp_listing *listing, int screen)
{
    name_column *names = layout->names;
    layout->is_loss_below = screen < WP_SCREEN_COLUMNS;
    int spare = screen - WP_SCREEN_COLUMNS + (layout->is_loss_below ? LOSS_COLUMNS : 0);
    if (wp_listing_is_grouped(listing))
        return shorten(names, listing,
                       widen(GROUP_COLUMNS, list_names(names, listing, listing->grouping), spare));
    int users = list_names(&names[0], listing, WP_BY_USER);
    int programs = list_names(&names[1], listing, WP_BY_PROGRAM);
    users = widen(USER_COLUMNS, users,
                  WP_MAX(spare / 2, spare - WP_MAX(programs - PROGRAM_COLUMNS, 0)));
    programs = widen(PROGRAM_COLUMNS, programs, spare - (users - USER_COLUMNS));
    return shorten(&names[0], listing, users) && shorten(&names[1], listing, programs);
}

/* Ends a row's first line. */
static void print_last_cells(FILE *stream, const list_layout *layout, const char *name, int width,
                             const char *loss)
{
    if (layout->is_loss_below)
        fprintf(stream, "  %s\n", name);
    else
        fprintf(stream, "  %s%*s  %s\n", name, WP_MAX(width - wp_text_columns(name), 0), "", loss);
}

static void print_loss_below(FILE *stream, const list_layout *layout, const wp_tally *tally)
{
    if (layout->is_loss_below)
        fprintf(stream, BELOW "largest loss: %s\n", wp_say_largest_loss(tally).text);
}

/* A path is printed whole, so that it can be copied. */
static void print_whereabouts(FILE *stream, const wp_listed_run *run)
{
    char line[PATH_MAX + 2 * sizeof(wp_sentence)];
    wp_sentence job = wp_say_job(run);
    snprintf(line, sizeof line, "%s (%s%s%s%s)", run->directory, *job.text ? "job " : "", job.text,
             *job.text ? ", " : "", wp_say_run_labels(run).text);
    wp_print_paragraph(stream, BELOW, line);
}

static void print_run(FILE *stream, const list_layout *layout, const wp_listed_run *run, size_t row)
{
    const name_column *users = &layout->names[0], *programs = &layout->names[1];
    print_figures(stream, &run->tally);
    wp_print_cell(stream, users->shown[row], 2 + users->width);
    print_last_cells(stream, layout, programs->shown[row], programs->width,
                     wp_say_largest_loss(&run->tally).text);
    print_loss_below(stream, layout, &run->tally);
    print_whereabouts(stream, run);
}

/* A name that was shortened is given again, as a group has no path to know it by. */
static void print_group(FILE *stream, const list_layout *layout, const wp_run_group *group,
                        size_t row)
{
    const name_column *names = layout->names;
    print_figures(stream, &group->tally);
    fprintf(stream, " %6zu", group->runs);
    print_last_cells(stream, layout, names->shown[row], names->width,
                     wp_say_largest_loss(&group->tally).text);
    print_loss_below(stream, layout, &group->tally);
    wp_sentence line = {0};
    if (wp_text_columns(group->name) > names->width)
        wp_say(&line, "%s ", group->name);
    wp_say(&line, "(%s)", wp_say_group_labels(group).text);
    wp_print_paragraph(stream, BELOW, line.text);
}

static void print_heading(FILE *stream, const list_layout *layout, const wp_listing *listing)
{
    static const char *const names[] = {"User", "Account", "Program"};
    bool is_grouped = wp_listing_is_grouped(listing);
    fprintf(stream, FIGURES, "Wasted", "Energy", "Time", "Eff.");
    if (is_grouped)
        fprintf(stream, " %6s", "Runs");
    else
        wp_print_cell(stream, names[WP_BY_USER], 2 + layout->names[0].width);
    print_last_cells(stream, layout, names[is_grouped ? listing->grouping : WP_BY_PROGRAM],
                     layout->names[!is_grouped].width, "Largest loss");
}

static void print_total(FILE *stream, const list_layout *layout, const wp_listing *listing)
{
    const wp_run_group *total = &listing->total;
    size_t hidden = wp_listing_rows(listing) - wp_listing_rows_shown(listing);
    if (hidden)
        fprintf(stream, "and %zu more\n", hidden);
    fputc('\n', stream);
    print_figures(stream, &total->tally);
    int width = layout->names[0].width +
                (wp_listing_is_grouped(listing) ? RUNS_COLUMNS : 2 + layout->names[1].width);
    print_last_cells(stream, layout,
                     wp_say_figure("in all, %zu run%s", total->runs, wp_plural(total->runs)).text,
                     width, wp_say_largest_loss(&total->tally).text);
    print_loss_below(stream, layout, &total->tally);
    wp_sentence line = {0};
    wp_say(&line, "(%s)", wp_say_group_labels(total).text);
    wp_print_paragraph(stream, BELOW, line.text);
    fputc('\n', stream);
    wp_print_paragraph(
        stream, "",
        "Eff. is the parallel efficiency. '>' is at least, '~' estimated, '-' not known.");
}

static void print_list(FILE *stream, const list_layout *layout, const wp_listing *listing)
{
    print_heading(stream, layout, listing);
    for (size_t i = 0; i < wp_listing_rows_shown(listing); i++) {
        if (wp_listing_is_grouped(listing))
            print_group(stream, layout, &listing->groups[listing->grouping].items[i], i);
        else
            print_run(stream, layout, &listing->list->runs.items[i], i);
    }
    print_total(stream, layout, listing);
}

bool wp_listing_text(FILE *stream, const wp_listing *listing)
{
    if (!listing->total.runs) {
        fputs("No runs were found.\n", stream);
        return true;
    }
    list_layout layout = {0};
    bool whole = lay_out(&layout, listing, wp_fit_screen_to(stream));
    if (whole)
        print_list(stream, &layout, listing);
    for (size_t i = 0; i < WP_COUNT_OF(layout.names); i++) {
        free(layout.names[i].whole);
        wp_short_names_release(layout.names[i].shown);
    }
    return whole;
}
