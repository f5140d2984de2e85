#include "base/log.h"

#include "base/files.h"
#include "base/scoped.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool wp_fail(wp_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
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
    length = strlen(line);
    line[length++] = '\n';
    wp_write_all(STDERR_FILENO, line, length);
}
