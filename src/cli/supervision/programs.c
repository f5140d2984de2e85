#include "cli/supervision/programs.h"

#include "base/files.h"
#include "launch/launcher.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

bool wp_is_launcher(const char *program)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun"};
    const char *name = basename(program);
    for (size_t i = 0; i < WP_COUNT_OF(launchers); i++)
        if (strncmp(name, launchers[i], strlen(launchers[i])) == 0)
            return true;
    return false;
}

/* The names of a program's libraries lie near its start, behind its table of symbols. */
static bool links_mpi(const char *path)
{
    enum { SEARCHED_BYTES = 16 << 20 };
    static const char name[] = "\0libmpi";
    struct stat status;
    int descriptor = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > SELFMAG
                         ? open(path, O_RDONLY | O_CLOEXEC)
                         : -1;
    if (descriptor < 0)
        return false;
    size_t size = (size_t)WP_MIN(status.st_size, SEARCHED_BYTES);
    char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (data == MAP_FAILED)
        return false;
    bool found = memcmp(data, ELFMAG, SELFMAG) == 0 && memmem(data, size, name, sizeof name - 1);
    munmap(data, size);
    return found;
}

bool wp_command_links_mpi(char *const *command)
{
    char path[PATH_MAX];
    for (char *const *word = command; *word; word++)
        if ((word == command || strchr(*word, '/')) && wp_find_program(*word, path) == 0 &&
            links_mpi(path))
            return true;
    return false;
}

bool wp_is_launched(const char *program)
{
    return wp_is_launcher(program) || wp_launch_from_environment().size > 0;
}
