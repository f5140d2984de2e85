/*
 * The records that a results file holds; docs/results.md describes the format. Every number is a
 * whole number that is not negative. A later release may add records, and fields at the end of one.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WP_FORMAT_VERSION = 1 };

typedef struct {
    const char *command;
    const char *mpi_library; /* empty for a program in which no MPI was measured */
    int64_t started_unix_s;
    int64_t ranks, nodes;
    int64_t measure;  /* WP_MEASURE_* */
    int64_t finished; /* every node has saved its file */
} wp_run_record;

typedef struct {
    int64_t index;
    const char *name;
} wp_node_record;

/* The threads, calls and traffic of a rank follow its record. */
typedef struct {
    int64_t rank;
    int64_t finished; /* it had reached its end when this was saved */
    int64_t elapsed_ns;
    int64_t rank_chain_ns, critical_path_ns, outside_openmp_ns;
    int64_t missed_chains;
    int64_t openmp_unobserved;
} wp_rank_record;

/*
 * Follows the record of a rank that followed the critical path only in windows, before its threads.
 * That rank's critical_path_ns and outside_openmp_ns are then estimates.
 */
typedef struct {
    int64_t followed_ns;    /* of its elapsed time */
    int64_t uncertainty_ns; /* half the width of a 95% interval of its critical_path_ns */
} wp_estimate_record;

typedef struct {
    int64_t useful_ns, useful_uj, waiting_uj;
} wp_thread_record;

typedef struct {
    const char *name;
    int64_t calls, bytes, time_ns;
} wp_call_record;

/* Messages from the rank to `peer`, a rank of MPI_COMM_WORLD. */
typedef struct {
    int64_t peer, messages, bytes;
} wp_traffic_record;

/* One bin of a call's size histogram, summed over the node. It holds least_bytes to twice that. */
typedef struct {
    const char *name;
    int64_t least_bytes, calls, bytes, time_ns;
} wp_sizes_record;

/* A call that made threads wait for each other in a way that the critical path does not follow. */
typedef struct {
    const char *name;
} wp_unmodelled_record;

typedef struct {
    int64_t measured;
    int64_t idle_mw, busy_mw;
    int64_t others_cpu_ns;
} wp_energy_record;

typedef struct {
    const char *name;
    int64_t counted_uj; /* attributed to threads */
    int64_t beside_uj;
} wp_counter_record;

typedef struct {
    int64_t begin_ns, end_ns, energy_uj;
} wp_power_record;

/* An estimate of what measuring took from the program's threads, and the CPU time of its own. */
typedef struct {
    int64_t foreground_ns, background_ns;
} wp_overhead_record;

typedef struct {
    const char *counter, *reason;
    int64_t counted; /* the counter is one of the job's packages */
    int64_t begin_ns, duration_ns, count;
} wp_gap_record;

typedef struct {
    const char *text;
} wp_note_record;

/* A place at which the node's threads have waited. An unknown one has an empty `module`. */
typedef struct {
    const char *kind; /* an MPI call, or an OpenMP construct */
    const char *module, *build_id;
    int64_t address; /* a return address, as the module's file has it */
    int64_t waits, time_ns, energy_uj;
} wp_site_record;

/* A rank's part of the longest chain that ends on this node, which is path_ns long. */
typedef struct {
    int64_t path_ns, rank, time_ns;
} wp_holder_record;

/* The rank's time in a named region. One wp_thread_record follows for each of the rank's threads.
 */
typedef struct {
    const char *name;
    int64_t visits, unmatched_ends, left_open;
    int64_t elapsed_ns, rank_chain_ns, critical_path_ns, outside_openmp_ns;
    int64_t has_energy;
} wp_region_record;

/* What an address of a module stands for. Unknown parts are empty, or 0. */
typedef struct {
    const char *module, *build_id;
    int64_t address;
    const char *function, *file;
    int64_t line;
    const char *symbol; /* the function's mangled name, which a record of its own stores */
} wp_place_record;

typedef struct {
    const char *plugin, *name, *unit, *scope;
    int64_t rank, samples, is_total;
    const char *value, *least, *most; /* decimal numbers; the first is a total or a mean */
} wp_metric_record;
/* Results store these numbers, so they never change. */
enum {
    WP_FUNCTION_SHORT = 1 << 0,    /* filtered for its duration */
    WP_FUNCTION_EXCLUDED = 1 << 1, /* filtered by the filter file */
    WP_FUNCTION_LONG = 1 << 2,     /* not filtered on some rank, and above the threshold there */
    /* Why hooks of a filtered function have stayed in the code. */
    WP_FUNCTION_UNVERIFIED = 1 << 3,
    WP_FUNCTION_UNWRITABLE = 1 << 4,
    WP_FUNCTION_UNSUPPORTED = 1 << 5,
    WP_FUNCTION_LACKS_ENERGY = 1 << 6
};

/* An instrumented function, summed over the node's threads. */
typedef struct {
    const char *module, *build_id;
    int64_t address;
    int64_t calls, inclusive_ns, exclusive_ns, inclusive_uj, exclusive_uj;
    int64_t marks; /* WP_FUNCTION_* */
} wp_function_record;

typedef enum {
    WP_RECORD_RUN,
    WP_RECORD_NODE,
    WP_RECORD_RANK,
    WP_RECORD_THREAD,
    WP_RECORD_CALL,
    WP_RECORD_TRAFFIC,
    WP_RECORD_SIZES,
    WP_RECORD_UNMODELLED,
    WP_RECORD_ENERGY,
    WP_RECORD_COUNTER,
    WP_RECORD_GAP,
    WP_RECORD_NOTE,
    WP_RECORD_SITE,
    WP_RECORD_HOLDER,
    WP_RECORD_REGION,
    WP_RECORD_REGION_THREAD,
    WP_RECORD_PLACE,
    WP_RECORD_METRIC,
    WP_RECORD_SYMBOL,
    WP_RECORD_FUNCTION,
    WP_RECORD_POWER,
    WP_RECORD_OVERHEAD,
    WP_RECORD_EXIT,
    WP_RECORD_ESTIMATE,
    WP_RECORD_KINDS
} wp_record_kind;

typedef struct {
    wp_record_kind kind;
    union {
        wp_run_record run;
        wp_node_record node;
        wp_rank_record rank;
        wp_estimate_record estimate;
        wp_thread_record thread;
        wp_call_record call;
        wp_traffic_record traffic;
        wp_sizes_record sizes;
        wp_unmodelled_record unmodelled;
        wp_energy_record energy;
        wp_counter_record counter;
        wp_gap_record gap;
        wp_note_record note;
        wp_site_record site;
        wp_holder_record holder;
        wp_region_record region;
        wp_place_record place;
        wp_metric_record metric;
        wp_function_record function;
        wp_power_record power;
        wp_overhead_record overhead;
        int64_t exit_status; /* of a command that was measured from outside */
    };
} wp_record;

/* How a record lies in a line, for the writer and the reader. */
typedef struct {
    const char *word;
    struct wp_field {
        enum { WP_FIELD_END, WP_FIELD_NUMBER, WP_FIELD_TEXT } type;
        size_t offset;
    } fields[12];
} wp_record_layout;

extern const wp_record_layout wp_record_layouts[WP_RECORD_KINDS];

/* The first and the last word of a file. */
#define WP_FILE_HEADER "wattpath"
#define WP_FILE_TRAILER "end"

/* Longer text is cut when it is written. */
enum { WP_TEXT_LIMIT = 4096 };
