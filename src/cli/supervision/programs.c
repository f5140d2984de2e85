#include "cli/supervision/programs.h"

#include "base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int wp_why_not_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

int wp_find_program(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return wp_path(path, "%s", name) ? wp_why_not_runnable(name) : ENAMETOOLONG;
    const char *list = getenv("PATH");
    int cause = ENOENT;
    for (const char *entry = list ? list : "/bin:/usr/bin";; entry++) {
        int length = (int)strcspn(entry, ":");
        if (wp_path(path, "%.*s/%s", length ? length : 1, length ? entry : ".", name)) {
            int failure = wp_why_not_runnable(path);
            if (!failure)
                return 0;
            if (failure == EACCES && access(path, F_OK) == 0)
                cause = failure;
        }
        entry += length;
        if (!*entry)
            return cause;
    }
}
