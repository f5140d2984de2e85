/* Says which file each new thread's function is in, as a tool that pins threads would ask. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

typedef int thread_creator(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*body)(void *), void *argument);

thread_creator tool_create __asm__("pthread_create");
int tool_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                void *argument)
{
    Dl_info found;
    if (dladdr((void *)body, &found))
        fprintf(stderr, "a thread of %s\n", found.dli_fname);
    return ((thread_creator *)dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, body,
                                                                  argument);
}
