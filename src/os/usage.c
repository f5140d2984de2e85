#include "os/usage.h"

#include "base/files.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static const wp_io_bytes unknown_io = {-1, -1};

typedef struct {
    char path[32];
} proc_folder;

/* In a namespace of its own, a process may have another number in /proc than getpid gives. */
static proc_folder folder_of(pid_t pid, const char *own_name)
{
    proc_folder folder;
    if (pid)
        snprintf(folder.path, sizeof folder.path, "/proc/%d", pid);
    else
        snprintf(folder.path, sizeof folder.path, "/proc/%s", own_name);
    return folder;
}

static wp_io_bytes read_io(const char *folder)
{
    char text[128];
    if (!wp_read_text(text, sizeof text, "%s/io", folder))
        return unknown_io;
    return (wp_io_bytes){wp_number_after(text, "rchar:"), wp_number_after(text, "wchar:")};
}

static wp_io_bytes io_of_own_threads(const char *process)
{
    wp_io_bytes sum = {0};
    char folder[64], name[32];
    snprintf(folder, sizeof folder, "%s/task", process);
    DIR *tasks = opendir(folder);
    if (!tasks)
        return unknown_io;
    for (const struct dirent *task; (task = readdir(tasks));) {
        snprintf(folder, sizeof folder, "%s/task/%.12s", process, task->d_name);
        if (*task->d_name == '.' || !wp_read_text(name, sizeof name, "%s/comm", folder) ||
            strcmp(name, WP_THREAD_NAME) != 0)
            continue;
        wp_io_bytes thread = read_io(folder);
        sum.read_bytes += WP_MAX(thread.read_bytes, 0);
        sum.written_bytes += WP_MAX(thread.written_bytes, 0);
    }
    closedir(tasks);
    return sum;
}

wp_io_bytes wp_io_between(wp_io_bytes before, wp_io_bytes after)
{
    if (before.read_bytes < 0 || before.written_bytes < 0 || after.read_bytes < 0 ||
        after.written_bytes < 0)
        return unknown_io;
    return (wp_io_bytes){WP_MAX(after.read_bytes - before.read_bytes, 0),
                         WP_MAX(after.written_bytes - before.written_bytes, 0)};
}

wp_io_bytes wp_program_io(pid_t pid, const wp_own_io *own)
{
    enum { ATTEMPTS = 3 };
    proc_folder process = folder_of(pid, "self");
    wp_io_bytes all = read_io(process.path), ours = unknown_io;
    /* A checkpoint that was written between the two readings would pass for the program's. */
    for (int attempt = 0; attempt < ATTEMPTS && all.written_bytes >= 0; attempt++) {
        int64_t written_before = all.written_bytes;
        ours = io_of_own_threads(process.path);
        if (own && ours.read_bytes >= 0) {
            ours.read_bytes += atomic_load(&own->read_bytes);
            ours.written_bytes += atomic_load(&own->written_bytes);
        }
        all = read_io(process.path);
        if (all.written_bytes == written_before)
            break;
    }
    return wp_io_between(ours, all);
}

void wp_own_thread_retire(void)
{
    wp_io_bytes own = read_io("/proc/thread-self");
    wp_own_io_add(WP_MAX(own.read_bytes, 0), WP_MAX(own.written_bytes, 0));
    prctl(PR_SET_NAME, WP_THREAD_NAME "-ended");
}

int64_t wp_peak_memory_bytes(pid_t pid)
{
    /* A main thread that has ended shows no memory, so a process asks through the calling one. */
    char status[4096];
    int64_t kib =
        wp_read_text(status, sizeof status, "%s/status", folder_of(pid, "thread-self").path)
            ? wp_number_after(status, "\nVmHWM:")
            : -1;
    return kib < 0 ? -1 : kib * 1024;
}

/* smaps has this too, but walks all of the program's memory for it, and holds up its mmap calls. */
int64_t wp_resident_bytes(const void *pages, size_t size)
{
    enum { PRESENT_BIT = 63 };
    int descriptor = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE), present = 0;
    size_t page = (uintptr_t)pages / page_bytes, end = page + (size + page_bytes - 1) / page_bytes;
    for (uint64_t entries[256]; page < end;) {
        size_t count = WP_MIN(end - page, WP_COUNT_OF(entries)), bytes = count * sizeof *entries;
        if (pread(descriptor, entries, bytes, (off_t)(page * sizeof *entries)) != (ssize_t)bytes)
            break;
        for (size_t i = 0; i < count; i++)
            present += entries[i] >> PRESENT_BIT;
        page += count;
    }
    close(descriptor);
    return (int64_t)(present * page_bytes);
}
