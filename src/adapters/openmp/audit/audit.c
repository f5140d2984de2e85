/*
 * An auditing library for the loader, as rtld-audit(7) describes. When a process asks for GCC's
 * OpenMP runtime, it gives it LLVM's, which can be observed, if that has everything that the
 * process needs. GCC's is then never loaded, so the two cannot mix.
 *
 * The loader asks before it has seen all libraries. If a later one rules LLVM's out, the process
 * starts again with GCC's: none of its code has run by then.
 */
#include "adapters/openmp/audit/elf_symbols.h"
#include "base/launcher.h"
#include "base/log.h"
#include "base/openmp_names.h"
#include "base/settings.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBGOMP "libgomp.so.1"
#define PROGRAM "/proc/self/exe"
/* Holds the id of a process that has started again. */
#define RESTARTED_VARIABLE "WATTPATH_AUDIT_RESTARTED"

static struct {
    struct link_map *program;
    char **arguments;
    enum { UNASKED, REPLACED, KEPT } libgomp;
    bool running; /* the program's code, so that it cannot start again */
    bool has_tasks, has_own_threads;
    wp_settings settings;
    wp_elf libomp;
} audit;

static __attribute__((constructor)) void remember_arguments(int count, char **arguments)
{
    (void)count;
    audit.arguments = arguments;
}

static bool is_from_libgomp(const wp_elf_symbol *symbol)
{
    static const char *const prefixes[] = {"GOMP_", "GOACC_", "omp_", "acc_"};
    /* A library that was linked without libgomp has no versions for its symbols. */
    for (size_t i = 0; !*symbol->version && !symbol->weak && i < WP_COUNT_OF(prefixes); i++)
        if (strncmp(symbol->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strcmp(symbol->library, LIBGOMP) == 0;
}

static bool imports_suit(const wp_elf *elf, const char *name, bool is_trusted, wp_error *reason)
{
    wp_elf_symbol symbol;
    for (size_t cursor = 0; wp_elf_next_import(elf, &cursor, &symbol);) {
        if (is_from_libgomp(&symbol) && !wp_elf_defines(&audit.libomp, symbol.name, symbol.version))
            return wp_fail(reason, "%.400s needs %.100s%s%.40s, which LLVM's libomp lacks", name,
                           symbol.name, *symbol.version ? "@" : "", symbol.version);
        if (!is_trusted && strcmp(symbol.name, "dlopen") == 0)
            return wp_fail(reason,
                           "%.400s may load a plugin that needs more than LLVM's libomp has "
                           "(--force-libomp takes that risk)",
                           name);
        if (!is_trusted && strcmp(symbol.name, "pthread_exit") == 0)
            return wp_fail(reason,
                           "%.400s may end with pthread_exit, which LLVM's libomp would outlive "
                           "(--force-libomp takes that risk)",
                           name);
    }
    return true;
}

static bool starts_thread(const char *symbol)
{
    static const char cxx_thread[] = "_ZNSt6thread15_M_start_thread";
    return strcmp(symbol, "pthread_create") == 0 || strcmp(symbol, "thrd_create") == 0 ||
           strncmp(symbol, cxx_thread, strlen(cxx_thread)) == 0;
}

/*
 * When a thread of the program's own ends, LLVM's runtime frees the memory of the tasks that it
 * made, though workers still hold some. A library without OpenMP, such as an MPI, is taken to keep
 * its threads to itself.
 */
static bool threads_suit(const wp_elf *elf, const char *name, bool is_program, wp_error *reason)
{
    bool uses_openmp = false, tasks = false, threads = false;
    wp_elf_symbol symbol;
    for (size_t cursor = 0; wp_elf_next_import(elf, &cursor, &symbol);) {
        uses_openmp |= is_from_libgomp(&symbol);
        tasks |= strncmp(symbol.name, "GOMP_task", strlen("GOMP_task")) == 0;
        threads |= starts_thread(symbol.name);
    }
    threads &= is_program || uses_openmp;
    audit.has_tasks |= tasks;
    audit.has_own_threads |= threads;
    if ((tasks && audit.has_own_threads) || (threads && audit.has_tasks))
        return wp_fail(reason,
                       "%.400s may make tasks in a thread that then ends, which can crash LLVM's "
                       "libomp (--force-libomp takes that risk)",
                       name);
    return true;
}

static bool suits(const struct link_map *object, wp_error *reason)
{
    bool is_program = object == audit.program;
    const char *name = is_program ? audit.arguments[0] : object->l_name;
    /* The kernel's own library has no file. */
    if (!is_program && (!strchr(name, '/') || strcmp(name, audit.settings.libomp) == 0))
        return true;
    if (!is_program && wp_is_openmp_runtime(name))
        return wp_fail(reason, "the program also loads %.800s", name);
    wp_elf elf;
    /* Started as an argument of the loader, the program is not the process's executable. */
    if ((is_program && !getauxval(AT_BASE)) || !wp_elf_open(&elf, is_program ? PROGRAM : name))
        return wp_fail(reason, "the symbols of %.800s cannot be read", name);
    bool forced = audit.settings.force_libomp;
    bool suited = imports_suit(&elf, name, !is_program || forced, reason) &&
                  (forced || threads_suit(&elf, name, is_program, reason));
    wp_elf_close(&elf);
    return suited;
}

static bool open_libomp(wp_error *reason)
{
    char *path = audit.settings.libomp;
    if (!*path && !*WP_LIBOMP_PATH)
        return wp_fail(reason, "LLVM's libomp was not found by the build; name it with --libomp");
    if (!*path)
        wp_copy_text(path, PATH_MAX, WP_LIBOMP_PATH);
    if (!wp_elf_open(&audit.libomp, path))
        return wp_fail(reason, "%.800s cannot be loaded; name LLVM's libomp with --libomp", path);
    if (!wp_elf_defines(&audit.libomp, "ompt_start_tool", ""))
        return wp_fail(reason, "%.800s has no tool interface (OMPT)", audit.settings.libomp);
    /* It would end the program. */
    return access("/dev/shm", W_OK) == 0 || wp_fail(reason, "LLVM's libomp cannot use /dev/shm");
}

static void say_kept(const wp_error *reason)
{
    if (wp_launch_speaks())
        wp_warn("libgomp stays, so its OpenMP is not observed: %s", reason->text);
}

static bool has_restarted(void)
{
    const char *process = getenv(RESTARTED_VARIABLE);
    return process && strtol(process, NULL, 10) == getpid();
}

static bool may_replace(void)
{
    wp_settings_load(&audit.settings, NULL, NULL);
    if (audit.settings.keep_libgomp || has_restarted())
        return false;
    wp_error reason;
    bool suited = open_libomp(&reason);
    for (const struct link_map *object = audit.program; suited && object; object = object->l_next)
        suited = suits(object, &reason);
    if (!suited) {
        wp_elf_close(&audit.libomp);
        say_kept(&reason);
    }
    return suited;
}

/* The name that it was started by, if that is not a script's: the kernel names it after that. */
static const char *program_path(char resolved[PATH_MAX])
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes a pointer as a number. */
    const char *given = (const char *)getauxval(AT_EXECFN);
    struct stat named, running;
    if (given && stat(given, &named) == 0 && stat(PROGRAM, &running) == 0 &&
        named.st_dev == running.st_dev && named.st_ino == running.st_ino)
        return given;
    return realpath(PROGRAM, resolved) ? resolved : PROGRAM;
}

static void start_again(void)
{
    char process[32], resolved[PATH_MAX];
    snprintf(process, sizeof process, "%d", getpid());
    if (setenv(RESTARTED_VARIABLE, process, true) == 0)
        execv(program_path(resolved), audit.arguments);
    wp_warn("cannot start %s again: %s; use --keep-libgomp", audit.arguments[0], strerror(errno));
}

WP_EXPORT unsigned la_version(unsigned version)
{
    return WP_MIN(version, LAV_CURRENT);
}

/* NOLINTBEGIN(readability-non-const-parameter): the loader fixes the types. */
WP_EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    if (flag != LA_SER_ORIG || !audit.program || strcmp(name, LIBGOMP) != 0)
        return (char *)name;
    if (audit.libgomp == UNASKED)
        audit.libgomp = may_replace() ? REPLACED : KEPT;
    return audit.libgomp == REPLACED ? audit.settings.libomp : (char *)name;
}

WP_EXPORT unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)cookie;
    if (space != LM_ID_BASE)
        return 0;
    if (!audit.program)
        audit.program = object;
    wp_error reason;
    if (audit.libgomp != REPLACED || suits(object, &reason))
        return 0;
    if (!audit.running) {
        say_kept(&reason);
        start_again();
    } else if (wp_launch_speaks()) {
        wp_warn("libomp has replaced libgomp, but %s; if it fails, use --keep-libgomp",
                reason.text);
    }
    return 0;
}

WP_EXPORT void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    audit.running |= audit.program && flag == LA_ACT_CONSISTENT;
}
/* NOLINTEND(readability-non-const-parameter) */
