/*
 * A script ends its helpers with `kill -- -$$`, which takes it for the leader of its process group.
 * It would be, had the wattpath command not been started in its place. So a signal to that missing
 * group goes to the one that the command leads.
 */
#include "base/files.h"
#include "base/scoped.h"
#include "preload/wattpath/next.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 0 unless the process is the child of a wattpath command that leads its group. */
static pid_t group_led_for(pid_t process)
{
    WP_KEEP_ERRNO;
    char name[32], status[128];
    pid_t group = process > 1 ? getpgid(process) : -1;
    if (group <= 1 || !wp_read_text(name, sizeof name, "/proc/%d/comm", group) ||
        strcmp(name, "wattpath") != 0 ||
        !wp_read_text(status, sizeof status, "/proc/%d/stat", process))
        return 0;
    /* The name in brackets, the state, and then the parent. */
    const char *end = strrchr(status, ')');
    return end && strlen(end) > 4 && strtol(end + 4, NULL, 10) == group ? group : 0;
}

typedef int signal_sender(pid_t target, int number);
WP_STAND_BEFORE(signal_sender, kill);
WP_STAND_BEFORE(signal_sender, killpg);

int own_kill(pid_t process, int number)
{
    int result = WP_NEXT_OF(kill)(process, number);
    pid_t led = result != 0 && errno == ESRCH && process > INT_MIN ? group_led_for(-process) : 0;
    return led ? WP_NEXT_OF(kill)(-led, number) : result;
}

int own_killpg(pid_t group, int number)
{
    int result = WP_NEXT_OF(killpg)(group, number);
    pid_t led = result != 0 && errno == ESRCH ? group_led_for(group) : 0;
    return led ? WP_NEXT_OF(killpg)(led, number) : result;
}
