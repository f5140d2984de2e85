#include "cli/for_centre.h"

#include "centre/choice.h"
#include "centre/environment.h"
#include "centre/yield.h"
#include "cli/centre/task.h"
#include "cli/command.h"
#include "cli/run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool put_in_front(const char *variable, const char *item)
{
    const char *list = getenv(variable);
    char *longer;
    if (!item || asprintf(&longer, "%s%s%s", item, list ? ":" : "", list ? list : "") < 0)
        return false;
    bool is_set = setenv(variable, longer, true) == 0;
    free(longer);
    return is_set;
}

/* Without the measurement of a batch script, which the task may have inherited. */
static bool set_environment(void)
{
    char **variables = wp_users_variables_and_settings(environ);
    if (!variables)
        return false;
    environ = variables;
    return setenv(WP_CENTRE_ON, "yes", true) == 0 &&
           put_in_front("ASAN_OPTIONS", WP_CENTRE_ASAN_OPTION) &&
           put_in_front("LD_PRELOAD", getenv(WP_CENTRE_LIBRARY));
}

/*
 * Unlike `wattpath run`, this forwards no variable to other hosts, since each has its prolog. Nor
 * does it vouch that all ranks have wattpath.
 */
static void measure(char **command)
{
    /* The ranks that a daemon starts belong to its mpirun. */
    bool is_daemon = wp_is_mpi_daemon(command[0]);
    if (!is_daemon)
        wp_yield_ask();
    if (wp_user_declines() || wp_is_wattpath_run(command) || !set_environment())
        return;
    static wp_settings settings;
    wp_settings_load(&settings, NULL, NULL);
    settings.quiet = true;
    if (!is_daemon)
        wp_run_for_centre(command, &settings);
    execv(command[0], command);
}

void wp_serve_centre_if_asked(char **arguments)
{
    if (arguments[0] && arguments[1] && arguments[2] &&
        strcmp(arguments[1], WP_CENTRE_ARGUMENT) == 0) {
        char **command = arguments + 2;
        wp_show_to_loader(environ);
        wp_task_remember(command);
        measure(command);
        wp_task_run_unmeasured();
        wp_refuse(WP_EXIT_FAILURE, "cannot run %.900s: %s", command[0], strerror(errno));
    }
    /* A script that has replaced LD_PRELOAD leaves no library to see to this. */
    if (!wp_serves_centre())
        return;
    if (wp_is_wattpath_run(arguments))
        wp_yield_ask();
    char **variables = wp_users_variables(environ);
    if (variables)
        environ = variables;
}
