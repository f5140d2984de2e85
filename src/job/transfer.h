/*
 * Carries a file of any size from one member of a group to another. Each piece is sent only when
 * it is asked for, so that many senders never fill the receiver's memory.
 */
#pragma once

#include "job/group.h"

#include <sys/types.h>

/* As pread, and short only at the end. */
typedef ssize_t wp_piece_reader(void *context, void *piece, size_t size, off_t offset);
/* False ends the transfer. */
typedef bool wp_piece_taker(void *context, const void *piece, size_t size);

/* Returns 0, or the errno value with which `read` failed. */
int wp_send_file(const wp_group *group, int to, wp_piece_reader *read, void *context);
/* Whether all of it was read and taken. */
bool wp_receive_file(const wp_group *group, int from, wp_piece_taker *take, void *context);

/* A file in memory. */
typedef struct {
    char *data;
    size_t size;
} wp_memory_file;

void wp_send_bytes(const wp_group *group, int to, const void *data, size_t size);
/* Appends to what `file` holds, which the caller frees. A failure adds nothing. */
bool wp_receive_bytes(const wp_group *group, int from, wp_memory_file *file);
