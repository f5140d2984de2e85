/* Which threads of a node had too few CPUs between them, and how much of their wait that caused. */
#pragma once

#include "format/results/writer.h"
#include "os/cpus.h"

typedef struct {
    int64_t rank;
    wp_cpu_time measured;
    wp_cpus cpus; /* that it was bound to for most of its waiting */
} wp_placed_thread;

/* Writes a record for each such set of CPUs. The threads come in the order of their ranks. */
void wp_write_shared_cpus(wp_writer *writer, const wp_placed_thread *const *threads, size_t count);
