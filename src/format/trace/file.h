/* The trace file of a node, to which all its ranks append. Failures leave their cause in errno. */
#pragma once

#include "format/trace/format.h"

#include <sys/types.h>

typedef struct {
    char path[PATH_MAX];
    int descriptor;
    dev_t device;
    ino_t inode;
} wp_trace_file;

/* Makes a file that must not exist yet, and opens it. */
bool wp_trace_file_create(wp_trace_file *file, const char *path, wp_trace_header *header);
bool wp_trace_file_open(wp_trace_file *file, const char *path);

/* In one write, which the kernel keeps apart from those of the node's other ranks. */
bool wp_trace_file_append(wp_trace_file *file, const void *data, size_t size);

/* The number of bytes read, 0 at the end, or -1. */
ssize_t wp_trace_file_read(wp_trace_file *file, void *data, size_t size, off_t offset);

/* Replaces the header, and gives up to `spare_bytes` back to the disk. Nothing may follow. */
bool wp_trace_file_seal(wp_trace_file *file, wp_trace_header *header, size_t spare_bytes);

/* Network file systems report a full disk only here. */
bool wp_trace_file_close(wp_trace_file *file);
