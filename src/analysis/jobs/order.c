#include "analysis/jobs/order.h"

#include "analysis/parts/lists.h"

#include <math.h>
#include <string.h>

const char *const wp_order_names[] = {"wasted", "energy", "time", "efficiency",
                                      "start",  "name",   NULL};

typedef struct {
    const char *name;
    const wp_tally *tally;
    int64_t started_unix_s;
} row;

/* The largest comes first. */
static double figure_of(const row *of, wp_row_order order)
{
    switch (order) {
    case WP_MOST_WASTED:
        return wp_known_joules(&of->tally->wasted);
    case WP_MOST_ENERGY:
        return wp_known_joules(&of->tally->total);
    case WP_LONGEST:
        return wp_tally_seconds(of->tally);
    case WP_LEAST_EFFICIENT:
        return -wp_tally_efficiency(of->tally);
    default:
        return of->started_unix_s ? (double)of->started_unix_s : NAN;
    }
}

static int compare_figures(const row *left, const row *right, wp_row_order order)
{
    double first = figure_of(left, order), second = figure_of(right, order);
    return isnan(first) || isnan(second) ? !isnan(second) - !isnan(first) : WP_ORDER(second, first);
}

/* A run that has saved nothing still comes before a damaged one. */
static bool is_only_damage(const wp_tally *tally)
{
    return tally->marks == 1 << WP_MARK_DAMAGED && !tally->has_seconds;
}

static int compare_rows(const row *left, const row *right, wp_row_order order)
{
    const wp_row_order orders[] = {order, WP_MOST_ENERGY, WP_LONGEST};
    int result = is_only_damage(left->tally) - is_only_damage(right->tally);
    for (size_t i = 0; !result && order != WP_BY_NAME && i < WP_COUNT_OF(orders); i++)
        result = compare_figures(left, right, orders[i]);
    return result ? result : strverscmp(left->name, right->name);
}

static int compare_runs(const void *a, const void *b, void *order)
{
    const wp_listed_run *left = a, *right = b;
    return compare_rows(&(row){left->directory, &left->tally, left->started_unix_s},
                        &(row){right->directory, &right->tally, right->started_unix_s},
                        *(wp_row_order *)order);
}

static int compare_groups(const void *a, const void *b, void *order)
{
    const wp_run_group *left = a, *right = b;
    return compare_rows(&(row){left->name, &left->tally, left->started_unix_s},
                        &(row){right->name, &right->tally, right->started_unix_s},
                        *(wp_row_order *)order);
}

void wp_sort_runs(wp_run_list *list, wp_row_order order)
{
    if (list->runs.count)
        qsort_r(list->runs.items, list->runs.count, sizeof *list->runs.items, compare_runs, &order);
}

void wp_sort_groups(wp_run_groups *groups, wp_row_order order)
{
    if (groups->count)
        qsort_r(groups->items, groups->count, sizeof *groups->items, compare_groups, &order);
}
