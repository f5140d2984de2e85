#include "preload/unseen_mpi.h"

#include "base/scoped.h"
#include "code/mappings.h"
#include "code/static_mpi.h"
#include "job/job.h"
#include "job/solo.h"
#include "launch/launcher.h"
#include "os/run_reason.h"
#include "preload/diverted.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static atomic_bool is_accounted_for;
static pid_t process; /* the one that loaded this library, and not a forked child */

void wp_mpi_is_accounted_for(void)
{
    is_accounted_for = true;
}

static bool calls_directly(const wp_loaded_module *module, const wp_loaded_module *mpi)
{
    for (wp_import import = {0}; wp_module_next_import(module, &import);) {
        if (strncmp(import.name + (*import.name == 'P'), "MPI", strlen("MPI")) != 0 ||
            !wp_module_holds(mpi, *import.slot))
            continue;
        wp_call_id call = wp_call_of_symbol(import.name);
        if (call < WP_CALL_COUNT && !wp_is_query(call))
            return true;
    }
    return false;
}

static void find_direct_caller(const wp_modules *modules, void *reason)
{
    const wp_loaded_module *mpi = wp_find_mpi(modules);
    for (const wp_loaded_module *module = modules->first; mpi && module < modules->end; module++)
        if (!wp_is_mpis_own(module) && !wp_module_symbol(module, WP_BACKEND_SYMBOL) &&
            calls_directly(module, mpi)) {
            wp_fail(reason,
                    "%.100s calls the MPI without passing wattpath, as a library does that is "
                    "opened with RTLD_DEEPBIND, and it could not be bound anew.",
                    wp_name_of_module(module).text);
            return;
        }
}

/* By its C name, or by a Fortran one such as mpi_send_ or mpi_send_c_f08ts_. */
static bool is_name_of(const char *symbol, const char *call)
{
    symbol += *symbol == 'P';
    size_t length = strlen(call);
    if (strncasecmp(symbol, call, length) != 0)
        return false;
    const char *suffix = symbol + length;
    return !*suffix || strcmp(suffix, "_") == 0 || strncmp(suffix, "_f08", strlen("_f08")) == 0;
}

static bool imports_call(const wp_loaded_module *module, const char *call)
{
    for (wp_import import = {0}; wp_module_next_import(module, &import);)
        if (is_name_of(import.name, call))
            return true;
    return false;
}

/* The MPI's Fortran bindings refer to every call, whether or not the program makes it. */
static bool may_be_programs(const wp_loaded_module *module)
{
    static const char *const of_bindings[] = {"pmpi_init_", "pmpi_init_f08_", "pmpir_init_f08_"};
    for (size_t i = 0; i < WP_COUNT_OF(of_bindings); i++)
        if (wp_module_symbol(module, of_bindings[i]))
            return false;
    return !wp_is_mpis_own(module) && !wp_module_is_wattpath(module);
}

/* The MPI may be a later version than the one that the back end was built from. */
static void find_unwrapped_call(const wp_modules *modules, void *reason)
{
    const wp_loaded_module *mpi = wp_find_mpi(modules);
    const wp_loaded_module *backend =
        wp_first_to_define(modules->first, modules->end, WP_UNWRAPPED_SYMBOL);
    if (!mpi || !backend)
        return;
    for (const char *const *call = wp_module_symbol(backend, WP_UNWRAPPED_SYMBOL); *call; call++) {
        if (!wp_module_symbol(mpi, *call))
            continue;
        for (const wp_loaded_module *module = modules->first; module < modules->end; module++)
            if (may_be_programs(module) && imports_call(module, *call)) {
                wp_fail(reason,
                        "%.100s uses %s, which wattpath cannot see, since it was built for an "
                        "older version of this MPI. Build it again with this MPI's mpicc.",
                        wp_name_of_module(module).text, *call);
                return;
            }
    }
}

bool wp_find_bypass(wp_error *reason)
{
    *reason->text = '\0';
    wp_modules_examine(find_direct_caller, reason);
    if (!*reason->text)
        wp_modules_examine(find_unwrapped_call, reason);
    return *reason->text;
}

static void describe_tool(const wp_modules *modules, void *note)
{
    const wp_loaded_module *tool = wp_tool_in_front(modules);
    if (tool)
        wp_fail(note,
                "Another PMPI tool, in %.100s, stands in front of wattpath. The calls are those "
                "that it passed on or made itself, sites may lie in it, and its own time counts as "
                "useful.",
                wp_name_of_module(tool).text);
}

void wp_note_tool_in_front(void)
{
    static atomic_bool has_looked;
    static wp_error note;
    if (WP_PEEK(has_looked) || atomic_exchange(&has_looked, true))
        return;
    WP_KEEP_ERRNO;
    wp_modules_examine(describe_tool, &note);
    if (*note.text)
        wp_job_note(note.text);
}

typedef struct {
    const wp_modules *modules;
    int (*has_started)(int *); /* if set, the reason holds only when this says so */
    wp_error *reason;
} search;

static bool is_in_other_namespace(const wp_mapping *mapping, void *context)
{
    static const char names[] = "libmpi?(ch)?(_@(abi|amd|aocc|cray|gnu|ibm|intel|nvidia)*).so*";
    const search *found = context;
    return mapping->is_code && fnmatch(names, basename(mapping->path), FNM_EXTMATCH) == 0 &&
           !wp_modules_at(found->modules, (const void *)mapping->start) &&
           !wp_fail(found->reason, "%.100s was opened with dlmopen, out of wattpath's reach.",
                    basename(mapping->path));
}

static void explain_shared(const wp_modules *modules, const wp_loaded_module *mpi, wp_error *reason)
{
    const wp_loaded_module *tool = wp_tool_in_front(modules);
    if (mpi == modules->first)
        wp_fail(reason, WP_STATIC_MPI_REASON ".", wp_name_of_module(mpi).text);
    else if (mpi < modules->own)
        wp_fail(reason, "%.100s was loaded before wattpath's library, and so takes the calls.",
                wp_name_of_module(mpi).text);
    else if (tool)
        wp_fail(reason, "Another PMPI tool, in %.100s, starts the MPI without passing wattpath.",
                wp_name_of_module(tool).text);
    else
        find_direct_caller(modules, reason);
    if (!*reason->text)
        wp_fail(reason, "The program has started %.100s by a way that does not pass wattpath.",
                wp_name_of_module(mpi).text);
}

static void explain(const wp_modules *modules, void *context)
{
    search *found = context;
    found->modules = modules;
    if (!wp_is_in_charge_of_mpi(modules))
        return;
    const wp_loaded_module *mpi = wp_find_mpi(modules);
    if (mpi) {
        found->has_started = wp_module_symbol(mpi, WP_MPI_LANDMARK);
        explain_shared(modules, mpi, found->reason);
        return;
    }
    /* Outside a launcher, every process would pay for a search of its libraries. */
    const wp_loaded_module *end =
        wp_launch_from_environment().size > 0 ? modules->end : modules->first + 1;
    for (const wp_loaded_module *module = modules->first; !*found->reason->text && module < end;
         module++)
        if (wp_module_contains_mpi(module))
            wp_fail(found->reason, WP_STATIC_MPI_REASON ".", wp_name_of_module(module).text);
        else if (!wp_is_in_c_library(module->dynamic) && wp_module_imports(module, "dlmopen"))
            wp_find_mapping(is_in_other_namespace, found);
}

static void look(void)
{
    static wp_error reason;
    search found = {.reason = &reason};
    wp_modules_examine(explain, &found);
    /* The standard allows this call at any time, and its type is the same in every MPI. */
    int started = true;
    if (!*reason.text || (found.has_started && (found.has_started(&started) != 0 || !started)))
        return;
    wp_job_note_bypass(reason.text);
    if (wp_launch_speaks())
        wp_warn_unmeasured("MPI was not measured: %s", reason.text);
}

static void account_for_mpi(void)
{
    WP_KEEP_ERRNO;
    if (process == getpid() && !wp_this_job.has_seen_mpi_start &&
        !atomic_exchange(&is_accounted_for, true))
        look();
}

static __attribute__((constructor(101))) void start_with_program(void)
{
    process = getpid();
    wp_solo_before_saving = account_for_mpi;
}

static __attribute__((destructor)) void end_with_program(void)
{
    account_for_mpi();
}
