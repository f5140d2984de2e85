/*
 * The records that a results file holds; docs/results.md describes the format. Every number is a
 * whole number that is not negative. layout.h says how a record gains a field.
 */
#pragma once

#include "format/results/layout.h"
#include "model/basis.h"

enum { WP_FORMAT_VERSION = 1 };

/* clang-format off */
WP_RECORD(wp_run_record, WP_TEXT(command),
    WP_TEXT(mpi_library), /* empty for a program in which no MPI was measured */
    WP_NUMBER(started_unix_s), WP_NUMBER(ranks), WP_NUMBER(nodes),
    WP_NUMBER(measure), /* WP_MEASURE_* */
    WP_NUMBER(finished), /* every node has saved its file */
    /* Who ran it, and as which job of "Slurm", "PBS" or "LSF". Each is empty if it is not known. */
    WP_ADDED_TEXT(user, ""), WP_ADDED_TEXT(scheduler, ""), WP_ADDED_TEXT(job_id, ""),
    WP_ADDED_TEXT(step_id, ""), WP_ADDED_TEXT(array_job_id, ""), WP_ADDED_TEXT(array_task_id, ""),
    WP_ADDED_TEXT(account, ""));

WP_RECORD(wp_node_record, WP_NUMBER(index), WP_TEXT(name));

/* Follows the record of a node that was saved before the job had finished. */
WP_RECORD(wp_saved_record,
    WP_NUMBER(number), /* in the schedule that all nodes share; 0 if a rank has asked for it */
    WP_NUMBER(at_ns), /* since the job's clock started, whatever the markers */
    WP_NUMBER(unix_ns),
    WP_NUMBER(next_ns), /* until the next on the schedule; 0 if there is none */
    /* Where no earlier save is kept: the time since the one before, and the mean power in it. */
    WP_ADDED_NUMBER(lately_ns, WP_UNKNOWN), WP_ADDED_NUMBER(lately_mw, WP_UNKNOWN));

/* The threads, calls and traffic of a rank follow its record. */
WP_RECORD(wp_rank_record, WP_NUMBER(rank),
    WP_NUMBER(finished), /* it had reached its end when this was saved */
    WP_NUMBER(elapsed_ns), WP_NUMBER(rank_chain_ns), WP_NUMBER(critical_path_ns),
    WP_NUMBER(outside_openmp_ns), WP_NUMBER(missed_chains), WP_NUMBER(openmp_unobserved),
    /* What markers have left out, before the end of elapsed_ns. */
    WP_ADDED_NUMBER(stopped_ns, WP_UNKNOWN));

/*
 * Follows the record of a rank that followed the critical path only in windows, before its threads.
 * That rank's critical_path_ns and outside_openmp_ns are then estimates.
 */
WP_RECORD(wp_estimate_record,
    WP_NUMBER(followed_ns), /* of its elapsed time */
    WP_NUMBER(uncertainty_ns)); /* half the width of a 95% interval of its critical_path_ns */

WP_RECORD(wp_thread_record, WP_NUMBER(useful_ns), WP_NUMBER(useful_uj), WP_NUMBER(waiting_uj));

WP_RECORD(wp_call_record, WP_TEXT(name), WP_NUMBER(calls), WP_NUMBER(bytes), WP_NUMBER(time_ns));

/* Messages from the rank to `peer`, a rank of MPI_COMM_WORLD. */
WP_RECORD(wp_traffic_record, WP_NUMBER(peer), WP_NUMBER(messages), WP_NUMBER(bytes));

/* One bin of a call's size histogram, summed over the node. It holds least_bytes to twice that. */
WP_RECORD(wp_sizes_record, WP_TEXT(name), WP_NUMBER(least_bytes), WP_NUMBER(calls),
    WP_NUMBER(bytes), WP_NUMBER(time_ns));

/* A call that made threads wait for each other in a way that the critical path does not follow. */
WP_RECORD(wp_unmodelled_record, WP_TEXT(name));

WP_RECORD(wp_energy_record, WP_NUMBER(measured), WP_NUMBER(idle_mw), WP_NUMBER(busy_mw),
    WP_NUMBER(others_cpu_ns),
    /* Where the watts of the estimate come from, and its range, or 0. */
    WP_ADDED_TEXT(origin, ""), WP_ADDED_NUMBER(least_permille, 0), WP_ADDED_NUMBER(most_permille, 0));

WP_RECORD(wp_counter_record, WP_TEXT(name),
    WP_NUMBER(counted_uj), /* attributed to threads */
    WP_NUMBER(beside_uj),
    /* Whatever the markers: its whole reading, and the part of that in the job's total. */
    WP_ADDED_NUMBER(seen_uj, WP_UNKNOWN), WP_ADDED_NUMBER(charged_uj, WP_UNKNOWN));

/* All that the job has used on the node from its first sample to its last, whatever the markers. */
WP_RECORD(wp_whole_record, WP_NUMBER(begin_unix_ns), WP_NUMBER(duration_ns),
    WP_NUMBER(processor_uj), /* of all but the GPUs */
    WP_NUMBER(gpu_uj), WP_NUMBER(apportioned), WP_NUMBER(at_least),
    WP_NUMBER(idle_mw), WP_NUMBER(gpu_idle_mw), /* for times that nothing has seen */
    WP_NUMBER(basis), /* WP_BASIS_* */
    WP_NUMBER(cpu_ns));

/* The time on a node from the start of its processes to that first sample, or from the last on. */
WP_RECORD(wp_edge_record, WP_NUMBER(duration_ns), WP_NUMBER(processor_uj),
    WP_NUMBER(seen_uj), /* before apportioning; 0 if no sensor has told */
    WP_ADDED_TEXT(running, "")); /* the ids of the ranks' processes that had not ended by then */

/* A GPU that the job has used. `name` is its counter's. */
WP_RECORD(wp_gpu_record, WP_TEXT(name), WP_TEXT(uuid), WP_TEXT(pci), WP_NUMBER(shared),
    WP_NUMBER(seen_uj), WP_NUMBER(charged_uj),
    WP_ADDED_NUMBER(idle_uj, WP_UNKNOWN), WP_ADDED_NUMBER(busy_ppm, WP_UNKNOWN));

/* The command of a `wattpath run` whose jobs have measured themselves, as its own node saw it. */
WP_RECORD(wp_command_record, WP_NUMBER(begin_unix_ns), WP_NUMBER(duration_ns),
    WP_TEXT(node), WP_NUMBER(cpu_ns),
    WP_NUMBER(is_one_rank), /* of several: it has not seen the others' processes */
    WP_NUMBER(basis), WP_NUMBER(at_least));

/* What that command had used by a time after its start; the second, had it been alone. */
WP_RECORD(wp_stretch_record, WP_NUMBER(end_ns), WP_NUMBER(processor_uj), WP_NUMBER(seen_uj));

WP_RECORD(wp_power_record, WP_NUMBER(begin_ns), WP_NUMBER(end_ns), WP_NUMBER(energy_uj));

/* An estimate of what measuring took from the program's threads, and the CPU time of its own. */
WP_RECORD(wp_overhead_record, WP_NUMBER(foreground_ns), WP_NUMBER(background_ns));

WP_RECORD(wp_gap_record, WP_TEXT(counter), WP_TEXT(reason),
    WP_NUMBER(counted), /* the counter is one of the job's packages */
    WP_NUMBER(begin_ns), WP_NUMBER(duration_ns), WP_NUMBER(count),
    WP_ADDED_NUMBER(charged, 0)); /* the counter is a term of the job's total */

/* The time in which the rank's threads could have run but had no CPU. Absent if it is not known. */
WP_RECORD(wp_cpu_wait_record, WP_NUMBER(wait_ns), WP_NUMBER(most_wait_ns)); /* of one thread */

/* A node's CPUs, and what else than the threads that count has had or withheld the job's. */
WP_RECORD(wp_cpus_record, WP_NUMBER(online),
    WP_NUMBER(allowed), /* to any thread of the job */
    WP_NUMBER(others_ns), WP_NUMBER(uncounted_ns), WP_NUMBER(throttled_ns),
    WP_NUMBER(quota_millicpus), /* 0 without a quota */
    WP_NUMBER(allocated)); /* by a cpuset or by Slurm; 0 if by neither */

/* CPUs that more threads were bound to than there are of them. The texts are lists, as "0-3,8". */
WP_RECORD(wp_shared_cpus_record, WP_TEXT(cpus), WP_NUMBER(cpu_count), WP_TEXT(ranks),
    WP_NUMBER(rank_count), WP_NUMBER(threads), WP_NUMBER(wait_ns),
    WP_NUMBER(sharing_ns), /* the part of that in which they can have waited for each other */
    WP_NUMBER(most_wait_ns));

/* Whom a note is about: the run, or the node or the rank before it. Results store these numbers. */
enum { WP_NOTE_OF_RUN, WP_NOTE_OF_NODE, WP_NOTE_OF_RANK };
WP_RECORD(wp_note_record, WP_TEXT(text), WP_ADDED_NUMBER(scope, WP_NOTE_OF_RUN));

/* Some or all of the rank's MPI calls were not seen, so its useful time is not known. */
WP_RECORD(wp_bypass_record, WP_TEXT(reason));

/* A place at which the node's threads have waited. An unknown one has an empty `module`. */
WP_RECORD(wp_site_record,
    WP_TEXT(kind), /* an MPI call, or an OpenMP construct */
    WP_TEXT(module), WP_TEXT(build_id),
    WP_NUMBER(address), /* a return address, as the module's file has it */
    WP_NUMBER(waits), WP_NUMBER(time_ns), WP_NUMBER(energy_uj),
    WP_ADDED_NUMBER(idle_ns, 0), /* of workers, before the parallel region began */
    WP_ADDED_NUMBER(for_work_ns, WP_UNKNOWN), WP_ADDED_NUMBER(runtime_ns, WP_UNKNOWN),
    /* The part of for_work_ns of the node's busiest rank; in OpenMP, of each rank's busiest thread. */
    WP_ADDED_NUMBER(busiest_ns, WP_UNKNOWN));

/* A rank's part of the longest chain that ends on this node, which is path_ns long. */
WP_RECORD(wp_holder_record, WP_NUMBER(path_ns), WP_NUMBER(rank), WP_NUMBER(time_ns),
    WP_ADDED_NUMBER(margin_ns, WP_UNKNOWN)); /* how much more any rank may have held */

/* The rank's time in a named region. A wp_thread_record follows for each of its threads. */
WP_RECORD(wp_region_record, WP_TEXT(name), WP_NUMBER(visits), WP_NUMBER(unmatched_ends),
    WP_NUMBER(left_open), WP_NUMBER(elapsed_ns), WP_NUMBER(rank_chain_ns),
    WP_NUMBER(critical_path_ns), WP_NUMBER(outside_openmp_ns), WP_NUMBER(has_energy));

/* What an address of a module stands for. Unknown parts are empty, or 0. */
WP_RECORD(wp_place_record, WP_TEXT(module), WP_TEXT(build_id), WP_NUMBER(address),
    WP_TEXT(function), WP_TEXT(file), WP_NUMBER(line));

/* The mangled name of the function at a place. */
WP_RECORD(wp_symbol_record, WP_TEXT(module), WP_TEXT(build_id), WP_NUMBER(address), WP_TEXT(name));

/* Of a command that was measured from outside. */
WP_RECORD(wp_exit_record, WP_NUMBER(status));

WP_RECORD(wp_metric_record, WP_TEXT(plugin), WP_TEXT(name), WP_TEXT(unit), WP_TEXT(scope),
    WP_NUMBER(rank), WP_NUMBER(samples), WP_NUMBER(is_total),
    /* Decimal numbers; the first is a total or a mean. */
    WP_TEXT(value), WP_TEXT(least), WP_TEXT(most));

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
WP_RECORD(wp_function_record, WP_TEXT(module), WP_TEXT(build_id), WP_NUMBER(address),
    WP_NUMBER(calls), WP_NUMBER(inclusive_ns), WP_NUMBER(exclusive_ns), WP_NUMBER(inclusive_uj),
    WP_NUMBER(exclusive_uj),
    WP_NUMBER(marks), /* WP_FUNCTION_* */
    /* The part of its exclusive time in MPI and OpenMP, and the time of idle workers meanwhile. */
    WP_ADDED_NUMBER(waiting_ns, WP_UNKNOWN), WP_ADDED_NUMBER(idle_ns, WP_UNKNOWN),
    WP_ADDED_NUMBER(useful_uj, WP_UNKNOWN), WP_ADDED_NUMBER(waiting_uj, WP_UNKNOWN),
    WP_ADDED_NUMBER(idle_uj, WP_UNKNOWN));

/* How many instrumented functions the rank has entered. Absent if none, or if they were not measured. */
WP_RECORD(wp_profiled_record, WP_NUMBER(functions));

/* How a rank's call stacks were sampled. Absent if they were not. */
WP_RECORD(wp_sampling_record, WP_TEXT(engine),
    WP_NUMBER(samples), /* of useful time */
    WP_NUMBER(last_tick), /* of its longest chain, as a reference; 0 if there is none */
    WP_ADDED_NUMBER(asleep_ns, WP_UNKNOWN)); /* of its useful time: neither on a CPU nor ready for one */

/* A file whose code is in the node's stacks. These are numbered from 1. */
WP_RECORD(wp_module_record, WP_TEXT(path), WP_TEXT(build_id));

/* Results store the numbers of these two lists. */
enum { WP_TIME_COMPUTING, WP_TIME_SYSTEM, WP_TIME_BLOCKED, WP_TIME_KINDS };

/* The addresses of frames without a module. */
enum {
    WP_FRAME_UNKNOWN,   /* code that belongs to no file */
    WP_FRAME_CUT,       /* outer frames that could not be unwound */
    WP_FRAME_WORKER,    /* the root of a thread that counts, other than the rank's first */
    WP_FRAME_UNCOUNTED, /* the root of a thread that is in no factor */
    WP_FRAME_UNPLACED,  /* time in the kernel or off the CPU that has no stack */
    WP_FRAME_OTHER,     /* inner frames that there was no room for */
    WP_FRAME_UNSAMPLED, /* useful time of threads that were not sampled */
    WP_FRAME_STAND_INS
};

/*
 * A node of the tree of all stacks of the node's ranks, with the useful time that ended in it. These
 * are numbered from 1, and come after their callers.
 */
WP_RECORD(wp_frame_record,
    WP_NUMBER(caller), /* 0 for an outermost frame */
    WP_NUMBER(module),
    WP_NUMBER(address), /* within the instruction that ran or called, as the module's file has it */
    WP_NUMBER(kind), /* WP_TIME_* */
    WP_NUMBER(time_ns), WP_NUMBER(energy_uj));

/* Results store these numbers, so they never change. */
enum {
    WP_SCOPE_NEAREST = 1 << 0, /* no symbol holds the address; the function is the last before it */
    WP_SCOPE_BODY = 1 << 1,    /* of an OpenMP construct in the function */
    WP_SCOPE_PART = 1 << 2     /* that the compiler has split off the function */
};

/* A function that the address of a frame is in. Each after the first is inlined in the one before. */
WP_RECORD(wp_scope_record, WP_TEXT(module), WP_TEXT(build_id), WP_NUMBER(address),
    WP_NUMBER(depth), /* how many of that address have come before it */
    WP_TEXT(function), WP_TEXT(file), WP_NUMBER(line),
    WP_NUMBER(entry), /* the address of the symbol that the first is named by */
    WP_NUMBER(marks)); /* WP_SCOPE_* */

/* The ticks of one thread follow, in the order of their numbers. See format/results/ticks.h. */
WP_RECORD(wp_ticks_record, WP_NUMBER(rank), WP_NUMBER(thread));

/* One sample of a tick. A tick with several has a record for each, and one with none has frame 0. */
WP_RECORD(wp_tick_record, WP_NUMBER(number), WP_NUMBER(frame), WP_NUMBER(time_us),
    WP_NUMBER(parent), /* the tick before it on its chain, as a reference */
    /* When the sample was taken, and the thread's longest chain inside its rank then. */
    WP_ADDED_NUMBER(at_us, 0), WP_ADDED_NUMBER(chain_us, 0),
    WP_ADDED_NUMBER(parent_was_close, 0)); /* it had won its place by what a sample may cost */

/* What the rank has read and written while it was measured, and the most memory that it has held. */
WP_RECORD(wp_usage_record, WP_ADDED_NUMBER(read_bytes, WP_UNKNOWN),
    WP_ADDED_NUMBER(written_bytes, WP_UNKNOWN), WP_ADDED_NUMBER(peak_bytes, WP_UNKNOWN));

/* Results store the numbers of these two lists. */
typedef enum {
    WP_STANDS_IN_OWN_CODE, WP_STANDS_IN_MPI, WP_STANDS_POLLING, WP_STANDS_IN_OPENMP, WP_STANDS_IDLE,
    WP_STAND_STATES
} wp_stand_state;
enum { WP_AWAITED_TO, WP_AWAITED_FROM, WP_AWAITED_CALL, WP_AWAITED_ROOT, WP_AWAITED_ROLES };

/* Where a thread of the rank stood as this was saved. Absent once the job has finished. */
WP_RECORD(wp_stand_record, WP_NUMBER(thread), WP_NUMBER(state), /* WP_STANDS_* */
    /* The call or construct and its site, as in wp_site_record. In its own code, the last, if any. */
    WP_TEXT(kind), WP_TEXT(module), WP_TEXT(build_id), WP_NUMBER(address),
    WP_NUMBER(age_ns), WP_NUMBER(useful_ns), /* the part of that between polls */
    WP_NUMBER(comm_size), /* 0 for MPI_COMM_WORLD, or none */
    WP_NUMBER(awaits_more), /* than the records that follow name */
    WP_NUMBER(has_died)); /* its process, and not of SIGTERM */

/* A rank of MPI_COMM_WORLD that the stand before it waits for, or the call that made a request. */
WP_RECORD(wp_awaited_record, WP_NUMBER(role), /* WP_AWAITED_* */
    WP_TEXT(call), WP_NUMBER(is_any),
    WP_ADDED_NUMBER(rank, WP_UNKNOWN), WP_ADDED_NUMBER(tag, WP_UNKNOWN));

/* Each kind of record: its constant, word, struct, member of wp_record, and what it belongs to. */
#define WP_RECORDS(X) \
    X(WP_RECORD_RUN, "run", wp_run_record, run, WP_OF_NOTHING) \
    X(WP_RECORD_NODE, "node", wp_node_record, node, WP_OF_RUN) \
    X(WP_RECORD_SAVED, "saved", wp_saved_record, saved, WP_OF_NODE) \
    X(WP_RECORD_RANK, "rank", wp_rank_record, rank, WP_OF_NODE) \
    X(WP_RECORD_THREAD, "thread", wp_thread_record, thread, WP_OF_RANK) \
    X(WP_RECORD_CALL, "call", wp_call_record, call, WP_OF_RANK) \
    X(WP_RECORD_TRAFFIC, "traffic", wp_traffic_record, traffic, WP_OF_RANK) \
    X(WP_RECORD_SIZES, "sizes", wp_sizes_record, sizes, WP_OF_NODE) \
    X(WP_RECORD_UNMODELLED, "unmodelled", wp_unmodelled_record, unmodelled, WP_OF_NODE) \
    X(WP_RECORD_ENERGY, "energy", wp_energy_record, energy, WP_OF_NODE) \
    X(WP_RECORD_COUNTER, "counter", wp_counter_record, counter, WP_OF_NODE) \
    X(WP_RECORD_GAP, "gap", wp_gap_record, gap, WP_OF_NODE) \
    X(WP_RECORD_NOTE, "note", wp_note_record, note, WP_OF_RUN) \
    X(WP_RECORD_SITE, "site", wp_site_record, site, WP_OF_NODE) \
    X(WP_RECORD_HOLDER, "holder", wp_holder_record, holder, WP_OF_NODE) \
    X(WP_RECORD_REGION, "region", wp_region_record, region, WP_OF_RANK) \
    X(WP_RECORD_REGION_THREAD, "region-thread", wp_thread_record, region_thread, WP_OF_RANK) \
    X(WP_RECORD_PLACE, "place", wp_place_record, place, WP_OF_RUN) \
    X(WP_RECORD_METRIC, "metric", wp_metric_record, metric, WP_OF_NODE) \
    X(WP_RECORD_SYMBOL, "symbol", wp_symbol_record, symbol, WP_OF_RUN) \
    X(WP_RECORD_FUNCTION, "function", wp_function_record, function, WP_OF_NODE) \
    X(WP_RECORD_POWER, "power", wp_power_record, power, WP_OF_NODE) \
    X(WP_RECORD_OVERHEAD, "overhead", wp_overhead_record, overhead, WP_OF_NODE) \
    X(WP_RECORD_EXIT, "exit", wp_exit_record, exit, WP_OF_RUN) \
    X(WP_RECORD_ESTIMATE, "estimate", wp_estimate_record, estimate, WP_OF_RANK) \
    X(WP_RECORD_BYPASS, "bypass", wp_bypass_record, bypass, WP_OF_RANK) \
    X(WP_RECORD_CPU_WAIT, "cpu-wait", wp_cpu_wait_record, cpu_wait, WP_OF_RANK) \
    X(WP_RECORD_CPUS, "cpus", wp_cpus_record, cpus, WP_OF_NODE) \
    X(WP_RECORD_SHARED_CPUS, "shared-cpus", wp_shared_cpus_record, shared_cpus, WP_OF_NODE) \
    X(WP_RECORD_SAMPLING, "sampling", wp_sampling_record, sampling, WP_OF_RANK) \
    X(WP_RECORD_MODULE, "module", wp_module_record, module, WP_OF_NODE) \
    X(WP_RECORD_FRAME, "frame", wp_frame_record, frame, WP_OF_NODE) \
    X(WP_RECORD_SCOPE, "scope", wp_scope_record, scope, WP_OF_RUN) \
    X(WP_RECORD_TICKS, "ticks", wp_ticks_record, ticks, WP_OF_NODE) \
    X(WP_RECORD_TICK, "tick", wp_tick_record, tick, WP_OF_NODE) \
    X(WP_RECORD_STAND, "stand", wp_stand_record, stand, WP_OF_RANK) \
    X(WP_RECORD_AWAITED, "awaited", wp_awaited_record, awaited, WP_OF_RANK) \
    X(WP_RECORD_USAGE, "usage", wp_usage_record, usage, WP_OF_RANK) \
    X(WP_RECORD_WHOLE, "whole", wp_whole_record, whole, WP_OF_NODE) \
    X(WP_RECORD_BEFORE, "before", wp_edge_record, before, WP_OF_NODE) \
    X(WP_RECORD_AFTER, "after", wp_edge_record, after, WP_OF_NODE) \
    X(WP_RECORD_GPU, "gpu", wp_gpu_record, gpu, WP_OF_NODE) \
    X(WP_RECORD_COMMAND, "command", wp_command_record, command, WP_OF_RUN) \
    X(WP_RECORD_STRETCH, "stretch", wp_stretch_record, stretch, WP_OF_RUN) \
    X(WP_RECORD_PROFILED, "profiled", wp_profiled_record, profiled, WP_OF_RANK)
/* clang-format on */

#define WP_RECORD_CONSTANT(kind, ...) kind,
#define WP_RECORD_MEMBER(kind, word, type, member, owner) type member;

typedef enum { WP_RECORDS(WP_RECORD_CONSTANT) WP_RECORD_KINDS, WP_RECORD_OWN } wp_record_kind;

typedef struct {
    wp_record_kind kind;
    union {
        WP_RECORDS(WP_RECORD_MEMBER)
        /* Read by a layout that the reader's caller has given. `fields` is the layout's struct. */
        struct {
            const wp_record_layout *layout;
            const void *fields;
        } own;
    };
} wp_record;

/* Where the struct of any kind of record begins in a wp_record. */
enum { WP_FIELDS_OFFSET = offsetof(wp_record, own) };

extern const wp_record_layout wp_record_layouts[WP_RECORD_KINDS];

/* The first and the last word of a file. */
#define WP_FILE_HEADER "wattpath"
#define WP_FILE_TRAILER "end"

/* Longer text is cut when it is written. */
enum { WP_TEXT_LIMIT = 4096 };
