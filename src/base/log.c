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

/* syslog() may block, and would share its descriptor and its name with the program. */
static void send_to_syslog(const char *text)
{
    struct sockaddr_un address = {AF_UNIX};
    wp_copy_text(address.sun_path, sizeof address.sun_path, variable_or(WP_CENTRE_SYSLOG, ""));
    char message[1024];
    snprintf(message, sizeof message, "<%d>wattpath: job %.20s.%.20s of uid %u: %.900s",
             LOG_USER | LOG_WARNING, variable_or("SLURM_JOB_ID", "?"),
             variable_or("SLURM_STEP_ID", "batch"), getuid(), text);
    int descriptor = *address.sun_path ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (descriptor < 0)
        return;
    sendto(descriptor, message, strlen(message), MSG_DONTWAIT | MSG_NOSIGNAL,
           (struct sockaddr *)&address, sizeof address);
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
    if (wp_serves_centre()) {
        send_to_syslog(line + length);
        return;
    }
    length = strlen(line);
    line[length++] = '\n';
    wp_write_all(STDERR_FILENO, line, length);
}
