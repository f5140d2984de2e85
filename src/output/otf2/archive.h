/* What the events of an OTF2 export collect, for the definitions that follow them. */
#pragma once

#include "output/otf2/regions.h"
#include "output/otf2/survey.h"

#include <stdio.h>

/* A region that a location is in. */
typedef struct {
    const wp_otf2_region *region;
    const wp_team_comm *team; /* of a parallel region; may be NULL */
    bool has_forked;
} wp_otf2_visit;

/* A thread, one metric of one rank, or a rank's named regions. */
typedef struct {
    OTF2_LocationRef id;
    int32_t rank, thread;
    OTF2_EvtWriter *writer; /* while its stream is being read */
    uint64_t event_count, time;
    WP_ARRAY(wp_otf2_visit) visits;
    const wp_otf2_region *call; /* that it is in, within those; or NULL */
    int64_t call_end_ns;
    uint32_t metric_number;
    wp_trace_metric_info metric; /* its text is that of labels */
} wp_otf2_location;

typedef struct {
    OTF2_Archive *archive;
    const wp_trace_reading *reading;
    wp_survey survey;
    wp_otf2_regions regions;
    wp_labels strings, nodes;
    wp_map locations_by_id;
    WP_ARRAY(wp_otf2_location *) locations;
    wp_otf2_location *present;
    size_t first_open;
    WP_ARRAY(uint32_t) node_of_rank; /* from 1 */
    uint32_t metric_count;
    uint64_t rank_end_time, end_time;
} wp_otf2_export;

/* The times of a location never go back. */
WP_INLINE uint64_t wp_otf2_advance(wp_otf2_location *location, int64_t time_ns)
{
    return location->time = WP_MAX(location->time, (uint64_t)WP_MAX(time_ns, 0));
}

/* The communicators of teams follow those of MPI. */
WP_INLINE uint32_t wp_otf2_team_number(const wp_otf2_export *self, const wp_team_comm *team)
{
    return (uint32_t)self->survey.comms.count + 1 + team->number;
}

/* For a call, a part or a step. Only those of collectives need their `region`. */
void wp_otf2_add_messages(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record,
                          const wp_otf2_region *region);

/* Both are false for want of memory. The library's own failures go to its callback. */
bool wp_otf2_add_event(wp_otf2_export *self, const wp_traced *record);
bool wp_otf2_end_events(wp_otf2_export *self);

bool wp_otf2_define(wp_otf2_export *self);
