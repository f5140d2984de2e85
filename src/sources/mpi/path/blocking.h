/*
 * Calls that block though the critical path has no wait in them, as a large standard send does
 * until its receiver has come. Only the thread's next wait shows whether that time went on
 * another's work. Until then, their sites have it as undivided.
 */
#pragma once

#include "sources/mpi/path/open_call.h"

/* A shorter call passes for the MPI's own time. */
enum { WP_BLOCKING_NS = 50 * 1000 };

/* Those since a thread's last wait. Any at further sites stay undivided. */
typedef struct {
    int count;
    struct {
        wp_site *site;
        int64_t time_ns;
    } at[4];
} wp_blocked_calls;

/* As such a call ends. */
void wp_blocked_add(wp_blocked_calls *blocked, wp_site *site, int64_t time_ns);

/* Of a wait of `own_ns` that has gained this, and is not followed. It empties `blocked`. */
void wp_blocked_guess(wp_blocked_calls *blocked, wp_site *site, int64_t own_ns, int64_t gain_ns);

/*
 * For a wait that is followed, before its `awaited` is merged. It empties `blocked`. NULL for want
 * of memory.
 */
struct wp_blocked_wait *wp_blocked_begin(wp_blocked_calls *blocked, const wp_call *call,
                                         wp_site *site);

/* That wait is known to have gained this, or to tell nothing if it is negative. It frees `wait`. */
void wp_blocked_end(struct wp_blocked_wait *wait, int64_t gain_ns);
