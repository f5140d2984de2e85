/* What has changed from one run to another of its size, and in which code. */
#include "output/compare/phrases.h"

#include <math.h>

static bool is_change(double share)
{
    return fabs(share) >= WP_LEAST_RUN_CHANGE;
}

/* The same threads may be divided among other ranks. */
static void say_run(wp_sentence *words, const wp_pair *pair, const wp_point *run)
{
    wp_say(words, "%s", wp_say_briefly(run->name).text);
    if (pair->before->ranks != pair->after->ranks)
        wp_say(words, " (%s)", wp_say_shape(run).text);
}

static void say_time(wp_sentence *words, const wp_pair *pair, double share)
{
    say_run(words, pair, pair->after);
    if (is_change(share))
        wp_say(words, " took %s %s time than ", wp_say_share(share).text,
               share < 0 ? "less" : "more");
    else
        wp_say(words, " took about as long as ");
    say_run(words, pair, pair->before);
}

static void say_energy(wp_sentence *words, const wp_pair *pair, double share)
{
    if (is_change(share))
        wp_say(words, " and used %s %s", wp_say_share(share).text, share < 0 ? "less" : "more");
    else
        wp_say(words, " and used about as much");
    wp_say(words, " energy (%s)", wp_point_basis(pair->after));
}

static void say_code(wp_sentence *words, const wp_changes *changes, const wp_change *code,
                     wp_cost_unit unit)
{
    bool has_grown = code->in[unit].change > 0, is_site = *code->code->kind;
    const char *how = has_grown ? "more" : "less";
    const char *awaited =
        is_site ? wp_waited_for(changes, code, has_grown ? WP_AFTER : WP_BEFORE) : NULL;
    if (unit == WP_IN_JOULES)
        wp_say(words, "%s energy in ", how);
    else if (awaited)
        wp_say(words, "%s waiting for %s, in ", how, wp_say_briefly(awaited).text);
    else
        wp_say(words, is_site ? "%s waiting in " : "%s time in ", how);
    wp_say(words, "%s", wp_say_changed_code(code).text);
    if (code->sides[WP_BEFORE] && code->sides[WP_AFTER])
        return;
    /* A function may have been there, and too short for a sample. */
    if (wp_map_get(&changes->tables[WP_COSTS_OF_FUNCTIONS].codes, (uintptr_t)code->code))
        wp_say(words, has_grown ? ", which had no samples before" : ", which has no samples now");
    else
        wp_say(words, ", which is %s", wp_change_status(code));
}

static void say_part(wp_sentence *words, double part, double whole, wp_cost_unit unit)
{
    const char *verb = whole < 0 ? "fell" : "rose";
    wp_say(words, "Summed over all threads, the %s %s by %s there, and by %s in all.",
           unit == WP_IN_SECONDS ? "time" : "energy", verb, wp_say_cost(part, unit).text,
           wp_say_cost(whole, unit).text);
}

/* The run's figure has changed by `share`. */
static void name_code(wp_finding *finding, const wp_changes *changes, wp_cost_unit unit,
                      double share)
{
    double whole = wp_total_change(changes, unit), direction = copysign(1, share);
    /* It may lie outside the profiled time, or in steps that now overlap. */
    if (!(direction * whole >= WP_LEAST_CHANGE * changes->accounts[WP_BEFORE]->total[unit]))
        return;
    finding->code = wp_largest_change(&changes->tables[WP_COSTS_OF_SITES], unit, direction,
                                      wp_largest_function(changes, unit, direction));
    if (!finding->code) {
        if (changes->tables[WP_COSTS_OF_FUNCTIONS].is_known)
            wp_say(&finding->detail, "No one function or site clearly accounts for that.");
        return;
    }
    double part = finding->code->in[unit].change;
    wp_say(&finding->lead, part / whole > 0.5 ? ", mostly through " : "; the largest part is ");
    say_code(&finding->lead, changes, finding->code, unit);
    say_part(&finding->detail, part, whole, unit);
}

wp_finding wp_find_change(const wp_pair *pair)
{
    const wp_point *before = pair->before, *after = pair->after;
    wp_finding finding = {0};
    double time = after->seconds / before->seconds - 1, energy = after->joules / before->joules - 1;
    if (!isfinite(time)) {
        const wp_point *cut = before->seconds > 0 ? after : before;
        wp_say(&finding.lead, "%s %s, so it cannot be compared with %s.",
               wp_say_briefly(cut->name).text,
               cut->is_complete ? "has no profiled time" : "is incomplete",
               wp_say_briefly((cut == after ? before : after)->name).text);
        return finding;
    }
    bool has_energy = wp_points_totals_are_alike(before, after) && isfinite(energy);
    say_time(&finding.lead, pair, time);
    if (has_energy)
        say_energy(&finding.lead, pair, energy);
    const wp_point *slower = time > 0 ? after : before, *faster = time > 0 ? before : after;
    if (is_change(time) && slower->waits_for_cpu && !faster->waits_for_cpu)
        wp_say(&finding.detail,
               "No code is named for that, since the threads of %s waited for a CPU, and that "
               "slows any code.",
               wp_say_briefly(slower->name).text);
    else if (pair->has_code && is_change(time))
        name_code(&finding, &pair->changes, WP_IN_SECONDS, time);
    else if (pair->has_code && has_energy && is_change(energy))
        name_code(&finding, &pair->changes, WP_IN_JOULES, energy);
    wp_say(&finding.lead, ".");
    return finding;
}
