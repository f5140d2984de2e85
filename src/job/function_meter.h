/*
 * Reads a rank's function profile, and gives each function its joules. What the rank's threads were
 * given between two readings is shared by the time that threads spent in each function.
 */
#pragma once

#include "sources/regions/region_meter.h"

typedef struct {
    int64_t inclusive_ns, exclusive_ns;
    double inclusive_j, exclusive_j;
} wp_function_account;

/* The rank as it was when one source of energy last moved. */
typedef struct {
    WP_ARRAY(wp_function_account) functions; /* by number */
    WP_ARRAY(int64_t) threads_ns;            /* in any function */
    int64_t elapsed_ns;
    double rank_j, shared_j;
} wp_function_source;

/* Start with zeros. */
typedef struct wp_function_meter {
    wp_segment *profile; /* once attached */
    wp_function_source sensed, estimated;
    int64_t next_reading_ns;
    bool exhausted;
} wp_function_meter;

/* After each wp_meter_sample. It skips samples rather than take much time. */
void wp_function_meter_sample(wp_segment *ledger, const wp_ledger_energy *energy);

void wp_function_meter_release(wp_function_meter *meter);

/* The functions of all ranks of a node. Start with zeros. */
typedef struct {
    wp_map by_place;
    bool incomplete;
} wp_node_functions;

/* The meter must outlast wp_write_functions. */
void wp_node_functions_add(wp_node_functions *functions, wp_segment *ledger,
                           const wp_ledger_energy *energy);

/* Also releases what `functions` holds. */
void wp_write_functions(wp_writer *writer, wp_node_functions *functions);
