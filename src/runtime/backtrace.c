#include "runtime/backtrace.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/map.h"

#include <dlfcn.h>
#include <string.h>

/* wattpath and an MPI's Fortran binding put fewer than OWN_FRAMES below the program's. */
enum { OWN_FRAMES = 16, FRAME_LIMIT = 96 };

static int (*unwind)(void **frames, int limit);

static struct {
    bool tried;
    __typeof__(wp_symbol_file_open) *open;
    __typeof__(wp_symbol_file_look_up) *look_up;
    wp_map files; /* by path; the address of `names` for one that cannot be read */
} names;

bool wp_backtrace_open(wp_error *error)
{
    /* Linked or global, its _Unwind_* functions would take over the program's C++ exceptions. */
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    unwind = library ? (__typeof__(unwind))dlsym(library, "unw_backtrace") : NULL;
    return unwind || wp_fail(error, "%s", dlerror());
}

int wp_backtrace(const void **frames, int limit)
{
    return unwind ? unwind((void **)frames, limit) : 0;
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
           (file->base == own.base || strncmp(file->path + folder, "wattpath/", 9) == 0);
}

static void load_names(void)
{
    wp_loaded_file own;
    char path[PATH_MAX];
    int folder = find_own(&own);
    void *library = folder && wp_path(path, "%.*swattpath/libsymbols.so", folder, own.path)
                        ? dlopen(path, RTLD_NOW | RTLD_LOCAL)
                        : NULL;
    names.tried = true;
    if (!library)
        return;
    names.open = (__typeof__(names.open))dlsym(library, "wp_symbol_file_open");
    names.look_up = (__typeof__(names.look_up))dlsym(library, "wp_symbol_file_look_up");
}

bool wp_name_address(const char *path, const char *build_id, uint64_t address, bool with_source,
                     wp_symbol *found)
{
    *found = (wp_symbol){"", "", "", ""};
    if (!names.tried)
        load_names();
    if (!names.open || !names.look_up)
        return false;
    uint64_t key = wp_hash_bytes(WP_HASH_SEED, path, strlen(path));
    void *file = wp_map_get(&names.files, key);
    if (!file) {
        file = names.open(path, build_id, false);
        wp_map_put(&names.files, key, file ? file : &names);
    }
    return file && file != &names && names.look_up(file, address, with_source, found) &&
           (*found->name || *found->source);
}
