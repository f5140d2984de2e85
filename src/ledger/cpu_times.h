/*
 * Lets the node's first rank add up the kernel's figures of this process's threads, which vanish
 * when a thread ends. A thread does something here only as it first takes a slot, and as it ends.
 */
#pragma once

#include "ledger/ledger.h"
#include "os/cpus.h"

/* Stands for one thread at a time. */
typedef struct {
    _Atomic wp_offset next;
    /* The thread's id in the low half, and a count of the changes in the high half. */
    _Atomic uint64_t state;
    /* Of its earlier threads, less what the present one had when the job began. */
    _Atomic int64_t run_ns, wait_ns;
    wp_cpus last_cpus; /* of the thread that left it last */
    uint32_t generation;
} wp_cpu_entry;

typedef struct {
    _Atomic wp_offset first_entry;
    wp_cpus first_cpus; /* of the main thread, as the job began */
    /* By the ledger's clock. Each is 0 until its time has come. */
    _Atomic int64_t begun_ns, ended_ns;
    _Atomic bool is_incomplete; /* the figures of a thread could not be had */
} wp_cpu_times;

/* On the main thread, once the recorder has started. */
void wp_cpu_times_begin(void);

/* The calling thread counts from now on, with all that it has had since the job began. */
void wp_cpu_times_enter(void);

/* Enters the final figures of all threads. */
void wp_cpu_times_end(void);

/* NULL until the process has begun. */
const wp_cpu_times *wp_cpu_times_in(wp_segment *segment);

/*
 * All that an entry's threads have had, and where they may run. False if that cannot be told now.
 * `pid` is 0 for a process whose threads the caller cannot see.
 */
bool wp_cpu_entry_read(const wp_cpu_entry *entry, pid_t pid, wp_cpu_time *time, wp_cpus *cpus);
