/* A user's library for LD_PRELOAD. It says where it is loaded, and ends any other program. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static __attribute__((constructor)) void greet(void)
{
    dprintf(STDOUT_FILENO, "preloaded into %s\n", program_invocation_short_name);
    if (strcmp(program_invocation_short_name, "witness") != 0 &&
        strcmp(program_invocation_short_name, "srun") != 0)
        _exit(99);
}
