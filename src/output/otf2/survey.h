/* What the events of an OTF2 export need to know beforehand, from a first reading of the trace. */
#pragma once

#include "output/otf2/teams.h"

typedef struct {
    uint32_t number;
    bool is_inter;
    int32_t size;
    uint64_t members[]; /* world ranks */
} wp_otf2_comm;

/* All zeros is empty. */
typedef struct {
    wp_trace_reading reading;
    wp_map comms_by_id;
    WP_ARRAY(wp_otf2_comm *) comms; /* from number 1 on; 0 is MPI_COMM_WORLD */
    wp_teams teams;
    wp_map halves; /* a bit for each request of which only the start or the end has been seen */
} wp_survey;

/* It tells no caveat, as the next reading does that. */
bool wp_survey_trace(wp_survey *self, const wp_trace_reading *reading, wp_error *error);

/* Whether the trace has both the start and the end of a request, as transfers.h numbers it. */
bool wp_survey_has_whole(const wp_survey *self, int32_t rank, uint64_t id);

void wp_survey_release(wp_survey *self);
