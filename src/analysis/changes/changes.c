#include "analysis/changes/changes.h"

#include "analysis/parts/lists.h"

#include <math.h>
#include <string.h>

/* Sums of the same figures in another order differ by less. */
#define ROUNDING 1e-9

/*
 * Each sample falls in the code or not. Two more of each sort, after Agresti and Coull, keep code
 * with no sample or with all of them from passing for exact.
 */
static double variance_of(const wp_costs *costs, double seconds)
{
    double sample = costs->sample_seconds;
    if (sample <= 0)
        return 0;
    double share = fmin((seconds + 2 * sample) / (costs->seconds + 4 * sample), 1);
    return costs->seconds * sample * share * (1 - share);
}

static double seen(double figure, const wp_cost *cost)
{
    return cost ? figure : 0;
}

static double sampling_noise(const wp_changes *changes, wp_cost_kind kind, const wp_change *change)
{
    const double standard_errors = 3;
    double variance = 0;
    for (wp_side side = 0; side < WP_SIDES; side++) {
        double scale = wp_changes_scale(changes, side);
        double seconds = seen(change->in[WP_IN_SECONDS].of[side], change->sides[side]) / scale;
        variance += scale * scale * variance_of(&changes->accounts[side]->costs[kind], seconds);
    }
    return standard_errors * sqrt(variance);
}

/* What the code may have had on that side, unseen. One of the two runs may have lost its names. */
static double hidden_seconds(const wp_changes *changes, wp_cost_kind kind, const wp_change *change,
                             wp_side side)
{
    if (change->is_lower_bound[side])
        return INFINITY;
    const double *unmatched = changes->tables[kind].unmatched_seconds[side];
    double otherwise_named = change->sides[side] ? 0 : unmatched[!change->code->is_unnamed];
    return wp_changes_scale(changes, side) *
           (changes->accounts[side]->costs[kind].hidden_seconds + otherwise_named);
}

static double highest_watts(const wp_change *change)
{
    double watts = 0;
    for (wp_side side = 0; side < WP_SIDES; side++)
        if (change->in[WP_IN_SECONDS].of[side] > 0)
            watts =
                fmax(watts, change->in[WP_IN_JOULES].of[side] / change->in[WP_IN_SECONDS].of[side]);
    return watts;
}

void wp_changes_judge(const wp_changes *changes, wp_cost_kind kind, wp_change *change)
{
    double noise = sampling_noise(changes, kind, change);
    for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++) {
        wp_difference *in = &change->in[unit];
        double before = seen(in->of[WP_BEFORE], change->sides[WP_BEFORE]);
        double after = seen(in->of[WP_AFTER], change->sides[WP_AFTER]);
        bool is_alike = unit == WP_IN_SECONDS || changes->are_joules_alike;
        in->change = is_alike ? after - before : NAN;
        if (fabs(in->change) <= ROUNDING * after)
            in->change = 0;
        /* Only what the smaller side lacks could undo the change. */
        in->uncertainty =
            (noise + hidden_seconds(changes, kind, change, in->change > 0 ? WP_BEFORE : WP_AFTER)) *
            (unit == WP_IN_JOULES ? highest_watts(change) : 1);
        bool has_bound = change->is_lower_bound[WP_BEFORE] || change->is_lower_bound[WP_AFTER];
        in->is_clear = !has_bound && fabs(in->change) > in->uncertainty;
        bool is_on_both = change->sides[WP_BEFORE] && change->sides[WP_AFTER];
        if (isnan(in->change) || has_bound || !(is_on_both || in->is_clear))
            in->change = in->uncertainty = NAN;
    }
}

typedef struct {
    const wp_changes *changes;
    wp_change_table *table;
} builder;

static void add_member(wp_change *change, const wp_match_member *member, double scale)
{
    wp_side side = member->side;
    for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++) {
        double *sum = &change->in[unit].of[side];
        *sum = seen(*sum, change->sides[side]) + scale * member->cost->of[unit];
    }
    /* Of several, the costliest gives its name. */
    if (!change->sides[side] ||
        member->cost->of[WP_IN_SECONDS] > change->sides[side]->of[WP_IN_SECONDS])
        change->sides[side] = member->cost;
    change->counts[side]++;
    change->is_estimated |= member->cost->is_estimated;
    change->is_lower_bound[side] |= member->cost->is_lower_bound;
}

static bool add_match(void *context, const wp_match *match)
{
    const builder *all = context;
    wp_change change = {.in = {{{NAN, NAN}}, {{NAN, NAN}}}};
    for (wp_side side = 0; side < WP_SIDES; side++)
        for (size_t i = 0; i < match->counts[side]; i++)
            add_member(&change, &match->members[side][i], wp_changes_scale(all->changes, side));
    wp_side latest = change.sides[WP_AFTER] ? WP_AFTER : WP_BEFORE;
    if (!(change.code = change.sides[latest]))
        return true;
    if (!change.sides[!latest])
        all->table->unmatched_seconds[latest][change.code->is_unnamed] +=
            change.code->of[WP_IN_SECONDS];
    for (wp_side side = 0; side < WP_SIDES; side++)
        for (size_t i = 0; i < match->counts[side]; i++)
            if (!wp_map_put(&all->table->codes, (uintptr_t)match->members[side][i].cost,
                            (void *)change.code))
                return false;
    return WP_ADD_COPY(all->table->list, change);
}

static double larger_total(const wp_changes *changes, wp_cost_kind kind, wp_cost_unit unit)
{
    double largest = 0;
    for (wp_side side = 0; side < WP_SIDES; side++) {
        const wp_account *account = changes->accounts[side];
        bool is_elapsed = kind == WP_COSTS_OF_REGIONS && unit == WP_IN_SECONDS;
        largest = fmax(largest, wp_changes_scale(changes, side) *
                                    (is_elapsed ? account->elapsed_seconds : account->total[unit]));
    }
    return largest;
}

static double size_of(const wp_change *change)
{
    const wp_difference *time = &change->in[WP_IN_SECONDS];
    return isnan(time->change) ? fmax(time->of[WP_BEFORE], time->of[WP_AFTER]) : fabs(time->change);
}

static int largest_first(const void *a, const void *b)
{
    const wp_change *left = a, *right = b;
    int order = WP_ORDER(right->is_notable, left->is_notable);
    if (!order)
        order = WP_ORDER(size_of(right), size_of(left));
    if (!order)
        order = strcmp(left->code->label, right->code->label);
    return order ? order : strcmp(left->code->module, right->code->module);
}

static bool fill_table(wp_changes *changes, wp_cost_kind kind)
{
    const wp_costs *before = &changes->accounts[WP_BEFORE]->costs[kind];
    const wp_costs *after = &changes->accounts[WP_AFTER]->costs[kind];
    wp_change_table *table = &changes->tables[kind];
    table->is_known =
        before->is_known && after->is_known && before->is_blurred == after->is_blurred;
    if (table->is_known &&
        !wp_match_costs(before, after, kind, add_match, &(builder){changes, table}))
        return false;
    for (size_t i = 0; i < table->list.count; i++) {
        wp_change *change = &table->list.items[i];
        wp_changes_judge(changes, kind, change);
        for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++)
            change->is_notable |= change->in[unit].is_clear &&
                                  fabs(change->in[unit].change) >=
                                      WP_LEAST_CHANGE * larger_total(changes, kind, unit);
        table->notable_count += change->is_notable;
    }
    WP_SORT(table->list, largest_first);
    return true;
}

bool wp_changes_find(wp_changes *changes)
{
    for (wp_cost_kind kind = 0; kind < WP_COST_KINDS; kind++)
        if (!fill_table(changes, kind))
            return false;
    return true;
}

void wp_changes_release(wp_changes *changes)
{
    for (wp_cost_kind kind = 0; kind < WP_COST_KINDS; kind++) {
        free(changes->tables[kind].list.items);
        wp_map_clear(&changes->tables[kind].codes, NULL);
    }
}

const char *wp_change_status(const wp_change *change)
{
    const wp_difference *time = &change->in[WP_IN_SECONDS];
    if (!time->is_clear && !change->in[WP_IN_JOULES].is_clear)
        return time->uncertainty == 0 ? "same" : "unclear";
    return !change->sides[WP_BEFORE] ? "new" : !change->sides[WP_AFTER] ? "gone" : "changed";
}
