/* Preloaded, it stands in for a kernel that does not count how long threads wait for a CPU. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = va_arg(arguments, int);
    va_end(arguments);
    if (!strstr(path, "/schedstat"))
        return openat(AT_FDCWD, path, flags, mode);
    errno = ENOENT;
    return -1;
}
