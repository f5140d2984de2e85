/*
 * Shares one source's energy among the threads under it: equally in each interval, and each share
 * by the time that the thread was useful in that interval.
 */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    size_t thread;      /* the caller's number for it */
    bool present;       /* under this source now; the caller keeps it up to date */
    int64_t useful_ns;  /* its total so far; the caller keeps it up to date */
    int64_t settled_ns; /* its total when the last interval ended */
    double useful_j, waiting_j;
} wp_share;

/* All zeros is a source at time 0 with no threads; free(account.shares.items) releases it. */
typedef struct {
    WP_ARRAY(wp_share) shares;
    int64_t settled_ns; /* when the last interval ended */
    double unshared_j;  /* used while no thread was present */
} wp_account;

/*
 * Adds a thread that has been useful for `useful_ns` by `now_ns`. One that starts late counts as
 * waiting until then, so if it is present it takes its equal part of what was shared before.
 * False for want of memory.
 */
bool wp_account_join(wp_account *account, size_t thread, bool present, int64_t useful_ns,
                     int64_t now_ns);

/* Ends an interval at `now_ns`, in which the source used `joules`. */
void wp_account_settle(wp_account *account, int64_t now_ns, double joules);

/* The energy that went to threads. */
double wp_account_shared_j(const wp_account *account);
