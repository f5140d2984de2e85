/*
 * Usage: reaper COMMAND... Adopts all that the command detaches, and lists their names in "orphans"
 * as they end. Exits as a shell does after the command, or dies of SIGALRM if an orphan lives on.
 */
#include "stacks/scene.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 5 };

static void copy_name(pid_t process, FILE *list)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/comm", process);
    FILE *name = fopen(text, "r");
    CHECK(name && fgets(text, sizeof text, name));
    fputs(text, list);
    fclose(name);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t command = fork();
    if (command == 0) {
        execvp(argv[1], argv + 1);
        err(1, "%s", argv[1]);
    }
    FILE *orphans = fopen("orphans", "w");
    CHECK(command > 0 && orphans);
    int status = 1;
    for (siginfo_t ended; waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT | __WALL) == 0;) {
        if (ended.si_pid == command) {
            status = ended.si_status + (ended.si_code == CLD_EXITED ? 0 : 128);
            alarm(PATIENCE_S);
        } else {
            copy_name(ended.si_pid, orphans);
        }
        waitpid(ended.si_pid, NULL, __WALL);
    }
    CHECK(fclose(orphans) == 0);
    return status;
}
