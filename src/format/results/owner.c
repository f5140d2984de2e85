#include "format/results/owner.h"

#include "base/scoped.h"
#include "base/text.h"
#include "launch/launcher.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Gives whether the user is a local one. `claimed` is forgotten if it is another's name. */
static bool find_local_user(wp_run_owner *owner, const char **claimed)
{
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return false;
    char line[1024];
    uid_t own = getuid();
    struct passwd entry, *found;
    while (!*owner->user && fgetpwent_r(file, &entry, line, sizeof line, &found) == 0)
        /* A line of NIS, such as "+::::::", has the number 0. */
        if (entry.pw_uid == own && !strchr("+-", *entry.pw_name))
            wp_copy_text(owner->user, sizeof owner->user, entry.pw_name);
        else if (*claimed && strcmp(*claimed, entry.pw_name) == 0)
            *claimed = NULL;
    fclose(file);
    return *owner->user;
}

/* Where the user has changed, these can still name the one before. */
static const char *claimed_name(void)
{
    const char *name = getenv("USER") ? getenv("USER") : getenv("LOGNAME");
    const char *before = getenv("SUDO_USER");
    return name && *name && !(before && strcmp(name, before) == 0) ? name : NULL;
}

static void find_user(wp_run_owner *owner)
{
    const char *name = getenv("SLURM_JOB_USER");
    if (!name || (int64_t)wp_launch_number("SLURM_JOB_UID") != (int64_t)getuid()) {
        name = claimed_name();
        if (find_local_user(owner, &name))
            return;
    }
    if (name)
        wp_copy_text(owner->user, sizeof owner->user, name);
    else
        snprintf(owner->user, sizeof owner->user, "%u", (unsigned)getuid());
}

void wp_run_find_owner(wp_run_record *run, wp_run_owner *owner)
{
    WP_KEEP_ERRNO;
    *owner = (wp_run_owner){0};
    find_user(owner);
    wp_batch_job_find(&owner->job);
    run->user = owner->user;
    run->scheduler = owner->job.scheduler;
    run->job_id = owner->job.job_id;
    run->step_id = owner->job.step_id;
    run->array_job_id = owner->job.array_job_id;
    run->array_task_id = owner->job.array_task_id;
    run->account = owner->job.account;
}
