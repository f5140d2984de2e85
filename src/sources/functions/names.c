#include "sources/functions/names.h"

#include "base/files.h"
#include "code/backtrace.h"
#include "filter/filter_file.h"
#include "job/job.h"
#include "os/limits.h"
#include "os/timed_worker.h"
#include "sources/functions/threads.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define PATIENCE_NS (2 * WP_NS_PER_S)

/*
 * Names need malloc, whose lock a hook's thread may hold: the hook may be in a signal handler, or
 * in the program's own allocator. So another thread looks them up.
 */
static struct {
    wp_filter_file filter;
    bool needs_names;
    wp_timed_worker worker;
    /* Its question, and its answer. */
    const wp_module *module;
    uint64_t address;
    const char *name;
    wp_filter_verdict verdict;
} names;

static wp_filter_verdict judge(const wp_symbol *found)
{
    static char joined[PATH_MAX], resolved[PATH_MAX];
    const char *source = found->source;
    if (*source && *source != '/' && wp_path(joined, "%s/%s", found->directory, source))
        source = joined;
    /* Score-P's paths hold no "..". */
    if (strstr(source, "./") && realpath(source, resolved))
        source = resolved;
    if (!*source && names.filter.files.count)
        wp_job_note("The filter file's rules for source files were not applied to functions "
                    "without debug information. Compile with -g.");
    return wp_filter_file_match(
        &names.filter, source, &(wp_filter_names){found->name, found->symbol, found->fortran_name});
}

static wp_lookup wanted(void)
{
    return (names.filter.files.count ? WP_LOOK_UP_SOURCE : 0) |
           (names.filter.regions.count ? WP_LOOK_UP_FORTRAN : 0);
}

static void look_up(void *unused)
{
    (void)unused;
    /* An instrumented allocator's hooks have to pass this thread by. */
    static wp_profiled_thread unmeasured = {.busy = UINTPTR_MAX};
    wp_profiled_thread *thread = wp_this_profiled_thread;
    wp_this_profiled_thread = &unmeasured;
    wp_symbol found = WP_NO_SYMBOL;
    if (names.module)
        found =
            wp_name_address(names.module->path, names.module->build_id, names.address, wanted());
    names.name = wp_profile.traces && *found.name ? strdup(found.name) : NULL;
    names.verdict = judge(&found);
    wp_this_profiled_thread = thread;
}

/* A large program takes longer to read than a hook would wait. */
static void read_program(void)
{
    wp_loaded_file program;
    if (wp_loaded_file_at((const void *)getauxval(AT_PHDR), &program))
        wp_name_address(program.path, program.build_id, 0, wanted());
}

bool wp_names_open(const wp_settings *settings, wp_error *error)
{
    if (!wp_profile.traces && !*settings->filter_file)
        return true;
    if (wp_limit_on_threads())
        return wp_fail(error,
                       "functions have no names for the trace and the filter file: %s leaves no "
                       "thread to spare",
                       wp_limit_on_threads());
    wp_error cause;
    if (!(names.needs_names = wp_naming_open(&cause)))
        return wp_fail(error, "functions have no names for the trace and the filter file: %.900s",
                       cause.text);
    bool is_read = !*settings->filter_file ||
                   wp_filter_file_read(&names.filter, settings->filter_file, &cause);
    if (is_read && *settings->filter_file && wp_filter_file_is_empty(&names.filter))
        wp_job_note("The filter file has no rule, so it excluded nothing.");
    read_program();
    wp_recorder.helper_threads += wp_timed_worker_start(&names.worker, look_up, NULL);
    return is_read || wp_fail(error, "%.950s; this job runs without the filter file", cause.text);
}

static bool ask_worker(const wp_function *function, const wp_module *module)
{
    if (wp_timed_worker_await(&names.worker, PATIENCE_NS / 100)) {
        names.module = module;
        names.address = function->address;
        if (wp_timed_worker_ask(&names.worker, PATIENCE_NS))
            return true;
    }
    wp_job_note("Some functions could not be named while the program ran. A trace has their "
                "addresses, and a filter file was not applied to them.");
    return false;
}

static const char *name_by_address(const wp_function *function, const wp_module *module)
{
    const char *slash = module ? strrchr(module->path, '/') : NULL, *file = slash ? slash + 1 : "";
    size_t size = strlen(file) + sizeof "+0x" + 2 * sizeof function->address;
    char *name = wp_profile_allocate(size);
    if (name)
        snprintf(name, size, "%s+0x%" PRIx64, file, function->address);
    return name ? name : "a function";
}

void wp_names_describe(wp_function *function)
{
    const wp_module *module = wp_segment_at(wp_profile.segment, function->module);
    bool is_answered = names.needs_names && ask_worker(function, module);
    if (wp_profile.traces)
        function->name = is_answered && names.name ? names.name : name_by_address(function, module);
    function->is_wanted = is_answered && names.verdict == WP_FILTER_INCLUDED;
    if (is_answered && names.verdict == WP_FILTER_EXCLUDED)
        WP_POKE(function->marks, WP_FUNCTION_EXCLUDED);
}
