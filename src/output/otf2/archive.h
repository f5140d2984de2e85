/* What the events of an OTF2 export collect, for the definitions that follow them. */
#pragma once

#include "format/trace/reader.h"
#include "output/export/labels.h"

#include <otf2/otf2.h>
#include <stdio.h>

/* The kinds of label. Those of scopes are their wp_trace_role. */
enum { WP_LABEL_CALL = WP_TRACE_ROLE_COUNT, WP_LABEL_COLLECTIVE };

/* A thread, or one metric of one rank. */
typedef struct {
    OTF2_LocationRef id;
    int32_t rank, thread;
    OTF2_EvtWriter *writer; /* while its batch of ranks is being read */
    uint64_t event_count, time;
    WP_ARRAY(uint32_t) open_regions;
    uint64_t parts_left; /* of the call that is the last of those */
    uint32_t metric_number;
    wp_trace_metric_info metric; /* its text is that of labels */
} wp_otf2_location;

typedef struct {
    uint32_t number;
    bool is_inter;
    int32_t size;
    uint64_t members[]; /* world ranks */
} wp_otf2_comm;

typedef struct {
    OTF2_Archive *archive;
    const wp_trace_reading *reading;
    wp_labels regions, strings, nodes;
    wp_map locations_by_id, comms_by_id, posted_receives;
    WP_ARRAY(wp_otf2_location *) locations;
    WP_ARRAY(wp_otf2_comm *) comms; /* from number 1 on; 0 is MPI_COMM_WORLD */
    WP_ARRAY(uint32_t) node_of_rank;
    size_t first_open;
    int64_t batch;
    uint32_t metric_count;
    uint64_t end_time;
} wp_otf2_export;

/* Both are false for want of memory. The library's own failures go to its callback. */
bool wp_otf2_add_event(wp_otf2_export *self, const wp_traced *record);
bool wp_otf2_end_events(wp_otf2_export *self);

bool wp_otf2_define(wp_otf2_export *self);
