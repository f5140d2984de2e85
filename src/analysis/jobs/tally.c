#include "analysis/jobs/tally.h"

#include "analysis/causes.h"
#include "analysis/path_estimate.h"

#include <math.h>

const struct wp_mark_info wp_mark_table[WP_MARK_COUNT] = {
    [WP_MARK_PARTIAL] = {"partial", "partial"},
    [WP_MARK_NO_FACTORS] = {"without_factors", "without factors"},
    [WP_MARK_NO_ENERGY] = {"without_energy", "without energy"},
    [WP_MARK_MPI_ALONE] = {"mpi_alone", "for MPI alone"},
    [WP_MARK_DAMAGED] = {"damaged", "damaged"},
};

static const wp_joule_sum unknown = {.at_least = true};

static unsigned bases_of(bool any_estimated, bool all_estimated, bool is_apportioned)
{
    unsigned sensed = is_apportioned ? WP_JOULES_APPORTIONED : WP_JOULES_MEASURED;
    return (any_estimated ? WP_JOULES_ESTIMATED : 0) |
           (any_estimated && all_estimated ? 0 : sensed);
}

static wp_joule_sum wasted_by(const wp_summary *job)
{
    if (!job->has_energy_factors)
        return unknown;
    return (wp_joule_sum){wp_ladder_total(&job->joules) - wp_ladder_useful(&job->joules),
                          bases_of(job->estimated_nodes, job->estimated_nodes == job->nodes.count,
                                   job->whole.is_apportioned),
                          job->energy_at_least || !job->complete};
}

static bool has_rival_losses(const wp_summary *job)
{
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        if (wp_could_be_larger(job, cause))
            return true;
    return false;
}

static int loss_of(const wp_summary *job, wp_cause cause)
{
    return cause == wp_largest_loss(job) && wp_stands_still(job) ? WP_LOSS_STANDSTILL : (int)cause;
}

static void set_losses(wp_tally *tally, const wp_summary *job)
{
    tally->thread_seconds = wp_ladder_total(&job->thread_seconds);
    tally->useful_seconds = wp_ladder_useful(&job->thread_seconds);
    /* The ladder has that waiting under other names, so where it leads, none of them is blamed. */
    if (job->cpu_wait.is_largest_loss) {
        tally->lost_seconds[WP_LOSS_CPU_WAIT] = job->cpu_wait.seconds;
        return;
    }
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
        if (wp_causes_are_known(job, wp_cause_bit(cause)))
            tally->lost_seconds[loss_of(job, cause)] = wp_ladder_loss(&job->thread_seconds, cause);
        if (wp_loss_is_estimated(job, wp_cause_bit(cause)))
            tally->estimated_losses |= 1U << loss_of(job, cause);
    }
    if (has_rival_losses(job))
        tally->estimated_losses |= 1U << loss_of(job, wp_largest_loss(job));
}

wp_tally wp_tally_of_job(const wp_summary *job)
{
    wp_tally tally = {.wasted = wasted_by(job),
                      .marks = !job->complete << WP_MARK_PARTIAL |
                               !job->has_factors << WP_MARK_NO_FACTORS |
                               !job->has_energy << WP_MARK_NO_ENERGY |
                               (job->has_factors && job->openmp_unobserved) << WP_MARK_MPI_ALONE};
    wp_tally_set_whole(&tally, &job->whole);
    if (job->has_factors)
        set_losses(&tally, job);
    return tally;
}

wp_tally wp_tally_of_damage(void)
{
    return (wp_tally){unknown, unknown, .seconds_at_least = true, .marks = 1 << WP_MARK_DAMAGED};
}

/* Older results have only the time that was profiled, which is a part of the whole. */
void wp_tally_set_whole(wp_tally *tally, const wp_whole *whole)
{
    const wp_total_joules *joules = &whole->joules;
    unsigned bases = bases_of(joules->estimated > 0, joules->estimated >= joules->all * (1 - 1e-9),
                              whole->is_apportioned);
    tally->total = whole->has_energy
                       ? (wp_joule_sum){joules->all, bases, whole->at_least || !whole->is_known}
                       : unknown;
    tally->seconds = whole->seconds;
    tally->has_seconds = whole->is_known || whole->seconds > 0;
    tally->seconds_at_least = !whole->is_known || wp_tally_has(tally, WP_MARK_PARTIAL);
}

static void add_joules(wp_joule_sum *sum, const wp_joule_sum *more)
{
    sum->joules += more->joules;
    sum->bases |= more->bases;
    sum->at_least |= more->at_least;
}

void wp_tally_add(wp_tally *sum, const wp_tally *more)
{
    add_joules(&sum->total, &more->total);
    add_joules(&sum->wasted, &more->wasted);
    sum->seconds += more->seconds;
    sum->has_seconds |= more->has_seconds;
    sum->seconds_at_least |= more->seconds_at_least;
    sum->marks |= more->marks;
    sum->thread_seconds += more->thread_seconds;
    sum->useful_seconds += more->useful_seconds;
    for (int loss = 0; loss < WP_LOSS_COUNT; loss++)
        sum->lost_seconds[loss] += more->lost_seconds[loss];
    sum->estimated_losses |= more->estimated_losses;
}

double wp_known_joules(const wp_joule_sum *sum)
{
    return sum->bases ? sum->joules : NAN;
}

double wp_tally_seconds(const wp_tally *tally)
{
    return tally->has_seconds ? tally->seconds : NAN;
}

double wp_tally_efficiency(const wp_tally *tally)
{
    return tally->thread_seconds > 0 ? tally->useful_seconds / tally->thread_seconds : NAN;
}

const char *wp_joules_basis(const wp_joule_sum *sum)
{
    if (sum->bases & WP_JOULES_ESTIMATED)
        return sum->bases == WP_JOULES_ESTIMATED ? "estimated" : "partly estimated";
    if (sum->bases & WP_JOULES_APPORTIONED)
        return "apportioned";
    return sum->bases ? "measured" : NULL;
}

static wp_main_loss words_for(int loss)
{
    if (loss == WP_LOSS_CPU_WAIT)
        return (wp_main_loss){"cpu_wait", "waiting for a CPU"};
    if (loss == WP_LOSS_STANDSTILL)
        return (wp_main_loss){"standstill", "a standstill"};
    return (wp_main_loss){wp_cause_table[loss].key, wp_cause_table[loss].name};
}

wp_main_loss wp_tally_largest_loss(const wp_tally *tally)
{
    int largest = 0;
    for (int loss = 1; loss < WP_LOSS_COUNT; loss++)
        if (tally->lost_seconds[loss] > tally->lost_seconds[largest])
            largest = loss;
    if (tally->lost_seconds[largest] <= 0)
        return (wp_main_loss){.share = NAN};
    wp_main_loss loss = words_for(largest);
    loss.share = WP_MIN(tally->lost_seconds[largest] / tally->thread_seconds, 1);
    loss.is_estimated = tally->estimated_losses >> largest & 1;
    return loss;
}
