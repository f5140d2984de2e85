#include "output/compare/text.h"

#include "analysis/path_estimate.h"
#include "output/compare/figures.h"
#include "output/compare/phrases.h"
#include "output/compare/text_changes.h"

#include <math.h>
#include <string.h>

enum { LABEL_COLUMNS = 26, RUN_COLUMNS = 13 };

static wp_figure say_value(double value, wp_cell_unit unit, wp_rounding rounding)
{
    if (unit == WP_CELL_SECONDS)
        return wp_say_rounded_seconds(value, rounding);
    if (unit > WP_CELL_SECONDS)
        return wp_say_rounded_amount(value, unit == WP_CELL_JOULES ? "J" : "Js", rounding);
    return wp_say_figure("%.*f", unit == WP_CELL_COUNT ? 0 : unit == WP_CELL_RATIO ? 2 : 3, value);
}

static wp_figure say_cell(const wp_cell *cell)
{
    double value = cell->is_at_least ? cell->least : cell->value;
    if (!isfinite(value) || (cell->unit == WP_CELL_UNCERTAINTY && value == 0))
        return (wp_figure){"-"};
    return wp_say_figure("%s%s", cell->is_at_least ? ">= " : "",
                         say_value(value, cell->unit, wp_down_if(cell->is_at_least)).text);
}

static wp_figure say_basis(const wp_point *run)
{
    const char *basis = wp_point_basis(run);
    return wp_say_figure("%s", !basis ? "-" : run->is_partly_estimated ? "partly est." : basis);
}

static wp_figure say_path(const wp_point *run)
{
    double share = wp_followed_share(run);
    return share < 1 ? wp_say_figure("est., %s%%", wp_say_followed(share).text)
                     : wp_say_figure("%s", isnan(share) ? "-" : "all");
}

static wp_figure say_if_incomplete(const wp_point *run)
{
    return wp_say_figure("%s", run->is_complete ? "" : "incomplete");
}

/* What decides which rows all blocks have. */
typedef struct {
    wp_column largest; /* each figure of any run */
    bool has_estimated_path;
} layout;

static layout lay_out(const wp_study *study)
{
    layout all = {wp_column_of(study, study->points)};
    for (const wp_point *run = study->points; run < study->points + study->count; run++) {
        wp_column own = wp_column_of(study, run);
        all.has_estimated_path |= wp_followed_share(run) < 1;
        for (size_t row = 0; row < own.count; row++)
            all.largest.cells[row].value = fmax(all.largest.cells[row].value, own.cells[row].value);
    }
    return all;
}

/* As many runs as fit side by side. */
typedef struct {
    FILE *stream;
    const wp_point *first, *end;
} block;

static void print_words(const block *runs, const char *label, wp_figure say(const wp_point *))
{
    fprintf(runs->stream, "\n%-*s", LABEL_COLUMNS, label);
    for (const wp_point *run = runs->first; run < runs->end; run++)
        fprintf(runs->stream, " %*s", RUN_COLUMNS - 1, say(run).text);
}

static void print_heading(const block *runs, const wp_study *study)
{
    const wp_point *marked_end = runs->first;
    fprintf(runs->stream, "\n%-*s", LABEL_COLUMNS, "Run");
    for (const wp_point *run = runs->first; run < runs->end; run++) {
        fprintf(runs->stream, "%*td", RUN_COLUMNS, run - study->points + 1);
        marked_end = run->is_complete ? marked_end : run + 1;
    }
    if (marked_end > runs->first)
        print_words(&(block){runs->stream, runs->first, marked_end}, "", say_if_incomplete);
}

static void print_block(const block *runs, const wp_study *study, const layout *all)
{
    print_heading(runs, study);
    for (size_t index = 0; index < all->largest.count; index++) {
        const wp_cell *row = &all->largest.cells[index];
        if ((row->unit == WP_CELL_UNCERTAINTY && !(row->value > 0)) ||
            (row->is_of_scaling && !study->is_scaling))
            continue;
        fprintf(runs->stream, "\n%*s%-*s", 2 * row->depth, "", LABEL_COLUMNS - 2 * row->depth,
                row->label);
        for (const wp_point *run = runs->first; run < runs->end; run++) {
            wp_column own = wp_column_of(study, run);
            fprintf(runs->stream, " %*s", RUN_COLUMNS - 1, say_cell(&own.cells[index]).text);
        }
    }
    if (all->has_estimated_path)
        print_words(runs, "Critical path followed", say_path);
    print_words(runs, "Energy is", say_basis);
    fputc('\n', runs->stream);
}

static void print_figures(FILE *stream, const wp_study *study)
{
    layout all = lay_out(study);
    size_t across = (size_t)WP_MAX((wp_screen_columns() - LABEL_COLUMNS) / RUN_COLUMNS, 1);
    for (size_t first = 0; first < study->count; first += across)
        print_block(&(block){stream, study->points + first,
                             study->points + WP_MIN(first + across, study->count)},
                    study, &all);
}

/* The name stays whole, so that it can be copied. */
static void print_run(FILE *stream, const wp_point *run, size_t number)
{
    enum { INDENT = 5 };
    wp_sentence words = wp_say_within(run->name, 900);
    wp_say(&words, " (%s", wp_say_shape(run).text);
    if (run->steps > 1)
        wp_say(&words, ", %zu steps together", run->steps);
    wp_say(&words, run->is_complete ? ")" : ", incomplete)");
    int room = wp_screen_columns() - INDENT;
    bool fits = wp_text_columns(words.text) + 2 + wp_text_columns(run->command) <= room;
    if (*run->command && fits)
        wp_say(&words, ": %s", run->command);
    wp_print_paragraph(stream, wp_say_figure("%3zu  ", number).text, words.text);
    if (fits || !*run->command)
        return;
    fprintf(stream, "%*s", INDENT, "");
    wp_print_within(stream, run->command, room);
    fputc('\n', stream);
}

static void print_notes(FILE *stream, const wp_study_notes *notes)
{
    if (notes->count)
        fputc('\n', stream);
    for (size_t i = 0; i < notes->count; i++)
        wp_print_paragraph(stream, "- ", notes->items[i].text);
}

static void print_sentences(FILE *stream, const wp_sentence *first, const wp_sentence *second)
{
    char text[2 * sizeof first->text];
    snprintf(text, sizeof text, "%s%s%s", first->text, *first->text && *second->text ? " " : "",
             second->text);
    fputc('\n', stream);
    wp_print_paragraph(stream, "", text);
}

bool wp_study_print(FILE *stream, const wp_study *study)
{
    wp_print_paragraph(stream, "", wp_say_study(study).text);
    for (size_t i = 0; !study->is_scaling && i < study->pairs.count; i++) {
        wp_finding finding = wp_find_change(&study->pairs.items[i]);
        print_sentences(stream, &finding.lead, &finding.detail);
    }
    fputc('\n', stream);
    wp_print_paragraph(stream, "",
                       "The runs (ranks x threads of a rank), each compared with run 1:");
    for (size_t i = 0; i < study->count; i++)
        print_run(stream, &study->points[i], i + 1);
    print_figures(stream, study);
    wp_study_notes notes = wp_notes_on_study(study);
    print_notes(stream, &notes);
    for (size_t i = 0; i < study->pairs.count; i++) {
        if (!wp_print_changes(stream, study, &study->pairs.items[i]))
            return false;
        notes = wp_notes_on_pair(&study->pairs.items[i]);
        print_notes(stream, &notes);
    }
    if (study->is_scaling) {
        wp_finding finding = wp_find_limit(study);
        print_sentences(stream, &finding.detail, &finding.lead);
    }
    return true;
}
