#include "cli/command.h"

#include "base/clock.h"
#include "base/launcher.h"
#include "report/safe_text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void complain(const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE);
    wp_warn("%s", safe ? safe : "out of memory");
    free(safe);
}

void wp_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
}

void wp_refuse(int status, const char *format, ...)
{
    wp_launch launch = wp_launch_from_environment();
    va_list arguments;
    va_start(arguments, format);
    /* A launcher ends the job when the first rank fails, so the silent ones must not be first. */
    if (launch.rank <= 0 || launch.local_rank == 0)
        complain(format, arguments);
    else
        wp_sleep_ns(WP_NS_PER_S);
    va_end(arguments);
    exit(status);
}

int wp_finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    wp_complain("cannot write to standard output: %s", strerror(errno));
    return WP_EXIT_FAILURE;
}
