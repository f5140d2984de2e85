#include "os/cgroup.h"

#include "base/clock.h"
#include "base/files.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char path[PATH_MAX];
    size_t root_length;
    bool is_version_1;
} group;

static bool lists(char *controllers, const char *wanted)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* Each line is "number:controllers:path". That of version 2 names no controller. */
static bool find_group(group *found, const char *sysfs, const char *controller)
{
    char text[4096], *rest = text;
    if (!wp_read_text(text, sizeof text, "/proc/thread-self/cgroup"))
        return false;
    const char *path = NULL;
    found->is_version_1 = false;
    for (char *line; !found->is_version_1 && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && (!*controllers || (found->is_version_1 = lists(controllers, controller))))
            path = line;
    }
    if (!path || !wp_path(found->path, "%s/fs/cgroup/%s%s", sysfs,
                          found->is_version_1 ? controller : ".", path))
        return false;
    found->root_length = strlen(found->path) - strlen(path);
    return true;
}

/* A container may show the host's path and have its own group at the root, so all are tried. */
static bool go_up(group *at)
{
    char *slash = strrchr(at->path + at->root_length, '/');
    if (slash)
        *slash = '\0';
    return slash;
}

bool wp_cgroup_cpus(wp_cpus *cpus, const char *sysfs)
{
    group at;
    char list[4096];
    for (bool more = find_group(&at, sysfs, "cpuset"); more; more = go_up(&at))
        if (wp_read_text(list, sizeof list, "%s/cpuset.%s", at.path,
                         at.is_version_1 ? "effective_cpus" : "cpus.effective"))
            return wp_cpus_parse(cpus, list);
    return false;
}

/* No quota is "max" in version 2, and -1 in version 1. */
static double quota_cpus(const group *at)
{
    int64_t quota_us = 0, period_us = 0;
    char text[64], *rest = text;
    if (at->is_version_1) {
        wp_read_integer(&quota_us, "%s/cpu.cfs_quota_us", at->path);
        wp_read_integer(&period_us, "%s/cpu.cfs_period_us", at->path);
    } else if (wp_read_text(text, sizeof text, "%s/cpu.max", at->path)) {
        quota_us = strtoll(rest, &rest, 10);
        period_us = strtoll(rest, NULL, 10);
    }
    return quota_us > 0 && period_us > 0 ? (double)quota_us / (double)period_us : 0;
}

static int64_t throttled_ns(const group *at)
{
    const char *key = at->is_version_1 ? "\nthrottled_time " : "\nthrottled_usec ";
    char text[1024];
    const char *line =
        wp_read_text(text, sizeof text, "%s/cpu.stat", at->path) ? strstr(text, key) : NULL;
    return line ? strtoll(line + strlen(key), NULL, 10) * (at->is_version_1 ? 1 : WP_NS_PER_US) : 0;
}

wp_cpu_quota wp_cgroup_quota(const char *sysfs)
{
    wp_cpu_quota tightest = {0};
    group at;
    for (bool more = find_group(&at, sysfs, "cpu"); more; more = go_up(&at)) {
        double cpus = quota_cpus(&at);
        if (cpus > 0 && (tightest.cpus <= 0 || cpus < tightest.cpus))
            tightest = (wp_cpu_quota){cpus, throttled_ns(&at)};
    }
    return tightest;
}
