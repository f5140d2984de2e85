/*
 * A library to preload in front of wattpath's. It sees each MPI call that the back end makes of its
 * own accord, because it puts a wrapper in place of each of the back end's imports. The program's
 * calls are passed on by other means, and MPI's calls to itself use MPI's own table of imports.
 *
 * tests/system/watcher.py writes the wrappers, and includes this file in front of them. At exit a
 * rank writes watched.PID, with one line for each function that was called.
 */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

typedef struct {
    const char *name;
    void *wrapper, *real;
    _Atomic long calls, calls_on_foreign, communicators_made; /* all after start-up */
} watched_function;

/* Where the loader has put a function's address, from the start of the back end. */
typedef struct {
    size_t offset;
    watched_function *function;
} import;

/* Each of the two lists ends with an entry of zeros. */
extern watched_function functions[];
extern const import imports[];
extern const char backend_path[];

static bool has_started;

/* The handles that the back end has made. MPI gives one handle to all requests that are done. */
static struct {
    pthread_mutex_t lock;
    size_t count;
    uintptr_t handles[1 << 16];
} own = {.lock = PTHREAD_MUTEX_INITIALIZER};

static inline void give_up(const char *why)
{
    fprintf(stderr, "watcher: %s\n", why);
    _exit(1);
}

static inline void adopt(uintptr_t handle)
{
    pthread_mutex_lock(&own.lock);
    if (own.count == sizeof own.handles / sizeof *own.handles)
        give_up("the back end holds too many handles");
    own.handles[own.count++] = handle;
    pthread_mutex_unlock(&own.lock);
}

static inline bool find_own(uintptr_t handle, bool forget)
{
    pthread_mutex_lock(&own.lock);
    size_t i = 0;
    while (i < own.count && own.handles[i] != handle)
        i++;
    bool found = i < own.count;
    if (found && forget)
        own.handles[i] = own.handles[--own.count];
    pthread_mutex_unlock(&own.lock);
    return found;
}

/* Handles that belong to nobody. MPI_COMM_WORLD and MPI_COMM_SELF are the program's. */
#define IS_COMMON_Comm(handle) ((handle) == MPI_COMM_NULL)
#define IS_COMMON_Win(handle) ((handle) == MPI_WIN_NULL)
#define IS_COMMON_File(handle) ((handle) == MPI_FILE_NULL)
#define IS_COMMON_Request(handle) ((handle) == MPI_REQUEST_NULL)
#define IS_COMMON_Message(handle) ((handle) == MPI_MESSAGE_NULL)
#define IS_COMMON_Group(handle) ((handle) == MPI_GROUP_NULL || (handle) == MPI_GROUP_EMPTY)
#define IS_COMMON_Datatype(handle) ((handle) == MPI_DATATYPE_NULL || is_predefined(handle))

static inline bool is_predefined(MPI_Datatype type)
{
    int integers, addresses, types, combiner;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}

/* What a wrapper does about each parameter that has handles: READS, CHANGES or MAKES. */

#define BEFORE_READS(kind, name, handles, count)                                                   \
    for (int i = 0; i < (count); i++)                                                              \
    on_foreign |= !IS_COMMON_##kind((handles)[i]) && !find_own((uintptr_t)(handles)[i], false)
#define AFTER_READS(kind, name, handles, count)

#define BEFORE_CHANGES(kind, name, handles, count)                                                 \
    BEFORE_READS(kind, name, handles, count);                                                      \
    MPI_##kind name##_before[(count) + 1];                                                         \
    for (int i = 0; i < (count); i++)                                                              \
    name##_before[i] = (handles)[i]
#define AFTER_CHANGES(kind, name, handles, count)                                                  \
    for (int i = 0; i < (count); i++)                                                              \
        if ((handles)[i] != name##_before[i])                                                      \
    find_own((uintptr_t)name##_before[i], true)

#define BEFORE_MAKES(kind, name, handles, count)
#define AFTER_MAKES(kind, name, handles, count)                                                    \
    if (result == MPI_SUCCESS && !IS_COMMON_##kind(*(handles)))                                    \
    adopt((uintptr_t)(handles)[0])

static inline void count_call(watched_function *function, bool on_foreign, bool makes_communicator)
{
    function->calls += has_started;
    function->calls_on_foreign += has_started && on_foreign;
    function->communicators_made += has_started && makes_communicator;
}

/* wattpath opens the same file a moment later, and so gets this copy. */
static void divert_imports(void)
{
    void *backend = dlopen(backend_path, RTLD_NOW | RTLD_LOCAL);
    struct link_map *map = NULL;
    if (!backend || dlinfo(backend, RTLD_DI_LINKMAP, &map) != 0)
        give_up(dlerror());
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (const import *entry = imports; entry->function; entry++) {
        uintptr_t place = map->l_addr + entry->offset;
        if (mprotect((void *)(place - place % page_size), page_size, PROT_READ | PROT_WRITE) != 0)
            give_up("the back end's imports cannot be changed");
        entry->function->real = *(void **)place;
        *(void **)place = entry->function->wrapper;
    }
}

static void write_counts(void)
{
    char path[32];
    snprintf(path, sizeof path, "watched.%d", (int)getpid());
    FILE *file = fopen(path, "w");
    if (!file)
        give_up("its file cannot be written");
    for (const watched_function *function = functions; function->name; function++)
        if (function->calls)
            fprintf(file, "%s %ld %ld %ld\n", function->name, function->calls,
                    function->calls_on_foreign, function->communicators_made);
    fclose(file);
}

/* The test programs all start by this call. NOLINTNEXTLINE(misc-definitions-in-headers) */
int MPI_Init_thread(int *count, char ***words, int required, int *provided)
{
    __typeof__(&MPI_Init_thread) next = dlsym(RTLD_NEXT, "MPI_Init_thread");
    divert_imports();
    int error = next(count, words, required, provided);
    has_started = true;
    atexit(write_counts);
    return error;
}
