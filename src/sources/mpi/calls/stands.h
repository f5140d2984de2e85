/* Tells the ledger which call a thread is in, and whom that waits for (ledger/stand.h). */
#pragma once

#include "sources/mpi/calls/comms.h"

/* What a call's arguments say of that. The generator gives constants, so most of it costs nothing.
 */
typedef struct {
    uint32_t ranks; /* WP_STAND_TO, WP_STAND_FROM and WP_STAND_ROOT */
    int to, to_tag, from, from_tag, root;
    bool has_comm;
    MPI_Comm comm;
    int request_count;
    const MPI_Request *requests;
    bool is_poll;
} wp_parties;

#define WP_PARTIES(...) ((wp_parties){__VA_ARGS__})

/* Once the tables of the job are there. */
void wp_stands_start(void);

/* Around a call that may end the measurement, and so is not counted. */
void wp_stand_in_last_call(wp_call_id id, const void *caller);
void wp_stand_after_last_call(void);

/* The return address of the wrapper that uses this, or that of its Fortran binding. */
#define WP_CALLER (wp_open_binding.caller ? wp_open_binding.caller : __builtin_return_address(0))

/* Small enough to come back in registers. */
typedef struct {
    int32_t first, second, comm_size;
} wp_world_ranks;

/* A negative rank stays as it is. */
wp_world_ranks wp_translate_ranks(MPI_Comm handle, int first, int second);

WP_INLINE wp_world_ranks wp_parties_in_world(wp_parties parties)
{
    int first = parties.ranks & WP_STAND_TO     ? parties.to
                : parties.ranks & WP_STAND_ROOT ? parties.root
                                                : -1;
    int second = parties.ranks & WP_STAND_FROM ? parties.from : -1;
    if (!parties.has_comm || WP_LIKELY(parties.comm == MPI_COMM_WORLD))
        return (wp_world_ranks){first, second, 0};
    return wp_translate_ranks(parties.comm, first, second);
}

/* These two give their part of the head. */
WP_INLINE uint64_t wp_stand_name_ranks(wp_stand_details *details, wp_parties parties)
{
    wp_world_ranks world = wp_parties_in_world(parties);
    if (parties.ranks & (WP_STAND_TO | WP_STAND_ROOT))
        WP_POKE(details->ranks[0], world.first);
    if (parties.ranks & WP_STAND_TO)
        WP_POKE(details->tags[0], parties.to_tag);
    if (parties.ranks & WP_STAND_FROM) {
        WP_POKE(details->ranks[1], world.second);
        WP_POKE(details->tags[1], parties.from_tag);
    }
    return parties.ranks | (uint64_t)world.comm_size << WP_STAND_COMM_SIZE_SHIFT;
}

WP_INLINE uint64_t wp_stand_name_requests(wp_stand_details *details, wp_parties parties)
{
    uint64_t count = 0;
    for (int i = 0; parties.requests && i < parties.request_count; i++) {
        if (parties.requests[i] == MPI_REQUEST_NULL)
            continue;
        if (count == WP_STAND_REQUESTS)
            return count << WP_STAND_REQUESTS_SHIFT | WP_STAND_MORE;
        WP_POKE(details->requests[count++], WP_HANDLE_KEY(parties.requests[i]));
    }
    return count << WP_STAND_REQUESTS_SHIFT;
}

/* Fills in the next turn. It has no details after a poll that could find nothing. */
WP_INLINE wp_stand_turn wp_stand_describe(wp_stand *stand, wp_call_id id, const void *caller,
                                          wp_parties parties)
{
    wp_stand_turn turn = wp_stand_prepare(stand, parties.is_poll);
    uint64_t requests = wp_stand_name_requests(turn.details, parties);
    if (parties.is_poll && parties.request_count && !requests)
        return (wp_stand_turn){NULL, 0};
    WP_POKE(turn.details->head, id | requests | wp_stand_name_ranks(turn.details, parties));
    WP_POKE(turn.details->place, wp_stand_place(stand, caller));
    return turn;
}

/* After WP_ENTER, and after wp_poll_enter. wp_call_leave ends it. */
WP_INLINE void wp_call_stands(const wp_call *call, wp_parties parties)
{
    if (WP_UNLIKELY(call->nested))
        return;
    wp_stand *stand = &call->thread->stand;
    wp_stand_turn turn = wp_stand_describe(stand, call->id, call->caller, parties);
    if (parties.is_poll && !turn.details)
        return;
    WP_POKE(stand->counted_from_ns, call->counts ? call->begin_ns : WP_NOT_COUNTED);
    wp_stand_enter(stand, turn.bits, (uint64_t)call->begin_clock_ns);
}

/* After any call that may have made a request, whose handle may have been another's before. */
WP_INLINE void wp_request_is_for(int error, const MPI_Request *handle, wp_call_id id,
                                 wp_parties parties)
{
    if (WP_UNLIKELY(error != MPI_SUCCESS))
        return;
    wp_noted_requests *noted = &wp_recorder.ledger->requests;
    uint64_t key = WP_HANDLE_KEY(*handle);
    if (parties.ranks == WP_STAND_TO)
        wp_note_request(noted, key, WP_AWAITS_SEND, wp_parties_in_world(parties).first,
                        parties.to_tag);
    else if (parties.ranks == WP_STAND_FROM)
        wp_note_request(noted, key, WP_AWAITS_RECEIVE, wp_parties_in_world(parties).second,
                        parties.from_tag);
    else
        wp_note_request(noted, key, WP_AWAITS_CALL, (int)id, 0);
}
