#include "launch/user.h"

#include "base/text.h"
#include "launch/launcher.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Gives whether the user is a local one. `claimed` is forgotten if it is another's name. */
static bool find_local_user(char *user, const char **claimed)
{
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return false;
    char line[1024];
    uid_t own = getuid();
    struct passwd entry, *found;
    while (!*user && fgetpwent_r(file, &entry, line, sizeof line, &found) == 0)
        /* A line of NIS, such as "+::::::", has the number 0. */
        if (entry.pw_uid == own && !strchr("+-", *entry.pw_name))
            wp_copy_text(user, WP_USER_NAME_SIZE, entry.pw_name);
        else if (*claimed && strcmp(*claimed, entry.pw_name) == 0)
            *claimed = NULL;
    fclose(file);
    return *user;
}

/* Where the user has changed, these can still name the one before. */
static const char *claimed_name(void)
{
    const char *name = getenv("USER") ? getenv("USER") : getenv("LOGNAME");
    const char *before = getenv("SUDO_USER");
    return name && *name && !(before && strcmp(name, before) == 0) ? name : NULL;
}

void wp_find_user_name(char user[WP_USER_NAME_SIZE])
{
    *user = '\0';
    const char *name = getenv("SLURM_JOB_USER");
    if (!name || (int64_t)wp_launch_number("SLURM_JOB_UID") != (int64_t)getuid()) {
        name = claimed_name();
        if (find_local_user(user, &name))
            return;
    }
    if (name)
        wp_copy_text(user, WP_USER_NAME_SIZE, name);
    else
        snprintf(user, WP_USER_NAME_SIZE, "%u", (unsigned)getuid());
}
