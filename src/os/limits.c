#include "os/limits.h"

#include "base/files.h"
#include "base/text.h"
#include "launch/launcher.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* For the launcher, the helpers of MPI, and programs that start more threads than CPUs. */
    SPARE_TASKS = 512,
    /* The threads for samples, for checkpoints and for slow sensors. */
    OWN_THREADS = 3,
    /* The C library reserves this much for each thread that calls malloc. */
    ARENA_BYTES = 64 << 20,
    THREADS_SHARE = 64
};

static bool owns_address_space;

static rlim_t limit_of(int resource)
{
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

static int64_t tasks_of_user(void)
{
    int64_t tasks = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        char status[4096];
        if (*entry->d_name >= '1' && *entry->d_name <= '9' &&
            wp_read_text(status, sizeof status, "/proc/%s/status", entry->d_name) &&
            wp_number_after(status, "\nUid:") == getuid())
            tasks += WP_MAX(wp_number_after(status, "\nThreads:"), 1);
    }
    if (processes)
        closedir(processes);
    return tasks;
}

/* What a job on this node may plausibly start. */
static int64_t tasks_wanted(void)
{
    const char *team = getenv("OMP_NUM_THREADS");
    int64_t threads = WP_MIN(WP_MAX(team ? strtoll(team, NULL, 10) : 1, 1), INT32_MAX);
    int64_t asked = threads * WP_MAX(wp_launch_from_environment().local_size, 1);
    return SPARE_TASKS + 2 * WP_MAX(asked, sysconf(_SC_NPROCESSORS_ONLN));
}

static bool judge_processes(void)
{
    rlim_t limit = limit_of(RLIMIT_NPROC);
    if (limit > INT32_MAX)
        return false;
    int64_t most = (int64_t)limit - tasks_wanted();
    /* The count for all users is cheap, and nearly always settles it. */
    char load[128];
    int64_t all =
        wp_read_text(load, sizeof load, "/proc/loadavg") ? wp_number_after(load, "/") : -1;
    return most <= 0 || ((all <= 0 || all > most) && tasks_of_user() > most);
}

bool wp_processes_are_scarce(void)
{
    static _Atomic enum { UNKNOWN, SCARCE, PLENTY } verdict;
    if (verdict == UNKNOWN) {
        int saved_errno = errno;
        verdict = judge_processes() ? SCARCE : PLENTY;
        errno = saved_errno;
    }
    return verdict == SCARCE;
}

/* The columns of /proc/PID/statm. */
enum { COLUMN_SIZE = 0, COLUMN_DATA = 5 };

static size_t room_under(int resource, int column)
{
    rlim_t limit = owns_address_space ? RLIM_INFINITY : limit_of(resource);
    if (limit == RLIM_INFINITY)
        return SIZE_MAX;
    int saved_errno = errno;
    char text[256], *rest = text;
    rlim_t pages = 0;
    if (wp_read_text(text, sizeof text, "/proc/thread-self/statm"))
        for (int i = 0; i <= column; i++)
            pages = strtoull(rest, &rest, 10);
    errno = saved_errno;
    return limit - WP_MIN(pages * (rlim_t)getpagesize(), limit);
}

size_t wp_address_room(void)
{
    return room_under(RLIMIT_AS, COLUMN_SIZE);
}

static size_t stack_bytes(void)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_getattr_default_np(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return bytes;
}

static const char *judge_threads(void)
{
    if (wp_processes_are_scarce())
        return "ulimit -u";
    if (wp_address_room() / THREADS_SHARE < OWN_THREADS * (stack_bytes() + ARENA_BYTES))
        return "ulimit -v";
    /* Neither shared memory nor the unused part of an arena counts against this one. */
    if (room_under(RLIMIT_DATA, COLUMN_DATA) / THREADS_SHARE < OWN_THREADS * stack_bytes())
        return "ulimit -d";
    return "";
}

const char *wp_limit_on_threads(void)
{
    static _Atomic(const char *) verdict;
    if (!verdict)
        verdict = judge_threads();
    return *verdict ? verdict : NULL;
}

void wp_own_address_space(void)
{
    owns_address_space = true;
}
