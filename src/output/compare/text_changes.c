#include "output/compare/text_changes.h"

#include "output/compare/phrases.h"
#include "output/layout/short_names.h"

#include <math.h>
#include <string.h>

enum { ROWS_SHOWN = 7, FIGURE_COLUMNS = 9, JOULE_COLUMNS = 10, LEAST_NAME_COLUMNS = 22 };

static const char *const titles[WP_COST_KINDS] = {[WP_COSTS_OF_CAUSES] = "Work and losses",
                                                  [WP_COSTS_OF_FUNCTIONS] = "Sampled functions",
                                                  [WP_COSTS_OF_INSTRUMENTED] =
                                                      "Instrumented functions",
                                                  [WP_COSTS_OF_SITES] = "Waiting at sites",
                                                  [WP_COSTS_OF_REGIONS] = "Regions (elapsed time)"};

/* A narrow screen has no room for the figures of each run. */
typedef struct {
    FILE *stream;
    bool has_sides, has_noise, has_joules;
    int name_columns;
} layout;

enum { BEFORE, AFTER, CHANGE, NOISE, JOULES, CELLS };

static void print_cells(const layout *table, const char *name, const wp_figure cells[CELLS])
{
    bool is_shown[CELLS] = {table->has_sides, table->has_sides, true, table->has_noise,
                            table->has_joules};
    int room = table->name_columns - wp_text_columns(name);
    /* A long name gets a line to itself, since its function and its line both matter. */
    fprintf(table->stream, "%s%s%*s", name, room < 0 ? "\n" : "",
            room < 0 ? table->name_columns : room, "");
    for (int i = 0; i < CELLS; i++)
        if (is_shown[i])
            fprintf(table->stream, " %*s", (i == JOULES ? JOULE_COLUMNS : FIGURE_COLUMNS) - 1,
                    cells[i].text);
    fputc('\n', table->stream);
}

/* Samples cannot tell a function that is new or gone from one that was too short for them. */
static wp_figure say_side(const layout *table, const wp_change *change, wp_side side)
{
    return change->sides[side]
               ? wp_say_seconds(change->in[WP_IN_SECONDS].of[side])
               : wp_say_figure("%s", table->has_noise ? "not seen" : wp_change_status(change));
}

/* A row may be there for its other unit. */
static wp_figure say_change(const wp_change *change, wp_cost_unit unit)
{
    const wp_difference *in = &change->in[unit];
    if (!in->is_clear)
        return wp_say_figure("%s", isnan(in->change) ? "-" : in->uncertainty ? "unclear" : "none");
    return wp_say_figure("%c%s", in->change < 0 ? '-' : '+', wp_say_cost(in->change, unit).text);
}

static void print_row(const layout *table, const char *name, const wp_change *change)
{
    wp_sentence indented = {0};
    wp_say(&indented, "  %s", name);
    double noise = change->in[WP_IN_SECONDS].uncertainty;
    print_cells(table, indented.text,
                (wp_figure[]){say_side(table, change, WP_BEFORE), say_side(table, change, WP_AFTER),
                              say_change(change, WP_IN_SECONDS),
                              isfinite(noise) ? wp_say_rounded_seconds(noise, WP_ROUND_UP)
                                              : (wp_figure){"-"},
                              say_change(change, WP_IN_JOULES)});
}

static wp_sentence say_row(const layout *table, const wp_change *change)
{
    wp_sentence name = {0};
    if (!table->has_sides && !table->has_noise &&
        !(change->sides[WP_BEFORE] && change->sides[WP_AFTER]))
        wp_say(&name, "%s: ", wp_change_status(change));
    wp_say(&name, "%s%s%s", wp_say_within(change->code->label, 950).text,
           change->is_estimated ? " (estimated)" : "", wp_say_others(change).text);
    return name;
}

static bool print_rows(const layout *table, const wp_change_table *changes, size_t count)
{
    wp_sentence names[ROWS_SHOWN];
    const char *texts[ROWS_SHOWN];
    for (size_t i = 0; i < count; i++) {
        names[i] = say_row(table, &changes->list.items[i]);
        texts[i] = names[i].text;
    }
    char **brief = wp_short_names(texts, count, wp_screen_columns() - 2);
    for (size_t i = 0; brief && i < count; i++)
        print_row(table, brief[i], &changes->list.items[i]);
    bool whole = brief;
    wp_short_names_release(brief);
    return whole;
}

static layout lay_out(FILE *stream, const wp_changes *changes, wp_cost_kind kind)
{
    layout table = {stream, .has_noise = kind == WP_COSTS_OF_FUNCTIONS, changes->are_joules_alike};
    int room = wp_screen_columns() - FIGURE_COLUMNS * (1 + table.has_noise) -
               JOULE_COLUMNS * table.has_joules;
    table.has_sides = room - 2 * FIGURE_COLUMNS >= LEAST_NAME_COLUMNS;
    table.name_columns = room - 2 * FIGURE_COLUMNS * table.has_sides;
    /* On a wide screen, the eye would lose its way from a name to its figures. */
    int widest = WP_SCREEN_COLUMNS - (wp_screen_columns() - table.name_columns);
    const wp_change_table *rows = &changes->tables[kind];
    for (size_t i = 0; i < WP_MIN(rows->notable_count, ROWS_SHOWN); i++)
        widest = WP_MAX(widest, 2 + wp_text_columns(say_row(&table, &rows->list.items[i]).text));
    table.name_columns = WP_MIN(table.name_columns, widest);
    return table;
}

static bool print_table(FILE *stream, const wp_study *study, const wp_pair *pair, wp_cost_kind kind)
{
    const wp_change_table *changes = &pair->changes.tables[kind];
    if (!changes->is_known || !changes->list.count)
        return true;
    fputc('\n', stream);
    if (!changes->notable_count) {
        wp_sentence words = {0};
        wp_say(&words, "%s: no change%s.", titles[kind],
               kind == WP_COSTS_OF_FUNCTIONS ? " beyond the noise of sampling" : " of note");
        wp_print_paragraph(stream, "", words.text);
        return true;
    }
    layout table = lay_out(stream, &pair->changes, kind);
    print_cells(&table, titles[kind],
                (wp_figure[]){{"run 1"},
                              wp_say_figure("run %td", pair->after - study->points + 1),
                              {"change"},
                              {"+-"},
                              wp_say_figure(pair->after->is_estimated ? "est. J" : "joules")});
    size_t count = WP_MIN(changes->notable_count, ROWS_SHOWN);
    bool whole = print_rows(&table, changes, count);
    if (changes->notable_count > count)
        fprintf(stream, "  --json and --html have %zu more.\n", changes->notable_count - count);
    return whole;
}

static bool has_rows(const wp_pair *pair)
{
    for (wp_cost_kind kind = 0; pair->has_code && kind < WP_COST_KINDS; kind++)
        if (pair->changes.tables[kind].is_known && pair->changes.tables[kind].list.count)
            return true;
    return false;
}

bool wp_print_changes(FILE *stream, const wp_study *study, const wp_pair *pair)
{
    if (!has_rows(pair))
        return true;
    wp_sentence words = {0};
    wp_say(&words, "What changed from run 1 to run %td, in seconds",
           pair->after - study->points + 1);
    if (pair->changes.are_joules_alike)
        wp_say(&words, " and %s joules", wp_point_basis(pair->after));
    wp_say(&words, " of all threads");
    if (pair->changes.work != 1)
        wp_say(&words, ", with run 1 scaled by %.3g to the same work", pair->changes.work);
    wp_say(&words, ":");
    fputc('\n', stream);
    wp_print_paragraph(stream, "", words.text);
    bool whole = true;
    for (wp_cost_kind kind = 0; whole && kind < WP_COST_KINDS; kind++)
        whole = print_table(stream, study, pair, kind);
    return whole;
}
