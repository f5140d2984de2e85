#include "base/own_io.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static _Atomic(wp_own_io *) present_count;

void wp_own_io_count_in(wp_own_io *count)
{
    atomic_store(&present_count, count);
}

void wp_own_io_add(int64_t read_bytes, int64_t written_bytes)
{
    wp_own_io *count = atomic_load(&present_count);
    if (!count)
        return;
    atomic_fetch_add(&count->read_bytes, read_bytes);
    atomic_fetch_add(&count->written_bytes, written_bytes);
}

/* NULL if the call that gave `length` is not to be counted. */
static wp_own_io *count_for(ssize_t length)
{
    wp_own_io *count = length > 0 ? atomic_load(&present_count) : NULL;
    char name[16] = "";
    if (count)
        prctl(PR_GET_NAME, name);
    return strcmp(name, WP_THREAD_NAME) == 0 ? NULL : count;
}

ssize_t wp_own_read(int descriptor, void *data, size_t size)
{
    ssize_t length = read(descriptor, data, size);
    wp_own_io *count = count_for(length);
    if (count)
        atomic_fetch_add(&count->read_bytes, length);
    return length;
}

ssize_t wp_own_write(int descriptor, const void *data, size_t size)
{
    ssize_t length = write(descriptor, data, size);
    wp_own_io *count = count_for(length);
    if (count)
        atomic_fetch_add(&count->written_bytes, length);
    return length;
}
