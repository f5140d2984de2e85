#include "adapters/functions/names.h"

#include "base/files.h"
#include "filter/filter_file.h"
#include "runtime/backtrace.h"
#include "runtime/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct {
    wp_filter_file filter;
    bool traces, needs_names;
} names;

bool wp_names_open(const wp_settings *settings, wp_error *error)
{
    names.traces = settings->trace;
    if (!names.traces && !*settings->filter_file)
        return true;
    wp_error cause;
    if (!(names.needs_names = wp_naming_open(&cause)))
        return wp_fail(error, "functions have no names for the trace and the filter file: %.900s",
                       cause.text);
    return !*settings->filter_file ||
           wp_filter_file_read(&names.filter, settings->filter_file, &cause) ||
           wp_fail(error, "%.950s; this job runs without the filter file", cause.text);
}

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
    return wp_filter_file_match(&names.filter, source, found->name, found->symbol);
}

static const char *lasting_name(const wp_symbol *found, const wp_function *function,
                                const wp_module *module)
{
    char *name = NULL;
    const char *slash = module ? strrchr(module->path, '/') : NULL;
    if (*found->name)
        name = strdup(found->name);
    else if (asprintf(&name, "%s+0x%" PRIx64, slash ? slash + 1 : "", function->address) < 0)
        name = NULL;
    return name ? name : "a function";
}

void wp_names_describe(wp_function *function, const wp_module *module)
{
    wp_symbol found = {"", "", "", ""};
    if (module && names.needs_names)
        wp_name_address(module->path, module->build_id, function->address,
                        names.filter.files.count > 0, &found);
    if (names.traces)
        function->name = lasting_name(&found, function, module);
    wp_filter_verdict verdict = judge(&found);
    function->is_wanted = verdict == WP_FILTER_INCLUDED;
    if (verdict == WP_FILTER_EXCLUDED)
        WP_POKE(function->marks, WP_FUNCTION_EXCLUDED);
}
