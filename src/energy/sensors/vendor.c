/* The sensors of vendors' libraries. Each library runs in a process of its own (reader/). */
#include "energy/sensors/protocol.h"
#include "energy/sensors/reader_process.h"
#include "energy/sensors/source.h"
#include "os/limits.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 6, OPENING_PATIENCE_S = 5 };

typedef struct {
    char *name; /* as the reader knows it */
    char *files[MOST_FILES];
    const char *maker;  /* of its GPUs */
    const char *advice; /* for when the library ends its process */
} vendor;

typedef struct {
    int socket;
    ino_t inode;
    pid_t owner;     /* a forked child shares the socket, and must leave the reader running */
    bool is_overdue; /* it has yet to answer a question that was given up */
    int64_t cpu_ns;
} reader;

/* The program may have closed the descriptor, and its number may now be one of its own files. */
static bool is_still_ours(const reader *helper)
{
    struct stat status;
    return helper->owner == getpid() && fstat(helper->socket, &status) == 0 &&
           S_ISSOCK(status.st_mode) && status.st_ino == helper->inode;
}

/* Gives 0, ETIMEDOUT, or EPIPE once the reader has ended. */
static int receive(const reader *helper, void *packet, size_t size, int patience_s)
{
    int64_t deadline_ns = wp_monotonic_ns() + patience_s * WP_NS_PER_S;
    int ready;
    do {
        int left_ms = (int)(WP_MAX(deadline_ns - wp_monotonic_ns(), 0) / WP_NS_PER_MS);
        ready = poll(&(struct pollfd){helper->socket, POLLIN}, 1, left_ms);
    } while (ready < 0 && errno == EINTR);
    if (ready <= 0)
        return ETIMEDOUT;
    return is_still_ours(helper) &&
                   recv(helper->socket, packet, size, MSG_DONTWAIT) == (ssize_t)size
               ? 0
               : EPIPE;
}

static int read_counter(const wp_counter *counter, int64_t *reading)
{
    reader *helper = counter->device;
    wp_reader_answer answer;
    if (!is_still_ours(helper))
        return EPIPE;
    int failure = helper->is_overdue ? receive(helper, &answer, sizeof answer, 0) : 0;
    if (failure)
        return failure;
    if (send(helper->socket, &counter->address, sizeof counter->address, MSG_NOSIGNAL) < 0)
        return EPIPE;
    failure = receive(helper, &answer, sizeof answer, WP_READER_PATIENCE_S);
    helper->is_overdue = failure;
    if (failure)
        return failure;
    helper->cpu_ns = answer.cpu_ns;
    *reading = answer.reading;
    return (int)answer.failure;
}

/* It awaits the end, so that the next job does not find a collection that is about to stop. */
static void close_reader(void *device)
{
    reader *helper = device;
    if (is_still_ours(helper)) {
        shutdown(helper->socket, SHUT_WR);
        receive(helper, &(char){0}, 1, helper->is_overdue ? 0 : WP_READER_PATIENCE_S);
        close(helper->socket);
    }
    free(helper);
}

int64_t wp_sensors_readers_cpu_ns(const wp_sensors *sensors)
{
    int64_t cpu_ns = 0;
    for (size_t i = 0; i < sensors->devices.count; i++)
        if (sensors->devices.items[i].close == close_reader)
            cpu_ns += ((const reader *)sensors->devices.items[i].device)->cpu_ns;
    return cpu_ns;
}

static void adopt(wp_sensors *sensors, const vendor *source, reader *helper, wp_counter *found)
{
    found->source = sensors->source;
    found->family = sensors->family;
    found->maker = found->maker ? source->maker : NULL;
    found->read = read_counter;
    found->device = helper;
    wp_counter *counter = WP_ARRAY_ADD(sensors->counters);
    if (counter)
        *counter = *found;
}

static int take_findings(wp_sensors *sensors, const vendor *source, reader *helper)
{
    for (wp_finding found;;) {
        int failure = receive(helper, &found, sizeof found, OPENING_PATIENCE_S);
        if (failure || found.kind == WP_FOUND_ALL)
            return failure;
        if (found.kind == WP_FOUND_COUNTER)
            adopt(sensors, source, helper, &found.counter);
        else
            wp_sensors_add_obstacle(sensors, false, "%s", found.obstacle.reason);
    }
}

static void use_reader(wp_sensors *sensors, const vendor *source, int socket)
{
    struct stat status;
    reader *helper = fstat(socket, &status) == 0 ? malloc(sizeof *helper) : NULL;
    if (!helper) {
        close(socket);
        return;
    }
    *helper = (reader){socket, status.st_ino, getpid()};
    size_t first = sensors->counters.count;
    int failure = take_findings(sensors, source, helper);
    helper->is_overdue = failure;
    if (failure == ETIMEDOUT)
        wp_sensors_give_up(sensors, "its library did not answer within %d s.", OPENING_PATIENCE_S);
    else if (failure && source->advice)
        wp_sensors_add_obstacle(sensors, false, "%s", source->advice);
    else if (failure)
        wp_sensors_give_up(sensors, "its library crashed or exited as it started.");
    if (failure || sensors->counters.count == first)
        close_reader(helper);
    else if (wp_sensors_keep_open(sensors, close_reader, helper))
        return;
    sensors->counters.count = first;
}

/* This runs none of the library's code: the loader only looks for the file. */
static bool is_installed(const char *file)
{
    dlerror();
    void *loaded = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (loaded)
        dlclose(loaded);
    const char *message = dlerror();
    return !message || !strstr(message, strerror(ENOENT));
}

static void discover(wp_sensors *sensors, const vendor *source)
{
    enum { FIRST_FILE = 3 };
    char *words[FIRST_FILE + MOST_FILES + 1] = {NULL, source->name, (char *)sensors->sysfs};
    size_t count = FIRST_FILE;
    for (size_t i = 0; i < MOST_FILES && source->files[i]; i++)
        if (is_installed(source->files[i]))
            words[count++] = source->files[i];
    int socket;
    if (count == FIRST_FILE)
        wp_sensors_add_obstacle(sensors, false, "%s is not on the library path.", source->files[0]);
    else if (wp_processes_are_scarce())
        wp_sensors_give_up(sensors, "ulimit -u leaves no process to spare for its library.");
    else if ((socket = wp_reader_process_start(words)) < 0)
        wp_sensors_give_up(sensors, "lib/wattpath/sensor-reader did not start: %s.",
                           strerror(errno));
    else
        use_reader(sensors, source, socket);
}

void wp_likwid_discover(wp_sensors *sensors)
{
    static const vendor likwid = {
        "likwid", {"liblikwid.so", "liblikwid.so.5", "liblikwid.so.4"}, .advice = WP_LIKWID_ADVICE};
    if (!wp_sensors_give_way(sensors, WP_PART_PACKAGE))
        discover(sensors, &likwid);
}

void wp_nvml_discover(wp_sensors *sensors)
{
    static const vendor nvml = {"nvml", {"libnvidia-ml.so.1"}, "NVIDIA"};
    discover(sensors, &nvml);
}

void wp_rocm_smi_discover(wp_sensors *sensors)
{
    static const vendor rocm_smi = {"rocm_smi",
                                    {"librocm_smi64.so", "librocm_smi64.so.1", "librocm_smi64.so.7",
                                     "librocm_smi64.so.6", "librocm_smi64.so.5",
                                     "/opt/rocm/lib/librocm_smi64.so"},
                                    "AMD"};
    discover(sensors, &rocm_smi);
}

void wp_amd_smi_discover(wp_sensors *sensors)
{
    static const vendor amd_smi = {"amd_smi",
                                   {"libamd_smi.so", "libamd_smi.so.26", "libamd_smi.so.25",
                                    "libamd_smi.so.24", "/opt/rocm/lib/libamd_smi.so"},
                                   "AMD"};
    if (!wp_sensors_give_way(sensors, WP_PART_GPU))
        discover(sensors, &amd_smi);
}

void wp_hdeem_discover(wp_sensors *sensors)
{
    static const vendor hdeem = {"hdeem", {"libhdeem.so", "libhdeem.so.2", "libhdeem.so.1"}};
    discover(sensors, &hdeem);
}
