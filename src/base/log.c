#include "base/log.h"

#include "base/centre.h"
#include "base/files.h"
#include "base/scoped.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

bool wp_fail(wp_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value ? value : fallback;
}

typedef struct {
    bool is_syslog;
    struct sockaddr_un address;
    char job[48];
} destination;

static destination settled;
static _Atomic bool is_settled;

static destination find_destination(void)
{
    destination found = {wp_serves_centre(), {AF_UNIX}};
    wp_copy_text(found.address.sun_path, sizeof found.address.sun_path,
                 variable_or(WP_CENTRE_SYSLOG, ""));
    snprintf(found.job, sizeof found.job, "%.20s.%.20s", variable_or("SLURM_JOB_ID", "?"),
             variable_or("SLURM_STEP_ID", "batch"));
    return found;
}

void wp_log_settle(void)
{
    if (!is_settled)
        settled = find_destination();
    is_settled = true;
}

/* syslog() may block, and would share its descriptor and its name with the program. */
static void send_to_syslog(const destination *to, const char *text)
{
    char message[1024];
    snprintf(message, sizeof message, "<%d>wattpath: job %s of uid %u: %.900s",
             LOG_USER | LOG_WARNING, to->job, getuid(), text);
    int descriptor = *to->address.sun_path ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (descriptor < 0)
        return;
    sendto(descriptor, message, strlen(message), MSG_DONTWAIT | MSG_NOSIGNAL,
           (const struct sockaddr *)&to->address, sizeof to->address);
    close(descriptor);
}

void wp_warn(const char *format, ...)
{
    WP_KEEP_ERRNO;
    char line[2048] = "wattpath: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    destination to = is_settled ? settled : find_destination();
    if (to.is_syslog) {
        send_to_syslog(&to, line + length);
        return;
    }
    length = strlen(line);
    line[length++] = '\n';
    wp_write_all(STDERR_FILENO, line, length);
}
