#include "model/wait_sample.h"

#include <math.h>

enum { PLACES = 1 << WP_WAIT_PLACE_BITS, WINDOWS_IN_A_ROW = 4, NO_GROUP = -1 };

/* A window's edges, and the cost of following it, bias the share of waiting that is gained. */
#define SYSTEMATIC_SHARE 0.02
/* Most programs keep their ranks in step, and then none of an early gain is false. */
#define EARLY_SHARE 0.5

static void add_sums(wp_wait_sums *sums, const wp_wait_sums *more, double weight)
{
    sums->count += weight * more->count;
    sums->time_ns += weight * more->time_ns;
    sums->early_gain_ns += weight * more->early_gain_ns;
    sums->gain.useful_ns += weight * more->gain.useful_ns;
    sums->gain.outside_openmp_ns += weight * more->gain.outside_openmp_ns;
}

static wp_chain_gain scaled(wp_chain_gain gain, double factor)
{
    return (wp_chain_gain){gain.useful_ns * factor, gain.outside_openmp_ns * factor};
}

static double amount_of(int stratum, double count, double time_ns)
{
    return wp_stratum_is_short(stratum) ? count : time_ns;
}

static wp_chain_gain rate_of(int stratum, const wp_wait_sums *sums)
{
    return scaled(sums->gain, 1 / amount_of(stratum, sums->count, sums->time_ns));
}

void wp_wait_sample_add(wp_wait_sample *sample, int stratum, int64_t time_ns, wp_chain_gain gain,
                        bool is_early)
{
    const wp_wait_sums one = {1, (double)WP_MAX(time_ns, 1), gain,
                              is_early ? fmax(gain.useful_ns, 0) : 0};
    if (sample->window[stratum].count == 0)
        sample->touched[sample->touched_count++] = (uint8_t)stratum;
    add_sums(&sample->window[stratum], &one, 1);
    add_sums(&sample->all[stratum], &one, 1);
    sample->unsampled[stratum].rate = rate_of(stratum, &sample->all[stratum]);
    sample->unsampled[stratum].has_rate = true;
}

void wp_wait_sample_end_window(wp_wait_sample *sample, double weight)
{
    if (!sample->touched_count)
        return;
    /* Windows that follow each other may be alike, which shows only if they share a group. */
    int64_t number = sample->window_count++;
    int64_t group =
        number < WP_WINDOW_GROUPS ? number : number / WINDOWS_IN_A_ROW % WP_WINDOW_GROUPS;
    while (sample->touched_count) {
        int stratum = sample->touched[--sample->touched_count];
        add_sums(&sample->groups[stratum][group], &sample->window[stratum], weight);
        sample->window[stratum] = (wp_wait_sums){0};
    }
}

typedef struct {
    wp_wait_sums strata[WP_STRATA], classes[WP_WAIT_CLASSES];
} pooled;

static void pool(pooled *sums, const wp_wait_sample *sample, int left_out)
{
    *sums = (pooled){0};
    for (int stratum = 0; stratum < WP_STRATA; stratum++) {
        for (int group = 0; group < WP_WINDOW_GROUPS; group++)
            if (group != left_out)
                add_sums(&sums->strata[stratum], &sample->groups[stratum][group], 1);
        add_sums(&sums->classes[stratum / PLACES], &sums->strata[stratum], 1);
    }
}

/* For a stratum without samples: the share that the most similar waits have gained. */
static wp_chain_gain borrowed_share(const pooled *sums, int stratum)
{
    for (int distance = 0; distance < WP_WAIT_CLASSES; distance++) {
        for (int sign = 1; sign >= -1; sign -= 2) {
            int class = stratum / PLACES + sign * distance;
            if (class < 0 || class >= WP_WAIT_CLASSES || sums->classes[class].count == 0)
                continue;
            wp_chain_gain share =
                scaled(sums->classes[class].gain, 1 / sums->classes[class].time_ns);
            return (wp_chain_gain){fmin(fmax(share.useful_ns, 0), 1),
                                   fmin(fmax(share.outside_openmp_ns, 0), 1)};
        }
    }
    return (wp_chain_gain){0.5, 0};
}

static wp_chain_gain predict_stratum(const wp_wait_sample *sample, const pooled *sums, int stratum)
{
    const struct wp_unsampled_waits *waits = &sample->unsampled[stratum];
    if (sums->strata[stratum].count == 0)
        return scaled(borrowed_share(sums, stratum), (double)waits->time_ns);
    return scaled(rate_of(stratum, &sums->strata[stratum]),
                  amount_of(stratum, (double)waits->count, (double)waits->time_ns));
}

static wp_chain_gain predict(const wp_wait_sample *sample, const pooled *sums)
{
    wp_chain_gain total = {0};
    for (int stratum = 0; stratum < WP_STRATA; stratum++) {
        wp_chain_gain gain = predict_stratum(sample, sums, stratum);
        total.useful_ns += gain.useful_ns;
        total.outside_openmp_ns += gain.outside_openmp_ns;
    }
    return total;
}

/* By the jackknife: how far the estimate moves when each group is left out in turn. */
static double sampling_error_ns(const wp_wait_sample *sample, double estimate_ns)
{
    int groups = (int)WP_MIN(sample->window_count, WP_WINDOW_GROUPS);
    if (groups < 2)
        return 0;
    double squares = 0;
    for (int group = 0; group < groups; group++) {
        pooled sums;
        pool(&sums, sample, group);
        squares += pow(predict(sample, &sums).useful_ns - estimate_ns, 2);
    }
    /* Near enough to Student's t, from three groups on. */
    return (1.96 + 4.0 / (groups - 1)) * sqrt(squares * (groups - 1) / groups);
}

static int groups_with_samples(const wp_wait_sample *sample, int stratum)
{
    int count = 0;
    for (int group = 0; group < WP_WINDOW_GROUPS; group++)
        count += sample->groups[stratum][group].count > 0;
    return count;
}

wp_gain_estimate wp_wait_sample_estimate(const wp_wait_sample *sample)
{
    pooled sums;
    pool(&sums, sample, NO_GROUP);
    wp_chain_gain gain = predict(sample, &sums);
    double squares = pow(sampling_error_ns(sample, gain.useful_ns), 2);
    double skipped_ns = 0, early_ns = 0, unknown_ns = 0;
    for (int stratum = 0; stratum < WP_STRATA; stratum++) {
        double time_ns = (double)sample->unsampled[stratum].time_ns;
        double gain_ns = predict_stratum(sample, &sums, stratum).useful_ns;
        double worst_ns = fmax(gain_ns, time_ns - gain_ns);
        int groups = groups_with_samples(sample, stratum);
        skipped_ns += time_ns;
        if (groups && !wp_stratum_is_short(stratum))
            early_ns += time_ns * sums.strata[stratum].early_gain_ns / sums.strata[stratum].time_ns;
        /* A few windows may agree by chance, and then show no spread. */
        if (groups == 0 || sample->window_count < 3)
            unknown_ns += worst_ns;
        else if (groups < 4)
            squares += pow(worst_ns / (2 * groups), 2);
    }
    squares +=
        pow(SYSTEMATIC_SHARE * skipped_ns, 2) + pow(unknown_ns, 2) + pow(EARLY_SHARE * early_ns, 2);
    return (wp_gain_estimate){gain, sqrt(squares)};
}
