/*
 * Shares one source's energy among the threads under it: equally in each interval, and each share
 * by the time that the thread spent in each state in that interval.
 */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* A thread's times so far. Whatever is neither useful nor stopped is waiting. */
typedef struct {
    int64_t useful_ns;
    int64_t stopped_ns; /* outside the measurement, as between a stop marker and the next start */
    int64_t standby_ns; /* the part of that in which the run went on without it */
} wp_progress;

typedef struct {
    /* The caller keeps the first four up to date. */
    size_t thread; /* the caller's number for it */
    bool present;  /* under this source now */
    wp_progress progress;
    double own_j; /* the part of this interval's energy that is known to be its own */

    wp_progress settled; /* when the last interval ended */
    double useful_j, waiting_j;
    double standby_j; /* not counted, unless wp_account_close needs it */
} wp_share;

/* All zeros is a source at time 0 with no threads; free(account.shares.items) releases it. */
typedef struct {
    WP_ARRAY(wp_share) shares;
    size_t admitted; /* how many of them wp_account_admit has seen */
    /* Takes, as waiting, what is used while no thread is present. Its progress is the node's. */
    wp_share nobody;
    int64_t settled_ns; /* when the last interval ended */
} wp_account;

/* Adds a thread that has made `progress` by `now_ns`. False for want of memory. */
bool wp_account_join(wp_account *account, size_t thread, bool present, wp_progress progress,
                     int64_t now_ns);

/*
 * Call after any number of threads have joined. One that starts late counts as waiting until then,
 * so if it is present it takes its equal part of what was shared before.
 */
void wp_account_admit(wp_account *account);

/* Ends an interval at `now_ns`, in which the source used `joules`. */
void wp_account_settle(wp_account *account, int64_t now_ns, double joules);

/*
 * Call once, after the last interval. The ladder has a thread wait for as long as it was measured
 * less than the run's `elapsed_ns`. This gives it the energy of that time: at its power on standby
 * or, for longer than it stood by, at its mean power.
 */
void wp_account_close(wp_account *account, int64_t now_ns, int64_t elapsed_ns);

/* The energy that went to threads, and the energy that was used while none was present. */
double wp_account_shared_j(const wp_account *account);

static inline double wp_account_unshared_j(const wp_account *account)
{
    return account->nobody.waiting_j;
}
