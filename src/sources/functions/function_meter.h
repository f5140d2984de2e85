/* A node's first rank reads each rank's function profile, and gives each function its joules. */
#pragma once

#include "job/source.h"

typedef struct {
    wp_segment *profile;          /* once attached */
    WP_ARRAY(int64_t) threads_ns; /* in any function */
    int64_t elapsed_ns, rank_ns;  /* the second is summed over the threads */
    int64_t next_reading_ns;
} wp_function_meter;

typedef struct {
    wp_map by_place;
    bool incomplete;
} wp_node_functions;

/* The members of a wp_source that has those two as the state of a rank and of a save. */
void wp_functions_sample_rank(const wp_rank_view *rank);
void wp_functions_save_rank(const wp_rank_view *rank, wp_save *save);
void wp_functions_save_node(wp_save *save);
void wp_functions_release_rank(void *state);
