#include "output/compare/json.h"

#include "analysis/parts/safe_text.h"
#include "output/compare/figures.h"
#include "output/compare/findings.h"
#include "output/json/values.h"

#include <stdlib.h>

const char *const wp_change_table_keys[WP_COST_KINDS] = {[WP_COSTS_OF_CAUSES] = "causes",
                                                         [WP_COSTS_OF_FUNCTIONS] = "functions",
                                                         [WP_COSTS_OF_INSTRUMENTED] =
                                                             "instrumented_functions",
                                                         [WP_COSTS_OF_SITES] = "sites",
                                                         [WP_COSTS_OF_REGIONS] = "regions"};

/* A run's name may be any bytes. */
static json_t *any_text(const char *text)
{
    if (!text || !*text)
        return json_null();
    char *valid = wp_safe_text(text, WP_TEXT_VALID);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

static json_t *finite_or_null(double value)
{
    return real_if(isfinite(value), value);
}

static json_t *notes_json(const wp_study_notes *notes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < notes->count; i++)
        list = append(list, any_text(notes->items[i].text));
    return list;
}

json_t *wp_run_json(const wp_study *study, const wp_point *run)
{
    json_t *object =
        OBJECT({"name", any_text(run->name)}, {"complete", json_boolean(run->is_complete)});
    wp_column figures = wp_column_of(study, run);
    for (const wp_cell *row = figures.cells; row < figures.cells + figures.count; row++)
        object = put(object, row->key, finite_or_null(row->value));
    bool has_joules = isfinite(run->joules);
    return PUT_ALL(object, {"steps", total_if(true, WP_MAX(run->steps, 1))},
                   {"followed_share", finite_or_null(wp_followed_share(run))},
                   {"measured", flag_if(has_joules, !run->is_estimated)},
                   {"apportioned", flag_if(has_joules, run->is_apportioned)},
                   {"at_least", flag_if(has_joules, run->is_at_least)},
                   {"energy_basis", any_text(wp_point_basis(run))},
                   {"program", any_text(run->program)}, {"command", any_text(run->command)},
                   {"size", finite_or_null(run->size)},
                   {"ideal_seconds", finite_or_null(wp_ideal_seconds(study, run))},
                   {"least_seconds", finite_or_null(run->least_seconds)},
                   {"least_joules", finite_or_null(run->least_joules)});
}

static json_t *difference_json(const wp_difference *in)
{
    return OBJECT(
        {"before", finite_or_null(in->of[WP_BEFORE])}, {"after", finite_or_null(in->of[WP_AFTER])},
        {"change", finite_or_null(in->change)}, {"uncertainty", finite_or_null(in->uncertainty)},
        {"clear", json_boolean(in->is_clear)});
}

static json_t *side_json(const wp_change *change, wp_side side)
{
    const wp_cost *cost = change->sides[side];
    if (!cost)
        return json_null();
    return OBJECT({"module", any_text(cost->module)}, {"file", any_text(cost->file)},
                  {"line", total_if(cost->line, cost->line)},
                  {"count", total_if(true, change->counts[side])},
                  {"at_least", json_boolean(change->is_lower_bound[side])});
}

json_t *wp_change_json(const wp_change *change)
{
    return OBJECT({"label", any_text(change->code->label)}, {"name", any_text(change->code->name)},
                  {"kind", any_text(change->code->kind)},
                  {"status", json_string(wp_change_status(change))},
                  {"notable", json_boolean(change->is_notable)},
                  {"estimated", json_boolean(change->is_estimated)},
                  {"seconds", difference_json(&change->in[WP_IN_SECONDS])},
                  {"joules", difference_json(&change->in[WP_IN_JOULES])},
                  {"before", side_json(change, WP_BEFORE)}, {"after", side_json(change, WP_AFTER)});
}

static json_t *finding_json(const wp_finding *finding)
{
    return OBJECT({"summary", any_text(finding->lead.text)},
                  {"detail", any_text(finding->detail.text)},
                  {"code", any_text(finding->code ? finding->code->code->label : NULL)});
}

json_t *wp_pair_head_json(const wp_study *study, const wp_pair *pair)
{
    const wp_point *before = pair->before, *after = pair->after;
    wp_finding finding = study->is_scaling ? wp_find_limit(study) : wp_find_change(pair);
    wp_study_notes notes = wp_notes_on_pair(pair);
    double joules =
        wp_points_totals_are_alike(before, after) ? after->joules - before->joules : NAN;
    return PUT_ALL(finding_json(&finding), {"run", json_integer(after - study->points)},
                   {"seconds", finite_or_null(after->seconds - before->seconds)},
                   {"joules", finite_or_null(joules)},
                   {"work", finite_or_null(wp_study_work(study, after))},
                   {"notes", notes_json(&notes)});
}

static json_t *limit_json(const wp_study *study)
{
    if (!study->is_scaling)
        return json_null();
    wp_finding finding = wp_find_limit(study);
    return put(finding_json(&finding), "cause", any_text(finding.limit));
}

json_t *wp_study_head_json(const wp_study *study)
{
    wp_study_notes notes = wp_notes_on_study(study);
    return OBJECT({"format", json_integer(1)},
                  {"scaling", json_string(study->is_weak ? "weak" : "strong")},
                  {"mixes_energy", json_boolean(wp_study_mixes_energy(study))},
                  {"comparison", json_string(study->is_scaling ? "scaling" : "before_and_after")},
                  {"title", any_text(wp_say_study(study).text)},
                  {"program", any_text(wp_study_program(study))}, {"limit", limit_json(study)},
                  {"notes", notes_json(&notes)});
}

static json_t *table_json(const wp_change_table *table)
{
    if (!table->is_known)
        return json_null();
    json_t *rows = json_array();
    for (size_t i = 0; i < table->list.count; i++)
        rows = append(rows, wp_change_json(&table->list.items[i]));
    return rows;
}

json_t *wp_study_json(const wp_study *study)
{
    json_t *runs = json_array(), *pairs = json_array();
    for (size_t i = 0; i < study->count; i++)
        runs = append(runs, wp_run_json(study, &study->points[i]));
    for (size_t i = 0; i < study->pairs.count; i++) {
        const wp_pair *pair = &study->pairs.items[i];
        json_t *object = wp_pair_head_json(study, pair);
        for (wp_cost_kind kind = 0; kind < WP_COST_KINDS; kind++)
            object =
                put(object, wp_change_table_keys[kind], table_json(&pair->changes.tables[kind]));
        pairs = append(pairs, object);
    }
    return PUT_ALL(wp_study_head_json(study), {"runs", runs}, {"changes", pairs});
}
