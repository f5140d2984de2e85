#include "code/static_mpi.h"

#include "base/compiler.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A variable that MPICH's start reads, and a message of Open MPI's. No launcher has either. */
static const char *const endings[] = {"_CVAR_DEBUG_HOLD", "_init:startup:internal-failure"};

typedef struct {
    char text[48];
} sign;

/* It is put together here, or wattpath would find it in itself. */
static sign sign_of(size_t kind)
{
    static const char *const volatile beginnings[] = {"MPIR", "mpi"};
    sign whole;
    snprintf(whole.text, sizeof whole.text, "%s%s", beginnings[kind], endings[kind]);
    return whole;
}

bool wp_module_contains_mpi(const wp_loaded_module *module)
{
    /* Every MPI needs this, and it spares most programs the search. */
    if (!wp_module_imports(module, "gethostname"))
        return false;
    for (size_t kind = 0; kind < WP_COUNT_OF(endings); kind++)
        if (wp_module_has_text(module, sign_of(kind).text))
            return true;
    return false;
}

static bool has_sign(const char *data, size_t size)
{
    for (size_t kind = 0; size > SELFMAG && kind < WP_COUNT_OF(endings); kind++) {
        sign wanted = sign_of(kind);
        if (memcmp(data, ELFMAG, SELFMAG) == 0 &&
            memmem(data, size, wanted.text, strlen(wanted.text) + 1))
            return true;
    }
    return false;
}

bool wp_file_contains_mpi(const char *path)
{
    struct stat status;
    bool is_program =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
    int descriptor = is_program ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    size_t size = (size_t)status.st_size;
    char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (data == MAP_FAILED)
        return false;
    bool found = has_sign(data, size);
    munmap(data, size);
    return found;
}
