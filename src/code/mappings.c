#include "code/mappings.h"

#include "base/own_io.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* False if the line names no file. */
static bool parse(char *line, wp_mapping *mapping)
{
    static const char deleted[] = " (deleted)";
    char *path = strchr(line, '/'), *rest;
    if (!path)
        return false;
    mapping->start = strtoull(line, &rest, 16);
    mapping->end = strtoull(rest + 1, &rest, 16);
    mapping->is_code = rest[strlen(" rw")] == 'x';
    mapping->path = path;
    char *mark = strstr(path, deleted);
    if (mark && !mark[sizeof deleted - 1])
        *mark = '\0';
    return true;
}

bool wp_find_mapping(bool (*matches)(const wp_mapping *mapping, void *context), void *context)
{
    int descriptor = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char text[PATH_MAX + 256];
    size_t size = 0;
    bool found = false;
    for (ssize_t got;
         !found && (got = wp_own_read(descriptor, text + size, sizeof text - size)) > 0;) {
        char *line = text, *end = text + size + got;
        for (char *next; !found && (next = memchr(line, '\n', (size_t)(end - line)));
             line = next + 1) {
            *next = '\0';
            wp_mapping mapping;
            found = parse(line, &mapping) && matches(&mapping, context);
        }
        size = (size_t)(end - line);
        memmove(text, line, size);
    }
    close(descriptor);
    return found;
}
