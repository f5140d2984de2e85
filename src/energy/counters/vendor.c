#include "energy/counters/vendor.h"

#include "energy/counters/sensor.h"
#include "os/limits.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPENING_PATIENCE_S = 5 };

#define GIVE_UP(sensors, format, ...)                                                              \
    wp_sensors_add_problem(sensors, false, true, "%s was not read: " format,                       \
                           (sensors)->current->title, ##__VA_ARGS__)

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

static void adopt(wp_sensors *sensors, reader *helper, wp_counter *found)
{
    found->sensor = sensors->current;
    found->maker = found->maker ? sensors->current->library->maker : NULL;
    found->read = read_counter;
    found->device = helper;
    wp_counter *counter = WP_ARRAY_ADD(sensors->counters);
    if (counter)
        *counter = *found;
}

static int take_findings(wp_sensors *sensors, reader *helper)
{
    for (wp_finding found;;) {
        int failure = receive(helper, &found, sizeof found, OPENING_PATIENCE_S);
        if (failure || found.kind == WP_FOUND_ALL)
            return failure;
        if (found.kind == WP_FOUND_COUNTER)
            adopt(sensors, helper, &found.counter);
        else
            wp_sensors_explain(sensors, "%s", found.problem.reason);
    }
}

static void use_reader(wp_sensors *sensors, int socket)
{
    struct stat status;
    reader *helper = fstat(socket, &status) == 0 ? malloc(sizeof *helper) : NULL;
    if (!helper) {
        close(socket);
        return;
    }
    *helper = (reader){socket, status.st_ino, getpid()};
    int failure = take_findings(sensors, helper);
    helper->is_overdue = failure;
    if (failure == ETIMEDOUT)
        GIVE_UP(sensors, "its library did not answer within %d s.", OPENING_PATIENCE_S);
    else if (failure && sensors->current->library->advice)
        wp_sensors_explain(sensors, "%s", sensors->current->library->advice);
    else if (failure)
        GIVE_UP(sensors, "its library crashed or exited as it started.");
    if (failure || sensors->counters.count == sensors->first)
        close_reader(helper);
    else if (wp_sensors_keep_open(sensors, close_reader, helper))
        return;
    sensors->counters.count = sensors->first;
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

void wp_vendor_discover(wp_sensors *sensors)
{
    enum { FIRST_FILE = 3 };
    const wp_sensor *sensor = sensors->current;
    const char *words[FIRST_FILE + WP_VENDOR_FILE_LIMIT + 1] = {NULL, sensor->name, sensors->sysfs};
    size_t count = FIRST_FILE;
    for (size_t i = 0; i < WP_VENDOR_FILE_LIMIT && sensor->library->files[i]; i++)
        if (is_installed(sensor->library->files[i]))
            words[count++] = sensor->library->files[i];
    int socket;
    if (count == FIRST_FILE)
        wp_sensors_explain(sensors, "%s is not on the library path.", sensor->library->files[0]);
    else if (wp_processes_are_scarce())
        GIVE_UP(sensors, "ulimit -u leaves no process to spare for its library.");
    else if ((socket = wp_reader_process_start((char **)words)) < 0)
        GIVE_UP(sensors, "lib/wattpath/sensor-reader did not start: %s.", strerror(errno));
    else
        use_reader(sensors, socket);
}
