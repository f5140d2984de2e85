#include "filter/policy.h"

enum { SHORT = -1 };

int64_t wp_policy_mean_of_means(const wp_policy *policy)
{
    int64_t count = WP_PEEK(policy->function_count);
    return count > 0 ? WP_PEEK(policy->sum_of_means) / count : 0;
}

/* False if the function was short already. */
static bool list_mean(wp_policy *policy, wp_evidence *evidence, int64_t mean)
{
    int64_t before = atomic_load(&evidence->listed_mean);
    do {
        if (before == SHORT)
            return false;
    } while (!atomic_compare_exchange_weak(&evidence->listed_mean, &before, mean));
    if (policy->method == WP_FILTER_RELATIVE) {
        atomic_fetch_add(&policy->sum_of_means, WP_MAX(mean, 0) - before);
        atomic_fetch_add(&policy->function_count, (mean > 0) - (before > 0));
    }
    return true;
}

bool wp_policy_judge(wp_policy *policy, wp_evidence *evidence, wp_batch *batch)
{
    int64_t calls = WP_PEEK(batch->calls), time = WP_MAX(WP_PEEK(batch->time), 0);
    if (!calls)
        return false;
    WP_POKE(batch->calls, 0);
    WP_POKE(batch->time, 0);
    /* In this order, another thread's batch can make the mean seem longer, but never shorter. */
    atomic_fetch_add(&evidence->time, time);
    calls += atomic_fetch_add(&evidence->calls, calls);
    int64_t mean = atomic_load(&evidence->time) / calls;

    /* Batches start small, so that the mean of a function with few calls is known too. */
    int64_t size = WP_MIN(calls, WP_FILTER_BATCH_CALLS), missing = policy->least_calls - calls;
    batch->size = (int32_t)(missing > 0 ? WP_MIN(size, missing) : size);

    int64_t threshold = WP_PEEK(policy->threshold), limit = threshold;
    if (policy->method == WP_FILTER_RELATIVE) {
        list_mean(policy, evidence, WP_MAX(mean, 1));
        limit = wp_policy_mean_of_means(policy) - threshold;
    }
    return threshold && missing <= 0 && mean < limit && list_mean(policy, evidence, SHORT);
}
