#include "code/backtrace.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/scoped.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

/* wattpath and an MPI's Fortran binding put fewer than OWN_FRAMES below the program's. */
enum { OWN_FRAMES = 16, FRAME_LIMIT = 96 };

static int (*unwind)(void **frames, int limit);
static _Atomic bool has_unwound, is_cache_stale;

static struct {
    pthread_mutex_t lock;
    __typeof__(wp_symbol_file_open) *open;
    __typeof__(wp_symbol_file_look_up) *look_up;
    wp_map files; /* by path and build; the address of `names` for one that cannot be read */
} names = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool wp_backtrace_open(wp_error *error)
{
    /* Linked or global, its _Unwind_* functions would take over the program's C++ exceptions. */
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    unwind = library ? (__typeof__(unwind))dlsym(library, "unw_backtrace") : NULL;
    return unwind || wp_fail(error, "%s", dlerror());
}

void wp_backtrace_after_unload(void)
{
    if (atomic_load(&has_unwound))
        atomic_store(&is_cache_stale, true);
}

typedef struct {
    const void **next, **end;
} frame_list;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *context)
{
    frame_list *list = context;
    if (list->next == list->end || !_Unwind_GetIP(frame))
        return _URC_END_OF_STACK;
    *list->next++ = (const void *)_Unwind_GetIP(frame);
    return _URC_NO_REASON;
}

int wp_backtrace(const void **frames, int limit)
{
    if (!unwind)
        return 0;
    if (!WP_PEEK(has_unwound))
        atomic_store(&has_unwound, true);
    if (!WP_PEEK(is_cache_stale))
        return unwind((void **)frames, limit);
    frame_list list = {frames, frames + limit};
    _Unwind_Backtrace(add_frame, &list);
    return (int)(list.next - frames);
}

void wp_callers(const void *caller, int skip, const void **frames, int count)
{
    if (skip + count == 1) {
        frames[0] = caller;
        return;
    }
    const void *stack[FRAME_LIMIT] = {NULL};
    int depth = wp_backtrace(stack, WP_MIN(OWN_FRAMES + skip + count, FRAME_LIMIT)), at = 0;
    while (at < depth && stack[at] != caller)
        at++;
    for (int i = 0; i < count; i++)
        frames[i] = at + skip + i < depth ? stack[at + skip + i] : NULL;
    if (skip == 0)
        frames[0] = caller;
}

/* The length of the folder of wattpath's own library, with its last slash. */
static int find_own(wp_loaded_file *own)
{
    const char *slash = wp_loaded_file_at(&names, own) ? strrchr(own->path, '/') : NULL;
    return slash ? (int)(slash + 1 - own->path) : 0;
}

bool wp_is_own_file(const wp_loaded_file *file)
{
    wp_loaded_file own;
    size_t folder = (size_t)find_own(&own);
    return folder && strncmp(file->path, own.path, folder) == 0 &&
           (strcmp(file->path, own.path) == 0 || strncmp(file->path + folder, "wattpath/", 9) == 0);
}

bool wp_naming_open(wp_error *error)
{
    wp_loaded_file own;
    char path[PATH_MAX];
    int folder = find_own(&own);
    void *library = wp_path(path, "%.*swattpath/libsymbols.so", folder, own.path)
                        ? dlopen(path, RTLD_NOW | RTLD_LOCAL)
                        : NULL;
    if (!library)
        return wp_fail(error, "%s", dlerror());
    names.open = (__typeof__(names.open))dlsym(library, "wp_symbol_file_open");
    names.look_up = (__typeof__(names.look_up))dlsym(library, "wp_symbol_file_look_up");
    return true;
}

static bool look_up(const char *path, const char *build_id, uint64_t address, wp_lookup wanted,
                    wp_symbol *found)
{
    uint64_t key = wp_hash_bytes(wp_file_stamp(path, build_id), path, strlen(path));
    void *file = wp_map_get(&names.files, key);
    if (!file) {
        file = names.open(path, build_id, false);
        wp_map_put(&names.files, key, file ? file : &names);
    }
    return file && file != &names && names.look_up(file, address, wanted, found);
}

wp_symbol wp_name_address(const char *path, const char *build_id, uint64_t address,
                          wp_lookup wanted)
{
    static WP_THREAD_LOCAL char *copies;
    wp_symbol found = WP_NO_SYMBOL, shared;
    if (!names.open || !names.look_up)
        return found;
    WP_HOLD(&names.lock);
    free(copies);
    copies = NULL;
    if (look_up(path, build_id, address, wanted, &shared) &&
        asprintf(&copies, "%s%c%s%c%s%c%s%c%s", shared.symbol, 0, shared.name, 0, shared.source, 0,
                 shared.directory, 0, shared.fortran_name) >= 0) {
        found.symbol = copies;
        found.name = strchr(found.symbol, '\0') + 1;
        found.source = strchr(found.name, '\0') + 1;
        found.directory = strchr(found.source, '\0') + 1;
        found.fortran_name = strchr(found.directory, '\0') + 1;
        found.line = shared.line;
    }
    return found;
}

wp_symbol wp_name_call(const wp_loaded_file *back)
{
    /* A return address is already in the next instruction, and maybe on the next line. */
    return wp_name_address(back->path, back->build_id, back->address - 1, WP_LOOK_UP_CALL);
}
