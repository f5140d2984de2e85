/*
 * Finds out which threads each parallel region had. OTF2 names a team by a communicator of its
 * threads, whereas each thread's record names only the leader, the place and the team's size.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "format/trace/reader.h"

static inline uint64_t wp_thread_location(int32_t rank, int32_t thread)
{
    return (uint64_t)(uint32_t)thread << 32 | (uint32_t)rank;
}

typedef struct {
    uint32_t number, size;
    uint64_t members[]; /* places in `locations`, in the order of their indices */
} wp_team_comm;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(uint64_t) locations; /* of the threads that have been in any team */
    WP_ARRAY(wp_team_comm *) comms;

    wp_map location_places, comms_by_members, constructs;
    WP_ARRAY(struct wp_team_entry) held;
    size_t kept_count;
    int32_t rank;
} wp_teams;

/* Takes each TEAM_BEGIN of a reading by time. Both are false for want of memory. */
bool wp_teams_add(wp_teams *self, const wp_trace_position *at, const wp_traced *record);
bool wp_teams_finish(wp_teams *self);

/* After that, the team that a TEAM_BEGIN joins. NULL if the trace lacks its fork. */
const wp_team_comm *wp_teams_find(const wp_teams *self, const wp_traced *record);

void wp_teams_release(wp_teams *self);
