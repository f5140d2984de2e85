/*
 * Usage: likwid-reader LIBRARY
 *
 * Reads RAPL through LIKWID for another process. LIKWID forks, sets signal handlers and calls
 * exit() when its daemon fails, and none of that may happen inside a measured program.
 */
#include "energy/likwid_reader/protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Every release has these; those after them are newer, and none is a package or its memory. */
enum { DOMAIN_COUNT = 4, MOST_READINGS = 256 };

/* Its fields differ between releases, so only LIKWID looks inside. */
typedef struct {
    uint64_t space[8];
} power_record;

static struct {
    int (*find_topology)(void), (*connect)(void), (*add_cpu)(int cpu), (*find_power)(int cpu);
    int (*start)(power_record *, int cpu, int domain), (*stop)(power_record *, int cpu, int domain);
    double (*joules)(const power_record *), (*unit)(int domain);
    void (*disconnect)(void);
    const char **domain_names;
} likwid;

static struct reading {
    int cpu, domain;
    power_record record;
} readings[MOST_READINGS];
static size_t reading_count;

static bool load(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    const struct {
        const char *name;
        void *pointer;
    } symbols[] = {
        {"topology_init", &likwid.find_topology},
        {"HPMinit", &likwid.connect},
        {"HPMaddThread", &likwid.add_cpu},
        {"HPMfinalize", &likwid.disconnect},
        {"power_init", &likwid.find_power},
        {"power_start", &likwid.start},
        {"power_stop", &likwid.stop},
        {"power_printEnergy", &likwid.joules},
        {"power_getEnergyUnit", &likwid.unit},
        {"power_names", &likwid.domain_names},
    };
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *address = library ? dlsym(library, symbols[i].name) : NULL;
        if (!address)
            return false;
        memcpy(symbols[i].pointer, &address, sizeof address);
    }
    return likwid.find_topology() == 0 && likwid.connect() == 0;
}

/* The numbers differ between Intel and AMD, and the names are right once power_init has run. */
static int domain_named(const wp_likwid_question *question)
{
    for (int domain = 0; domain < DOMAIN_COUNT; domain++)
        if (likwid.domain_names[domain] &&
            strncmp(likwid.domain_names[domain], question->domain, sizeof question->domain) == 0)
            return domain;
    return -1;
}

static struct reading *find_reading(const wp_likwid_question *question, int32_t *failure)
{
    static bool has_power;
    for (size_t i = 0; i < reading_count; i++)
        if (readings[i].cpu == question->cpu && readings[i].domain == domain_named(question))
            return &readings[i];
    *failure = EACCES;
    if (reading_count == MOST_READINGS || likwid.add_cpu(question->cpu) < 0)
        return NULL;
    *failure = ENOTSUP;
    has_power = has_power || likwid.find_power(question->cpu) > 0;
    struct reading *added = &readings[reading_count];
    *added = (struct reading){question->cpu, domain_named(question)};
    if (!has_power || added->domain < 0 ||
        likwid.start(&added->record, added->cpu, added->domain) != 0)
        return NULL;
    reading_count++;
    return added;
}

/* The energy since one start is a running total, which wraps with the 32 bits of the register. */
static wp_likwid_answer answer_to(wp_likwid_question question)
{
    wp_likwid_answer answer = {question};
    struct reading *found = find_reading(&question, &answer.failure);
    if (!found)
        return answer;
    double range_j = ldexp(likwid.unit(found->domain), 32);
    bool read = range_j > 0 && likwid.stop(&found->record, found->cpu, found->domain) == 0;
    answer.failure = read ? 0 : EIO;
    if (read) {
        answer.energy_uj = llround(fmod(likwid.joules(&found->record), range_j) * 1e6);
        answer.range_uj = llround(range_j * 1e6);
    }
    return answer;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    /* As an orphan in a session of its own, it is no child for the program to wait for or kill. */
    pid_t orphan = fork();
    if (orphan != 0)
        return orphan < 0;
    setsid();
    for (int descriptor = STDERR_FILENO + 1; descriptor < 65536; descriptor++)
        close(descriptor);
    /* Nor may LIKWID's daemon keep the socket open, or this process could not be seen to end. */
    int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDOUT_FILENO, STDIN_FILENO);
    if (!load(argv[1]))
        return 1;
    for (wp_likwid_question question;
         recv(socket, &question, sizeof question, 0) == sizeof question;) {
        wp_likwid_answer answer = answer_to(question);
        send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    likwid.disconnect();
    return 0;
}
