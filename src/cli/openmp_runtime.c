#include "cli/openmp_runtime.h"

#include "base/files.h"

#include <gnu/libc-version.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Before this, any auditing library slows down every call from one library to another. */
#define FIRST_CHEAP_GLIBC "2.35"

static bool find_auditor(char path[PATH_MAX])
{
    char self[PATH_MAX];
    return realpath("/proc/self/exe", self) &&
           wp_path(path, "%s/lib/wattpath/libgomp-audit.so", dirname(dirname(self))) &&
           !strchr(path, ':') && access(path, R_OK) == 0;
}

void wp_offer_libomp(const wp_settings *settings)
{
    char auditor[PATH_MAX], *longer;
    if (settings->keep_libgomp ||
        !(settings->measure & (WP_MEASURE_EFFICIENCY | WP_MEASURE_ENERGY)) ||
        strverscmp(gnu_get_libc_version(), FIRST_CHEAP_GLIBC) < 0 || !find_auditor(auditor))
        return;
    const char *list = getenv("LD_AUDIT");
    if (!list || !*list) {
        setenv("LD_AUDIT", auditor, true);
    } else if (!strstr(list, auditor) && asprintf(&longer, "%s:%s", list, auditor) >= 0) {
        setenv("LD_AUDIT", longer, true);
        free(longer);
    }
}
