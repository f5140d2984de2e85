#include "format/results/later_jobs.h"

#include "base/text.h"
#include "format/results/directory.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static int is_named_like_a_job(const struct dirent *entry)
{
    return fnmatch("job-[1-9]*", entry->d_name, 0) == 0;
}

static bool holds_job(const char *base, int job)
{
    char path[PATH_MAX];
    return wp_directory_of_job(path, base, job) && wp_directory_holds_results(path);
}

bool wp_find_later_jobs(wp_job_numbers *numbers, const char *base)
{
    *numbers = (wp_job_numbers){0};
    int last = 1;
    bool whole = true;
    /* These need no right to list the directory. */
    while (whole && holds_job(base, last + 1)) {
        last++;
        whole = WP_ADD_COPY(*numbers, last);
    }
    struct dirent **entries = NULL;
    int count = scandir(base, &entries, is_named_like_a_job, versionsort);
    for (int i = 0; i < count; i++) {
        int64_t job;
        if (whole && wp_parse_integer(entries[i]->d_name + strlen("job-"), &job) && job > last &&
            job < INT_MAX && holds_job(base, (int)job)) {
            last = (int)job;
            whole = WP_ADD_COPY(*numbers, last);
        }
        free(entries[i]);
    }
    free(entries);
    return whole;
}
