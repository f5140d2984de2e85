#include "sources/mpi/path/blocking.h"

#include <stdlib.h>

typedef struct wp_blocked_wait {
    wp_blocked_calls before;
    wp_site *site;
    /* The chains outside OpenMP, which run on in MPI, as the thread and its partner came. */
    int64_t entered_ns, met_ns;
} blocked_wait;

void wp_blocked_add(wp_blocked_calls *blocked, wp_site *site, int64_t time_ns)
{
    wp_site_divide(site, 0, time_ns);
    int i = 0;
    while (i < blocked->count && blocked->at[i].site != site)
        i++;
    if (i == WP_COUNT_OF(blocked->at))
        return;
    blocked->at[i].time_ns = time_ns + (i < blocked->count ? blocked->at[i].time_ns : 0);
    blocked->at[i].site = site;
    blocked->count += i == blocked->count;
}

static double total_ns(const wp_blocked_calls *blocked)
{
    int64_t sum_ns = 0;
    for (int i = 0; i < blocked->count; i++)
        sum_ns += blocked->at[i].time_ns;
    return (double)sum_ns;
}

/* `site` has been given a gain, of which this share of their time belongs to the calls before. */
static void divide(const wp_blocked_calls *blocked, wp_site *site, double share)
{
    for (int i = 0; i < blocked->count; i++) {
        int64_t time_ns = blocked->at[i].time_ns;
        int64_t for_work_ns = (int64_t)(WP_MIN(WP_MAX(share, 0), 1) * (double)time_ns);
        wp_site_divide(blocked->at[i].site, for_work_ns, -time_ns);
        wp_site_divide(site, -for_work_ns, 0);
    }
}

void wp_blocked_guess(wp_blocked_calls *blocked, wp_site *site, int64_t own_ns, int64_t gain_ns)
{
    divide(blocked, site, (double)gain_ns / (total_ns(blocked) + (double)own_ns));
    blocked->count = 0;
}

typedef struct {
    int64_t *met_ns;
} partner;

static void note_partner(const wp_deferred *known, const void *data)
{
    *((const partner *)data)->met_ns = known->chain.outside_openmp_ns;
}

blocked_wait *wp_blocked_begin(wp_blocked_calls *blocked, const wp_call *call, wp_site *site)
{
    blocked_wait *wait = malloc(sizeof *wait);
    if (wait) {
        *wait = (blocked_wait){*blocked, site,
                               wp_thread_chain(call->thread, call->begin_ns).outside_openmp_ns};
        WP_WHEN_KNOWN(&call->awaited, note_partner, &(partner){&wait->met_ns});
    }
    blocked->count = 0;
    return wait;
}

/* The wait itself can have waited for work only until the partner came. */
void wp_blocked_end(blocked_wait *wait, int64_t gain_ns)
{
    int64_t earlier_ns = gain_ns - WP_MAX(wait->met_ns - wait->entered_ns, 0);
    if (gain_ns >= 0)
        divide(&wait->before, wait->site, (double)earlier_ns / total_ns(&wait->before));
    free(wait);
}
