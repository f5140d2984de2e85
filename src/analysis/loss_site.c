#include "analysis/loss_site.h"

#include "analysis/causes.h"
#include "base/clock.h"

#include <string.h>

/* A smaller part of a loss may be noise, and to name its site would mislead. */
#define LEAST_SHARE 0.05

/*
 * One runtime's losses, as the waits of those who wait for each other in it: of ranks in MPI, and
 * of the threads of each rank in OpenMP. What the busiest of them waits for work, all lose.
 */
typedef struct {
    double waiters; /* for each of the busiest */
    double of[WP_FACTOR_COUNT];
    /* Of the serialisation: what the busiest waited at no site, as when it was the first to end, */
    double uncaused;
    /* and what the others waited at other sites than the busiest did. */
    double within_excess;
} runtime_losses;

static runtime_losses losses_in(const wp_summary *summary, wp_runtime runtime)
{
    const wp_run_rungs *run = &summary->rungs;
    double ranks = (double)summary->ranks.count, threads = (double)summary->threads.count;
    bool is_mpi = runtime == WP_RUNTIME_MPI;
    runtime_losses losses = {is_mpi ? ranks : threads / ranks};
    double *balance = &losses.of[WP_FACTOR_LOAD_BALANCE];
    double *turns = &losses.of[WP_FACTOR_SERIALISATION];
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        double chain = wp_seconds((double)rank->record.rank_chain_ns);
        double most = wp_seconds((double)rank->most_useful_ns), size = (double)rank->thread_count;
        *balance += is_mpi ? wp_seconds((double)run->rank_chain_ns) - chain
                           : size * most - rank->useful_seconds;
        *turns += is_mpi ? wp_seconds((double)(run->critical_path_ns - run->rank_chain_ns))
                         : size * (chain - most);
    }
    losses.of[WP_FACTOR_TRANSFER] =
        wp_ladder_losses(&summary->thread_seconds, wp_causes_of(runtime, WP_FACTOR_TRANSFER)) *
        (is_mpi ? ranks / threads : 1);
    return losses;
}

/* What all lose because the busiest has waited there. */
static double caused_by(const wp_site_summary *site, const runtime_losses *losses)
{
    return losses->waiters * site->busiest_seconds;
}

/* The waiting for work beyond the busiest's. */
static double excess_of(const wp_site_summary *site, const runtime_losses *losses)
{
    return WP_MAX(site->for_work_seconds - caused_by(site, losses), 0);
}

static void place_serialisation(runtime_losses *losses, const wp_sites *sites, wp_runtime runtime)
{
    losses->uncaused = losses->within_excess = losses->of[WP_FACTOR_SERIALISATION];
    for (size_t i = 0; i < sites->list.count; i++) {
        const wp_site_summary *site = &sites->list.items[i];
        if (wp_site_runtime(site) != runtime)
            continue;
        losses->uncaused -= caused_by(site, losses);
        losses->within_excess -= site->for_work_seconds - excess_of(site, losses);
    }
}

/* Any site's excess may hold either loss. So these are the least parts that it has. */
static double part_in(wp_factor factor, const wp_site_summary *site, const runtime_losses *losses)
{
    double excess = excess_of(site, losses);
    if (factor == WP_FACTOR_LOAD_BALANCE)
        return excess - WP_MAX(losses->within_excess, 0);
    if (factor != WP_FACTOR_SERIALISATION)
        return site->runtime_seconds;
    double beyond_balance = excess - losses->of[WP_FACTOR_LOAD_BALANCE];
    return caused_by(site, losses) + WP_MAX(WP_MIN(beyond_balance, losses->uncaused), 0);
}

static bool stands_at(const wp_thread_stand *thread, const wp_site_summary *site)
{
    const wp_place_record *own = &thread->place->record, *other = &site->place->record;
    return strcmp(thread->record.kind, site->kind) == 0 &&
           (own == other ||
            (own->line && own->line == other->line && strcmp(own->file, other->file) == 0));
}

/* A wait is divided only as it ends, so one in progress may hold any loss of its runtime. */
static double in_progress_elsewhere(const wp_stands *stands, const wp_site_summary *site)
{
    double seconds = 0;
    for (size_t i = 0; i < stands->threads.count; i++) {
        const wp_thread_stand *thread = &stands->threads.items[i];
        int64_t state = thread->record.state;
        bool is_of_runtime = wp_site_runtime(site) == WP_RUNTIME_MPI
                                 ? state == WP_STANDS_IN_MPI
                                 : state == WP_STANDS_IN_OPENMP || state == WP_STANDS_IDLE;
        if (is_of_runtime && !stands_at(thread, site))
            seconds += wp_seconds((double)thread->record.age_ns);
    }
    return seconds;
}

const wp_site_summary *wp_loss_site(const wp_summary *summary, wp_cause cause)
{
    const struct wp_cause_info *info = &wp_cause_table[cause];
    if (!wp_causes_are_known(summary, wp_cause_bit(cause)) ||
        wp_ladder_loss(&summary->thread_seconds, cause) <
            WP_LEAST_LOSS * wp_ladder_total(&summary->thread_seconds))
        return NULL;
    runtime_losses losses = losses_in(summary, info->runtime);
    const wp_site_summary *sites = summary->sites.list.items, *named = NULL;
    place_serialisation(&losses, &summary->sites, info->runtime);
    double most = LEAST_SHARE * WP_MAX(losses.of[info->factor], 0);
    for (size_t i = 0; i < summary->sites.list.count; i++) {
        const wp_site_summary *site = &sites[i];
        if (wp_site_runtime(site) != info->runtime || site->is_undivided || wp_site_is_rest(site))
            continue;
        double part = part_in(info->factor, site, &losses);
        if (part > most) {
            most = part;
            named = site;
        }
    }
    return named && in_progress_elsewhere(&summary->stands, named) < most ? named : NULL;
}
