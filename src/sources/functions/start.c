/* When the profile starts. */
#include "sources/functions/source.h"

#include "launch/launcher.h"
#include "ledger/unloads.h"
#include "os/limits.h"
#include "sources/functions/functions.h"
#include "sources/functions/names.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* Room for 2 million pairs of a thread and a function. Pages cost memory once they are touched. */
enum { PROFILE_BYTES = 256 << 20 };

static _Atomic(void (*)(void)) job_starter;
static _Atomic bool starts_late;
static WP_THREAD_LOCAL bool is_starter;

void wp_profile_allow(void (*start_job)(void), bool at_once)
{
    atomic_store(&starts_late, !at_once);
    atomic_store(&job_starter, start_job);
    if (at_once)
        wp_profile_start();
}

static wp_function_hook *foreign_hook(const char *name)
{
    void *hook = dlsym(RTLD_NEXT, name);
    return hook && !wp_is_in_c_library(hook) ? (wp_function_hook *)hook : NULL;
}

void wp_profile_stop_in_child(void)
{
    atomic_store(&wp_profile.stage, WP_PROFILE_OFF);
    wp_this_profiled_thread = NULL;
}

static void complain(const wp_error *error)
{
    if (wp_launch_speaks())
        wp_warn("%s", error->text);
    /* The node has a note on that limit. */
    if (!wp_limit_on_threads())
        wp_job_note_warning(error->text);
}

static bool open_profile(const wp_settings *settings)
{
    wp_profile.traces = settings->trace;
    wp_profile.process = getpid();
    wp_error error;
    if (!wp_names_open(settings, &error))
        complain(&error);
    wp_profile.segment = wp_segment_create(
        wp_segment_fair_size(PROFILE_BYTES, wp_launch_from_environment().local_size), true);
    if (!wp_profile.segment || !wp_profile_watch_threads() ||
        pthread_atfork(NULL, NULL, wp_profile_stop_in_child)) {
        wp_fail(&error, "functions are not measured: %s", strerror(errno));
        complain(&error);
        return false;
    }
    wp_call_after_unloads(wp_forget_unloaded_functions);
    wp_function_ledger *ledger = wp_profile_allocate(sizeof *ledger);
    ledger->threshold_ns = settings->filter_threshold_ns;
    wp_profile.policy.threshold = settings->filter ? settings->filter_threshold_ns : 0;
    wp_profile.policy.least_calls = settings->filter_calls;
    return true;
}

static int choose_stage(void)
{
    static wp_settings settings;
    static bool has_looked;
    if (!has_looked) {
        wp_profile.foreign_enter = foreign_hook("__cyg_profile_func_enter");
        wp_profile.foreign_exit = foreign_hook("__cyg_profile_func_exit");
        has_looked = true;
    }
    if (wp_profile.foreign_enter || wp_profile.foreign_exit) {
        wp_job_note("Functions were not measured, because the program brings its own hooks for "
                    "them, or those of another tool.");
        return WP_PROFILE_OFF;
    }
    void (*start_job)(void) = atomic_load(&job_starter);
    if (!start_job)
        return WP_PROFILE_UNSTARTED;
    wp_settings_load(&settings, NULL, NULL);
    if (!(settings.measure & WP_MEASURE_FUNCTIONS) || !open_profile(&settings))
        return WP_PROFILE_OFF;
    start_job();
    return WP_PROFILE_ON;
}

bool wp_profile_start(void)
{
    __typeof__(WP_PEEK(wp_profile.stage)) stage = WP_PROFILE_UNSTARTED;
    if (atomic_load(&wp_profile.stage) == stage &&
        atomic_compare_exchange_strong(&wp_profile.stage, &stage, WP_PROFILE_STARTING)) {
        int saved_errno = errno;
        is_starter = true;
        atomic_store(&wp_profile.stage, choose_stage());
        errno = saved_errno;
    }
    if (atomic_load(&wp_profile.stage) == WP_PROFILE_STARTING && starts_late && !is_starter)
        wp_job_note("The function profile lacks calls that other threads began while it started.");
    return atomic_load(&wp_profile.stage) == WP_PROFILE_ON;
}
