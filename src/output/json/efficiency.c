#include "output/json/efficiency.h"

#include "analysis/causes.h"
#include "analysis/loss_site.h"
#include "analysis/path_estimate.h"
#include "output/json/values.h"

static json_t *factors(const wp_summary *summary, bool known, const wp_factor_tree *tree,
                       wp_runtime runtime)
{
    known &= wp_causes_are_known(summary, wp_causes_of(runtime, WP_FACTOR_PARALLEL));
    json_t *object = json_object();
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        object =
            put(object, wp_factor_table[factor].key, real_if(known, tree->of[runtime][factor]));
    return object;
}

static json_t *factor_tree(const wp_summary *summary, bool known, wp_factor_tree tree)
{
    json_t *object = factors(summary, known, &tree, WP_ALL_RUNTIMES);
    for (wp_runtime runtime = WP_ALL_RUNTIMES + 1; runtime < WP_RUNTIME_COUNT; runtime++)
        object =
            put(object, wp_runtime_table[runtime].key, factors(summary, known, &tree, runtime));
    return object;
}

/* Of the region, or of the run if that is NULL. WP_BOUND_COUNT stands for the estimate itself. */
static json_t *efficiency_at(const wp_summary *summary, const wp_region_summary *region,
                             wp_bound bound)
{
    bool known = summary->has_factors, has_energy = summary->has_energy_factors;
    const wp_bounds *bounds = region ? &region->bounds : &summary->path.bounds;
    wp_factor_tree time =
        wp_ladder_factors(region ? &region->thread_seconds : &summary->thread_seconds);
    wp_factor_tree energy = wp_ladder_factors(region ? &region->ladder_joules : &summary->joules);
    if (region) {
        known = wp_region_has_factors(summary, region);
        has_energy = known && wp_region_has_energy(summary, region) && region->joules > 0;
    }
    if (bound != WP_BOUND_COUNT) {
        time = wp_factors_at(&bounds->seconds, bound);
        energy = wp_factors_at(&bounds->joules, bound);
    }
    return OBJECT({"time", factor_tree(summary, known, time)},
                  {"energy", factor_tree(summary, has_energy, energy)});
}

json_t *wp_json_efficiency(const wp_summary *summary)
{
    return efficiency_at(summary, NULL, WP_BOUND_COUNT);
}

static json_t *loss(const wp_summary *summary, bool known, double seconds, double joules)
{
    return OBJECT({"seconds", real_if(known, seconds)},
                  {"joules", real_if(known && summary->has_energy_factors, joules)});
}

json_t *wp_json_losses(const wp_summary *summary)
{
    json_t *object = json_object();
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        object = put(object, wp_cause_table[cause].key,
                     loss(summary, wp_causes_are_known(summary, wp_cause_bit(cause)),
                          wp_ladder_loss(&summary->thread_seconds, cause),
                          wp_ladder_loss(&summary->joules, cause)));
    return object;
}

json_t *wp_json_loss_sites(const wp_summary *summary)
{
    json_t *object = json_object();
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
        const wp_site_summary *site = wp_loss_site(summary, cause);
        object = put(object, wp_cause_table[cause].key,
                     site ? json_integer(site - summary->sites.list.items) : json_null());
    }
    return object;
}

json_t *wp_json_largest_loss(const wp_summary *summary)
{
    wp_cause cause = wp_cause_to_blame(summary);
    return cause == WP_CAUSE_COUNT ? json_null() : json_string(wp_cause_table[cause].key);
}

/* Where OpenMP was not observed, only the factors of MPI are reported. */
static json_t *uncertainty(const wp_summary *summary, bool known, wp_factor_tree tree)
{
    const double *of = tree.of[summary->openmp_unobserved ? WP_RUNTIME_MPI : WP_ALL_RUNTIMES];
    json_t *object = json_object();
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        if (wp_loss_can_be_estimated(wp_causes_of(WP_ALL_RUNTIMES, factor)))
            object = put(object, wp_factor_table[factor].key, real_if(known, of[factor]));
    return object;
}

json_t *wp_json_factor_uncertainty(const wp_summary *summary)
{
    return OBJECT(
        {"time", uncertainty(summary, summary->has_factors, wp_uncertainties_in_time(summary))},
        {"energy",
         uncertainty(summary, summary->has_energy_factors, wp_uncertainties_in_energy(summary))});
}

static json_t *put_loss_at(json_t *object, const char *key, const wp_summary *summary,
                           wp_cause_set causes, wp_bound bound)
{
    const wp_bounds *bounds = &summary->path.bounds;
    if (!wp_causes_are_known(summary, causes) || !wp_loss_is_estimated(summary, causes))
        return object;
    return put(object, key,
               loss(summary, true, wp_loss_at(&bounds->seconds, causes, bound),
                    wp_loss_at(&bounds->joules, causes, bound)));
}

static json_t *estimated_losses_at(const wp_summary *summary, wp_bound bound)
{
    json_t *object = json_object();
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        object =
            put_loss_at(object, wp_cause_table[cause].key, summary, wp_cause_bit(cause), bound);
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        object = put_loss_at(object, wp_factor_table[factor].key, summary,
                             wp_causes_of(WP_ALL_RUNTIMES, factor), bound);
    return object;
}

static json_t *run_at(const wp_summary *summary, wp_bound bound)
{
    int64_t path_ns = summary->path.bounds.rungs.critical_path_ns[bound];
    return OBJECT({"critical_path_seconds", seconds_if(true, path_ns)},
                  {"efficiency", efficiency_at(summary, NULL, bound)},
                  {"losses", estimated_losses_at(summary, bound)});
}

json_t *wp_json_bounds(const wp_summary *summary)
{
    if (!summary->has_factors || !summary->path.is_estimated)
        return json_null();
    json_t *rivals = json_array();
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        if (wp_could_be_larger(summary, cause))
            rivals = append(rivals, json_string(wp_cause_table[cause].key));
    return OBJECT({"least", run_at(summary, WP_LEAST)}, {"most", run_at(summary, WP_MOST)},
                  {"could_be_larger", rivals});
}

json_t *wp_json_put_region_factors(json_t *object, const wp_summary *summary,
                                   const wp_region_summary *region)
{
    json_t *bounds = json_null();
    if (wp_region_has_factors(summary, region) && summary->path.is_estimated)
        bounds = OBJECT({"least", OBJECT({"efficiency", efficiency_at(summary, region, WP_LEAST)})},
                        {"most", OBJECT({"efficiency", efficiency_at(summary, region, WP_MOST)})});
    return PUT_ALL(object, {"efficiency", efficiency_at(summary, region, WP_BOUND_COUNT)},
                   {"bounds", bounds});
}
