/* RAPL through LIKWID, whose daemon opens it to users on many clusters. A helper does the asking.
 */
#include "energy/likwid_reader/protocol.h"
#include "energy/rapl.h"
#include "energy/vendor.h"

#include "base/files.h"
#include "base/loaded.h"
#include "base/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 3000 };

typedef struct {
    int socket; /* -1 once the reader has failed */
    ino_t inode;
} reader;

/* The program may have closed the descriptor, and its number may now be one of its own files. */
static bool is_still_ours(const reader *helper)
{
    struct stat status;
    return fstat(helper->socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == helper->inode;
}

static void hang_up(reader *helper)
{
    if (is_still_ours(helper))
        close(helper->socket);
    helper->socket = -1;
}

static void close_reader(void *helper)
{
    hang_up(helper);
    free(helper);
}

static wp_likwid_answer ask(reader *helper, int cpu, wp_part part)
{
    wp_likwid_question question = {cpu};
    wp_copy_text(question.domain, sizeof question.domain, part == WP_PART_MEMORY ? "DRAM" : "PKG");
    wp_likwid_answer answer;
    if (is_still_ours(helper) &&
        send(helper->socket, &question, sizeof question, MSG_NOSIGNAL) == sizeof question &&
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){helper->socket, POLLIN}, 1, PATIENCE_MS)) == 1 &&
        recv(helper->socket, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer)
        return answer;
    hang_up(helper);
    return (wp_likwid_answer){.failure = EPIPE};
}

static int read_domain(const wp_counter *counter, int64_t *energy_uj)
{
    wp_likwid_answer answer = ask(counter->device, counter->cpu, counter->part);
    *energy_uj = answer.energy_uj;
    return answer.failure;
}

/* The same without what would load a tool into the reader. The caller frees the list. */
static char **plain_environment(void)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **plain = calloc(count + 1, sizeof *plain);
    for (size_t i = 0; plain && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            plain[kept++] = environ[i];
    return plain;
}

static int spawn_reader(char *library, int socket)
{
    wp_loaded_file self;
    char program[PATH_MAX];
    if (!wp_loaded_file_at((void *)spawn_reader, &self) ||
        !wp_path(program, "%s/../lib/wattpath/likwid-reader", dirname(self.path)))
        return ENOENT;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    char **variables = plain_environment();
    pid_t child;
    int cause = variables ? posix_spawn(&child, program, &files, NULL,
                                        (char *[]){program, library, NULL}, variables)
                          : ENOMEM;
    if (!cause)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    free(variables);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

/* NULL, and errno, if it cannot be started. */
static reader *start_reader(wp_sensors *sensors, char *library)
{
    int ends[2];
    reader *helper = malloc(sizeof *helper);
    if (!helper || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        free(helper);
        return NULL;
    }
    struct stat status = {0};
    fstat(ends[0], &status);
    *helper = (reader){ends[0], status.st_ino};
    int cause = spawn_reader(library, ends[1]);
    close(ends[1]);
    if (!wp_sensors_keep_open(sensors, close_reader, helper))
        return NULL;
    errno = cause;
    return cause ? NULL : helper;
}

/* Gives 0, or why LIKWID has no such counter. */
static int add_counter(wp_sensors *sensors, reader *helper, wp_rapl_domain domain, size_t cpu)
{
    wp_processor processor = wp_processor_identify(sensors->sysfs);
    wp_likwid_answer answer =
        ask(helper, (int)cpu, domain == WP_RAPL_DRAM ? WP_PART_MEMORY : WP_PART_PACKAGE);
    wp_counter *counter = answer.failure ? NULL : wp_rapl_add(sensors, processor, domain, cpu);
    if (counter) {
        counter->read = read_domain;
        counter->device = helper;
        counter->range_uj = answer.range_uj;
        /* Each reading passes through two other processes. */
        counter->period_ns = WP_POWER_PERIOD_NS;
    }
    return answer.failure;
}

static void add_counters(wp_sensors *sensors, reader *helper)
{
    wp_processor processor = wp_processor_identify(sensors->sysfs);
    int cause = 0;
    for (size_t cpu = 0; cpu < sensors->topology.cpu_count && !cause; cpu++)
        if (wp_rapl_reads_on(sensors, processor, WP_RAPL_PACKAGE, cpu) &&
            !(cause = add_counter(sensors, helper, WP_RAPL_PACKAGE, cpu)))
            add_counter(sensors, helper, WP_RAPL_DRAM, cpu);
    if (cause == ENOTSUP)
        wp_sensors_add_obstacle(sensors, false,
                                "LIKWID finds no RAPL: it does not know this processor, or was "
                                "built for perf_event.");
    else if (cause)
        wp_sensors_add_obstacle(sensors, false,
                                "LIKWID cannot reach the registers. 'likwid-powermeter' may say "
                                "why; its access daemon has to be setuid root.");
}

void wp_likwid_discover(wp_sensors *sensors)
{
    static const char *const files[] = {"liblikwid.so", "liblikwid.so.5", "liblikwid.so.4"};
    if (wp_sensors_give_way(sensors, WP_PART_PACKAGE))
        return;
    /* Loading it tells where it is, and spares a process on all the nodes that lack it. */
    void *library = wp_vendor_load(sensors, files, WP_COUNT_OF(files)), *function;
    wp_loaded_file file;
    if (!library ||
        !wp_vendor_bind(sensors, library, &(wp_vendor_symbol){"power_init", &function}, 1) ||
        !wp_loaded_file_at(function, &file))
        return;
    reader *helper = start_reader(sensors, file.path);
    if (helper)
        add_counters(sensors, helper);
    else
        wp_sensors_add_obstacle(sensors, false, "lib/wattpath/likwid-reader did not start: %s.",
                                strerror(errno));
}
