#include "format/trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool open_with(wp_trace_file *file, int flags)
{
    struct stat status;
    file->descriptor = open(file->path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
    /* In a program that has closed its standard streams, its output would land in the trace. */
    if (file->descriptor >= 0 && file->descriptor <= STDERR_FILENO) {
        int low = file->descriptor;
        file->descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

/* The program may have closed the descriptor, and have a file of its own under that number. */
static bool is_ours(const wp_trace_file *file)
{
    struct stat status;
    return fstat(file->descriptor, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

static bool is_ready(wp_trace_file *file)
{
    return is_ours(file) || open_with(file, 0);
}

bool wp_trace_file_create(wp_trace_file *file, const char *path, wp_trace_header *header)
{
    header->checksum = wp_trace_header_checksum(header);
    if (!wp_path(file->path, "%s", path) || !open_with(file, O_CREAT | O_EXCL))
        return false;
    if (wp_write_all(file->descriptor, header, sizeof *header))
        return true;
    int cause = errno;
    wp_trace_file_close(file);
    unlink(path);
    errno = cause;
    return false;
}

bool wp_trace_file_open(wp_trace_file *file, const char *path)
{
    return wp_path(file->path, "%s", path) && open_with(file, 0);
}

bool wp_trace_file_append(wp_trace_file *file, const void *data, size_t size)
{
    return is_ready(file) && wp_write_all(file->descriptor, data, size);
}

ssize_t wp_trace_file_read(wp_trace_file *file, void *data, size_t size, off_t offset)
{
    return is_ready(file) ? TEMP_FAILURE_RETRY(pread(file->descriptor, data, size, offset)) : -1;
}

bool wp_trace_file_seal(wp_trace_file *file, wp_trace_header *header, size_t spare_bytes)
{
    if (!is_ready(file))
        return false;
    off_t size = lseek(file->descriptor, 0, SEEK_END);
    off_t kept = WP_MAX(size - (off_t)spare_bytes, (off_t)sizeof *header);
    if (spare_bytes && size > kept && ftruncate(file->descriptor, kept) != 0)
        return false;
    header->file_bytes = kept;
    header->checksum = wp_trace_header_checksum(header);
    return fcntl(file->descriptor, F_SETFL, 0) == 0 && lseek(file->descriptor, 0, SEEK_SET) == 0 &&
           wp_write_all(file->descriptor, header, sizeof *header);
}

bool wp_trace_file_close(wp_trace_file *file)
{
    bool closed = !is_ours(file) || close(file->descriptor) == 0;
    file->descriptor = -1;
    return closed;
}
