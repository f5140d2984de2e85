#include "output/compare/phrases.h"

#include "output/layout/short_names.h"

#include <math.h>

wp_sentence wp_say_briefly(const char *name)
{
    enum { COLUMNS = 80 };
    char **brief = wp_short_names(&name, 1, COLUMNS);
    wp_sentence words = wp_say_within(brief ? brief[0] : name, 250);
    wp_short_names_release(brief);
    return words;
}

wp_figure wp_say_others(const wp_change *change)
{
    size_t count = WP_MAX(change->counts[WP_BEFORE], change->counts[WP_AFTER]);
    return count > 1 ? wp_say_figure(" and %zu like it", count - 1) : (wp_figure){""};
}

wp_sentence wp_say_changed_code(const wp_change *change)
{
    wp_sentence words = wp_say_briefly(change->code->label);
    wp_say(&words, "%s", wp_say_others(change).text);
    return words;
}

wp_figure wp_say_share(double share)
{
    double percent = 100 * fabs(share);
    if (percent > 99 && percent < 100)
        return wp_say_figure("%.1f%%", fmin(percent, 99.9));
    return wp_say_figure(percent < 1e6 ? "%.*f%%" : "%.*e%%", percent < 9.95, percent);
}

wp_figure wp_say_cost(double amount, wp_cost_unit unit)
{
    return unit == WP_IN_SECONDS ? wp_say_seconds(fabs(amount)) : wp_say_amount(fabs(amount), "J");
}

wp_figure wp_say_shape(const wp_point *run)
{
    return isnan(run->size) ? wp_say_figure("%.7g x ?", run->ranks)
                            : wp_say_figure("%.7g x %.3g", run->ranks, run->size / run->ranks);
}

bool wp_change_is_named(const wp_change *change, wp_cost_unit unit, double direction)
{
    return change->is_notable && !change->code->is_stand_in && change->in[unit].is_clear &&
           direction * change->in[unit].change > 0;
}

const wp_change *wp_largest_change(const wp_change_table *table, wp_cost_unit unit,
                                   double direction, const wp_change *best)
{
    for (size_t i = 0; i < table->notable_count; i++) {
        const wp_change *change = &table->list.items[i];
        if (wp_change_is_named(change, unit, direction) &&
            (!best || fabs(change->in[unit].change) > fabs(best->in[unit].change)))
            best = change;
    }
    return best;
}

const wp_change *wp_largest_function(const wp_changes *changes, wp_cost_unit unit, double direction)
{
    const wp_change *sampled =
        wp_largest_change(&changes->tables[WP_COSTS_OF_FUNCTIONS], unit, direction, NULL);
    return sampled ? sampled
                   : wp_largest_change(&changes->tables[WP_COSTS_OF_INSTRUMENTED], unit, direction,
                                       NULL);
}

const char *wp_waited_for(const wp_changes *changes, const wp_change *site, wp_side side)
{
    const wp_account *account = changes->accounts[side];
    wp_cause_set for_work = ~wp_causes_of(WP_ALL_RUNTIMES, WP_FACTOR_TRANSFER);
    bool is_behind_it = site->sides[side] && site->sides[side]->causes & for_work &&
                        account->waited_seconds >= fabs(site->in[WP_IN_SECONDS].change) / 2;
    return is_behind_it ? account->waited_for : NULL;
}
