#include "base/files.h"

#include "base/own_io.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool format_path(char path[PATH_MAX], const char *format, va_list arguments)
{
    if (vsnprintf(path, PATH_MAX, format, arguments) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool wp_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool fits = format_path(path, format, arguments);
    va_end(arguments);
    return fits;
}

static bool read_text(char *text, size_t size, const char *path_format, va_list arguments)
{
    char path[PATH_MAX];
    if (!format_path(path, path_format, arguments))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    ssize_t length = wp_own_read(descriptor, text, size - 1);
    int cause = errno;
    close(descriptor);
    errno = cause;
    if (length < 0)
        return false;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return true;
}

bool wp_read_text(char *text, size_t size, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    bool done = read_text(text, size, path_format, arguments);
    va_end(arguments);
    return done;
}

bool wp_read_integer(int64_t *value, const char *path_format, ...)
{
    char text[64];
    va_list arguments;
    va_start(arguments, path_format);
    bool done = read_text(text, sizeof text, path_format, arguments);
    va_end(arguments);
    if (!done)
        return false;
    if (wp_parse_integer(text, value))
        return true;
    errno = EINVAL;
    return false;
}

bool wp_write_all(int descriptor, const void *data, size_t size)
{
    sigset_t fatal, previous;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &previous);

    int cause = 0;
    for (const char *rest = data; size > 0 && !cause;) {
        ssize_t written = wp_own_write(descriptor, rest, size);
        if (written > 0) {
            rest += written;
            size -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            cause = written == 0 ? EIO : errno;
        }
    }
    if (cause == EPIPE || cause == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = cause;
    return !cause;
}

static bool write_file(const char *path, int flags, const void *data, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return false;
    int cause = wp_write_all(descriptor, data, size) ? 0 : errno;
    /* Network file systems report a full disk only here. */
    if (close(descriptor) != 0 && !cause)
        cause = errno;
    if (cause)
        unlink(path);
    errno = cause;
    return !cause;
}

bool wp_create_file(const char *path, const void *data, size_t size)
{
    return write_file(path, O_EXCL, data, size);
}

static bool replace_file(const char *path, int flags, const void *data, size_t size)
{
    char draft[PATH_MAX];
    return wp_path(draft, "%s.part", path) && write_file(draft, O_TRUNC | flags, data, size) &&
           rename(draft, path) == 0;
}

bool wp_replace_file(const char *path, const void *data, size_t size)
{
    return replace_file(path, 0, data, size);
}

bool wp_replace_file_durably(const char *path, const void *data, size_t size)
{
    return replace_file(path, O_DSYNC, data, size);
}

bool wp_make_directories(const char *path)
{
    char prefix[PATH_MAX];
    if (!wp_path(prefix, "%s/", path))
        return false;
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(prefix, F_OK) != 0 && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    /* With its final slash, the path resolves only if it is a directory. */
    return access(prefix, F_OK) == 0;
}

bool wp_absolute_path(char absolute[PATH_MAX], const char *path)
{
    char here[PATH_MAX];
    if (path[0] == '/')
        return wp_path(absolute, "%s", path);
    return getcwd(here, sizeof here) && wp_path(absolute, "%s/%s", here, path);
}
