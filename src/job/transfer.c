#include "job/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A shorter piece is the last. */
static char piece[256 << 10];

int wp_send_file(const wp_group *group, int to, wp_piece_reader *read, void *context)
{
    for (off_t offset = 0;; offset += sizeof piece) {
        bool is_wanted;
        group->ops->receive(group, &is_wanted, sizeof is_wanted, to);
        if (!is_wanted)
            return 0;
        int64_t size = read(context, piece, sizeof piece, offset);
        int failure = size < 0 ? errno : 0;
        group->ops->send(group, &size, sizeof size, to);
        if (size > 0)
            group->ops->send(group, piece, (size_t)size, to);
        if (size != sizeof piece)
            return failure;
    }
}

bool wp_receive_file(const wp_group *group, int from, wp_piece_taker *take, void *context)
{
    for (bool is_wanted = true;;) {
        group->ops->send(group, &is_wanted, sizeof is_wanted, from);
        if (!is_wanted)
            return false;
        int64_t size;
        group->ops->receive(group, &size, sizeof size, from);
        if (size <= 0)
            return size == 0;
        group->ops->receive(group, piece, (size_t)size, from);
        is_wanted = take(context, piece, (size_t)size);
        if (size != sizeof piece)
            return is_wanted;
    }
}

static ssize_t read_memory(void *context, void *into, size_t size, off_t offset)
{
    const wp_memory_file *file = context;
    size = WP_MIN(size, file->size - (size_t)offset);
    if (size)
        memcpy(into, file->data + offset, size);
    return (ssize_t)size;
}

void wp_send_bytes(const wp_group *group, int to, const void *data, size_t size)
{
    wp_send_file(group, to, read_memory, &(wp_memory_file){(char *)data, size});
}

static bool append(void *context, const void *data, size_t size)
{
    wp_memory_file *file = context;
    char *longer = realloc(file->data, file->size + size);
    if (!longer)
        return false;
    memcpy(longer + file->size, data, size);
    *file = (wp_memory_file){longer, file->size + size};
    return true;
}

bool wp_receive_bytes(const wp_group *group, int from, wp_memory_file *file)
{
    size_t size_before = file->size;
    bool is_whole = wp_receive_file(group, from, append, file);
    if (!is_whole)
        file->size = size_before;
    return is_whole;
}
