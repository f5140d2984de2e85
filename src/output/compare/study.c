#include "output/compare/study.h"

#include "analysis/causes.h"
#include "analysis/parts/safe_text.h"
#include "analysis/parts/words.h"
#include "analysis/path_estimate.h"
#include "base/text.h"
#include "output/json/values.h"

#include <limits.h>
#include <math.h>

typedef enum { COUNT, FACTOR, UNCERTAINTY, RATIO, SECONDS, JOULES, JOULE_SECONDS } unit;

/* As the page knows them. It puts an uncertainty beside its factor. */
static const char *const unit_keys[] = {"count",   "factor", NULL,           "ratio",
                                        "seconds", "joules", "joule_seconds"};

enum { LABEL_COLUMNS = 26, RUN_COLUMNS = 13, RUNS_ACROSS = 4 };
enum { ROW_LIMIT = 9 + 2 * (WP_FACTOR_COUNT + WP_RUNTIME_COUNT) };

typedef struct {
    char key[64], label[48];
    int depth;
    unit unit;
    double value;
} cell;

/* The figures of one run. All runs have the same rows. */
typedef struct {
    cell cells[ROW_LIMIT];
    size_t count;
    bool is_path_estimated;
} column;

static double if_known(double factor, double figure)
{
    return isfinite(factor) ? figure : NAN;
}

/* NAN for a run without factors. */
static double followed_share(const wp_point *run)
{
    double share = run->followed_percent <= 100 ? run->followed_percent / 100 : NAN;
    return if_known(fmax(run->factors.all.parallel, run->factors.mpi.parallel), share);
}

static void add(column *figures, cell added)
{
    figures->cells[figures->count++] = added;
}

static void add_factor(column *figures, const wp_point *run, const wp_factor_row *row)
{
    cell factor = {.depth = row->depth + 1 + (row->runtime != WP_ALL_RUNTIMES),
                   FACTOR,
                   run->factors.of[row->runtime][row->factor]};
    wp_copy_text(factor.key, sizeof factor.key, row->key);
    wp_copy_text(factor.label, sizeof factor.label, row->label);
    add(figures, factor);
    cell uncertainty = {"", "estimated, +-", factor.depth + 1, UNCERTAINTY,
                        if_known(factor.value, run->uncertainty.of[row->runtime][row->factor])};
    snprintf(uncertainty.key, sizeof uncertainty.key, "%s_uncertainty", row->key);
    if (wp_loss_can_be_estimated(row->causes))
        add(figures, uncertainty);
}

static column column_of(const wp_study *study, size_t index)
{
    const wp_point *base = study->points, *run = &study->points[index];
    double work = study->is_weak ? run->threads / base->threads : 1;
    double scalability = work * base->useful_seconds / run->useful_seconds;
    column all = {.is_path_estimated = followed_share(run) < 1};
    add(&all, (cell){"ranks", "Ranks", 0, COUNT, run->ranks});
    add(&all, (cell){"threads", "Threads", 0, COUNT, run->threads});
    add(&all, (cell){"seconds", "Time", 0, SECONDS, run->seconds});
    add(&all, (cell){"speedup", "Speed-up", 0, RATIO, work * base->seconds / run->seconds});
    add(&all,
        (cell){"global", "Global efficiency", 0, FACTOR, run->factors.all.parallel * scalability});
    wp_factor_rows rows = wp_list_factors(false, true);
    for (size_t i = 0; i < rows.count; i++)
        add_factor(&all, run, &rows.items[i]);
    add(&all, (cell){"computation_scalability", "Computation scalability", 1, FACTOR, scalability});
    add(&all, (cell){"whole_seconds", "Time of the whole job", 0, SECONDS, run->whole_seconds});
    add(&all, (cell){"joules", "Energy to solution", 0, JOULES, run->joules});
    add(&all, (cell){"energy_delay", "Energy-delay product", 0, JOULE_SECONDS,
                     run->joules * (run->lacks_total ? run->seconds : run->whole_seconds)});
    return all;
}

static wp_figure say(double value, unit kind)
{
    if (!isfinite(value) || (kind == UNCERTAINTY && value == 0))
        return (wp_figure){"-"};
    if (kind >= SECONDS)
        return kind == SECONDS ? wp_say_seconds(value)
                               : wp_say_amount(value, kind == JOULES ? "J" : "Js");
    return wp_say_figure("%.*f", kind == COUNT ? 0 : kind == RATIO ? 2 : 3, value);
}

static const char *basis_of(const wp_point *run)
{
    if (!run->is_complete)
        return "incomplete";
    if (!isfinite(run->joules))
        return "-";
    if (run->is_at_least)
        return run->is_estimated ? "est., >=" : "at least";
    return run->is_estimated ? "estimated" : run->is_apportioned ? "apportioned" : "measured";
}

static wp_figure say_path(const wp_point *run)
{
    double share = followed_share(run);
    return share < 1 ? wp_say_figure("est., %s%%", wp_say_followed(share).text)
                     : wp_say_figure("%s", isnan(share) ? "-" : "all");
}

/* The rows, each with its largest figure of any run. */
static column largest_of(const wp_study *study)
{
    column largest = column_of(study, 0);
    for (size_t i = 1; i < study->count; i++) {
        column run = column_of(study, i);
        largest.is_path_estimated |= run.is_path_estimated;
        for (size_t row = 0; row < run.count; row++)
            largest.cells[row].value = fmax(largest.cells[row].value, run.cells[row].value);
    }
    return largest;
}

static void print_block(FILE *stream, const wp_study *study, const column *largest, size_t first,
                        size_t end)
{
    fprintf(stream, "\n%-*s", LABEL_COLUMNS, "Run");
    for (size_t i = first; i < end; i++)
        fprintf(stream, "%*zu", RUN_COLUMNS, i + 1);
    for (size_t index = 0; index < largest->count; index++) {
        const cell *row = &largest->cells[index];
        if (row->unit == UNCERTAINTY && !(row->value > 0))
            continue;
        fprintf(stream, "\n%*s%-*s", 2 * row->depth, "", LABEL_COLUMNS - 2 * row->depth,
                row->label);
        for (size_t i = first; i < end; i++)
            fprintf(stream, "%*s", RUN_COLUMNS,
                    say(column_of(study, i).cells[index].value, row->unit).text);
    }
    if (largest->is_path_estimated) {
        fprintf(stream, "\n%-*s", LABEL_COLUMNS, "Critical path followed");
        for (size_t i = first; i < end; i++)
            fprintf(stream, " %*s", RUN_COLUMNS - 1, say_path(&study->points[i]).text);
    }
    fprintf(stream, "\n%-*s", LABEL_COLUMNS, "Energy is");
    for (size_t i = first; i < end; i++)
        fprintf(stream, " %*s", RUN_COLUMNS - 1, basis_of(&study->points[i]));
    fputc('\n', stream);
}

void wp_study_print(FILE *stream, const wp_study *study)
{
    fprintf(stream, "%s scaling, against run 1\n", study->is_weak ? "Weak" : "Strong");
    for (size_t i = 0; i < study->count; i++) {
        fprintf(stream, "%3zu  ", i + 1);
        wp_print_within(stream, study->points[i].name, PATH_MAX);
        if (study->points[i].steps > 1)
            fprintf(stream, " (%zu steps together)", study->points[i].steps);
        fputc('\n', stream);
    }
    column largest = largest_of(study);
    for (size_t first = 0; first < study->count; first += RUNS_ACROSS)
        print_block(stream, study, &largest, first, WP_MIN(first + RUNS_ACROSS, study->count));
}

bool wp_study_mixes_energy(const wp_study *study)
{
    bool seen[2] = {false};
    for (size_t i = 0; i < study->count; i++)
        seen[study->points[i].is_estimated] |= isfinite(study->points[i].joules);
    return seen[0] && seen[1];
}

json_t *wp_study_json(const wp_study *study)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < study->count; i++) {
        const wp_point *point = &study->points[i];
        char *name = wp_safe_text(point->name, WP_TEXT_VALID);
        json_t *run = json_pack("{ss sb}", "name", name, "complete", point->is_complete);
        free(name);
        column figures = column_of(study, i);
        for (const cell *row = figures.cells; row < figures.cells + figures.count; row++)
            run = put(run, row->key, real_if(isfinite(row->value), row->value));
        double share = followed_share(point);
        runs = append(
            runs, PUT_ALL(run, {"steps", total_if(true, WP_MAX(point->steps, 1))},
                          {"followed_share", real_if(isfinite(share), share)},
                          {"measured", flag_if(isfinite(point->joules), !point->is_estimated)},
                          {"apportioned", flag_if(isfinite(point->joules), point->is_apportioned)},
                          {"at_least", flag_if(isfinite(point->joules), point->is_at_least)}));
    }
    return json_pack("{si ss sb so}", "format", 1, "scaling", study->is_weak ? "weak" : "strong",
                     "mixes_energy", wp_study_mixes_energy(study), "runs", runs);
}

json_t *wp_study_page_data(const wp_study *study)
{
    json_t *rows = json_array(), *leaves = json_array();
    column figures = column_of(study, 0);
    for (const cell *row = figures.cells; row < figures.cells + figures.count; row++)
        if (row->unit != UNCERTAINTY)
            rows = append(rows, json_pack("{ss ss si ss}", "key", row->key, "label", row->label,
                                          "depth", row->depth, "unit", unit_keys[row->unit]));
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        if (wp_factor_is_leaf(factor))
            leaves = append(leaves, json_string(wp_factor_table[factor].key));
    return put(put(wp_study_json(study), "rows", rows), "leaves", leaves);
}
