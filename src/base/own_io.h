/* Tells what wattpath reads and writes inside a program from what the program does. */
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

/* The name of every thread of wattpath's own. The kernel counts the bytes of each thread. */
#define WP_THREAD_NAME "wattpath"

/* What wattpath has read and written on the program's threads. */
typedef struct {
    _Atomic int64_t read_bytes, written_bytes;
} wp_own_io;

/* From now on the next three add to `count`, which must last as long as the process. */
void wp_own_io_count_in(wp_own_io *count);

/* For bytes that the kernel is about to count as the process's. */
void wp_own_io_add(int64_t read_bytes, int64_t written_bytes);

/* read(2) and write(2). */
ssize_t wp_own_read(int descriptor, void *data, size_t size);
ssize_t wp_own_write(int descriptor, const void *data, size_t size);
