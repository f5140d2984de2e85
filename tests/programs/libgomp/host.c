/*
 * A program without OpenMP that opens libraries, as Python does. Its arguments are steps:
 *
 *     now|lazy|global|deep FILE     opens a library, and numbers it from 0
 *     apart FILE                    the same, in a namespace of its own
 *     call NUMBER FUNCTION
 *     pass NUMBER FUNCTION          gives that function to `around` in library 0
 *     close NUMBER
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *found(void *thing)
{
    if (!thing) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return thing;
}

static int flags_of(const char *step)
{
    return strcmp(step, "lazy") == 0     ? RTLD_LAZY
           : strcmp(step, "global") == 0 ? RTLD_NOW | RTLD_GLOBAL
           : strcmp(step, "deep") == 0   ? RTLD_NOW | RTLD_DEEPBIND
                                         : RTLD_NOW;
}

int main(int count, char **words)
{
    void *libraries[16] = {0};
    int opened = 0;
    for (char **step = words + 1; step + 1 < words + count; step += 2) {
        void *library = libraries[strtol(step[1], NULL, 10)];
        if (strcmp(*step, "call") == 0)
            ((void (*)(void))found(dlsym(library, (++step)[1])))();
        else if (strcmp(*step, "pass") == 0)
            ((void (*)(void *))found(dlsym(libraries[0], "around")))(
                found(dlsym(library, (++step)[1])));
        else if (strcmp(*step, "close") == 0)
            dlclose(found(library));
        else if (strcmp(*step, "apart") == 0)
            libraries[opened++] = found(dlmopen(LM_ID_NEWLM, step[1], RTLD_NOW));
        else
            libraries[opened++] = found(dlopen(step[1], flags_of(*step)));
    }
}
