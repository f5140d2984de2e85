/*
 * Chains through collectives. Where that is cheap, each rank mails its chain to those that it gives
 * data to. Otherwise a twin carries them. All members choose alike.
 */
#pragma once

#include "adapters/mpi/edges.h"
#include "adapters/mpi/requests.h"

typedef struct {
    const wp_arguments *arguments;
    wp_comm *comm;
    enum { WP_BY_NOTHING, WP_BY_MAIL, WP_BY_TWIN } method;
    uint64_t key;
    wp_edges to, from;
    wp_chain chain; /* as it entered */
} wp_collective;

/* Takes the members of wp_arguments, as far as the call has them. */
#define WP_COLLECTIVE(...)                                                                         \
    const wp_arguments arguments = {__VA_ARGS__};                                                  \
    wp_collective collective;                                                                      \
    wp_collective_begin(call, &collective, &arguments)

void wp_collective_begin(wp_call *call, wp_collective *collective, const wp_arguments *arguments);
void wp_collective_end(wp_call *call, wp_collective *collective);

/*
 * Begins a WP_MEETING among the members of a window or a file, which may be NULL. A twin runs
 * before the call, which can fail on some ranks alone. wp_collective_end follows.
 */
void wp_meeting_begin(wp_call *call, wp_collective *collective, wp_comm *members);
/* The same for a call at which nobody waits. */
void wp_meeting_skip(wp_collective *collective, wp_comm *members);

/* Whether the communicator is too large for each rank to mail each other. */
bool wp_needs_twins(const wp_comm *comm);

/* These need the lock. The second returns the chain for the request's twin. */
wp_chain wp_collective_await(wp_request *request);
wp_chain wp_collective_restart(wp_call *call, wp_request *request);
