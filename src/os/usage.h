/*
 * The bytes that a process has read and written, and its memory. A `pid` of 0 is the calling
 * process. What cannot be told is -1.
 */
#pragma once

#include "base/own_io.h"

typedef struct {
    int64_t read_bytes, written_bytes;
} wp_io_bytes;

/*
 * What has passed through the read and write calls of its threads, and of the children that it has
 * waited for. Left out are wattpath's threads that still run, and `own` unless that is NULL.
 */
wp_io_bytes wp_program_io(pid_t pid, const wp_own_io *own);

/* Between two such readings. */
wp_io_bytes wp_io_between(wp_io_bytes before, wp_io_bytes after);

/* The most that has been resident at once. */
int64_t wp_peak_memory_bytes(pid_t pid);

/* How much of these pages counts as resident in the calling process; 0 if that is not known. */
int64_t wp_resident_bytes(const void *pages, size_t size);

/*
 * For a thread of wattpath's that ends before the job does, so that its bytes stay wattpath's. If
 * it is the last, it goes on to run the program's exit handlers, as one of the program's.
 */
void wp_own_thread_retire(void);
