#include "output/compare/study.h"

#include "analysis/parts/lists.h"

#include <math.h>
#include <string.h>

static bool has_several_sizes(const wp_study *study)
{
    /* A run whose size is open could pass for that of two others which differ. */
    const wp_point *sure = study->points;
    for (size_t i = study->count; i-- > 0;)
        if (study->points[i].is_complete && isfinite(study->points[i].size))
            sure = &study->points[i];
    for (size_t i = 0; i < study->count; i++)
        if (!wp_points_have_one_size(sure, &study->points[i]))
            return true;
    return false;
}

static double threads_of(const wp_point *run)
{
    double threads = run->is_complete ? run->threads : run->size;
    return isnan(threads) ? run->ranks : threads;
}

/* An incomplete run must not become the base. */
static int by_size(const void *a, const void *b)
{
    const wp_point *left = a, *right = b;
    int order = WP_ORDER(right->is_complete, left->is_complete);
    if (!order)
        order = WP_ORDER(threads_of(left), threads_of(right));
    return order ? order : WP_ORDER(left->given_place, right->given_place);
}

void wp_study_arrange(wp_study *study, bool keeps_order)
{
    for (size_t i = 0; i < study->count; i++)
        study->points[i].given_place = i;
    study->is_scaling = has_several_sizes(study);
    if (study->is_scaling && !keeps_order)
        wp_sort(study->points, study->count, sizeof *study->points, by_size);
}

double wp_study_work(const wp_study *study, const wp_point *run)
{
    return study->is_weak && study->is_scaling ? run->threads / study->points->threads : 1;
}

static bool has_code(const wp_point *run)
{
    return run->has_results && run->is_complete;
}

static const wp_account *account_of(wp_study *study, const wp_point *run, wp_error *error)
{
    wp_account *account = &study->accounts[run - study->points];
    if (account->names)
        return account;
    account->names = &study->names;
    return wp_account_load(account, run->name, error) ? account : NULL;
}

static bool add_pair(wp_study *study, const wp_point *after, wp_error *error)
{
    const wp_point *before = study->points;
    wp_pair *pair =
        WP_ADD_COPY(study->pairs, (wp_pair){before, after, has_code(before) && has_code(after)});
    if (!pair || !pair->has_code)
        return pair || wp_fail(error, "out of memory");
    wp_changes *changes = &pair->changes;
    changes->work = wp_study_work(study, after);
    changes->are_joules_alike = wp_points_joules_are_alike(before, after);
    if (!(changes->accounts[WP_BEFORE] = account_of(study, before, error)) ||
        !(changes->accounts[WP_AFTER] = account_of(study, after, error)))
        return false;
    if (!wp_changes_find(changes))
        return wp_fail(error, "out of memory");
    /* A region's time is elapsed, and is meant to fall as the threads grow. */
    changes->tables[WP_COSTS_OF_REGIONS].is_known &= !study->is_scaling;
    return true;
}

/*
 * The largest run, or the smallest if that is the base. Of several that are equally large, the
 * first. Only a complete run has known threads.
 */
static const wp_point *farthest_from_base(const wp_study *study)
{
    const wp_point *largest = study->points, *smallest = largest;
    for (const wp_point *run = study->points; run < study->points + study->count; run++) {
        largest = run->threads > largest->threads ? run : largest;
        smallest = run->threads < smallest->threads ? run : smallest;
    }
    return largest == study->points ? smallest : largest;
}

bool wp_study_pair(wp_study *study, wp_error *error)
{
    if (!(study->accounts = calloc(study->count, sizeof *study->accounts)))
        return wp_fail(error, "out of memory");
    if (study->is_scaling) {
        const wp_point *other = farthest_from_base(study);
        return wp_points_have_one_size(study->points, other) || add_pair(study, other, error);
    }
    bool whole = true;
    for (size_t i = 1; whole && i < study->count; i++)
        whole = add_pair(study, &study->points[i], error);
    return whole;
}

void wp_study_release(wp_study *study)
{
    for (size_t i = 0; i < study->pairs.count; i++)
        wp_changes_release(&study->pairs.items[i].changes);
    for (size_t i = 0; study->accounts && i < study->count; i++)
        wp_account_release(&study->accounts[i]);
    free(study->pairs.items);
    free(study->accounts);
    wp_names_release(&study->names);
}

bool wp_study_mixes_energy(const wp_study *study)
{
    bool seen[2] = {false};
    for (size_t i = 0; i < study->count; i++)
        seen[study->points[i].is_estimated] |= isfinite(study->points[i].joules);
    return seen[0] && seen[1];
}

const char *wp_study_program(const wp_study *study)
{
    const char *program = NULL;
    for (const wp_point *run = study->points; run < study->points + study->count; run++) {
        if (program && *run->program && strcmp(program, run->program) != 0)
            return NULL;
        program = *run->program ? run->program : program;
    }
    return program;
}
