/*
 * Usage: interrupted WAY. Hooks and exit handlers run while its own allocator is locked.
 *   hook   a function is first called from within malloc
 *   exit   a signal handler calls exit from within malloc
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNMEASURED __attribute__((no_instrument_function))

enum { TRIGGER_BYTES = 777777 };

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*volatile while_locked)(void);
static void *volatile block;

UNMEASURED void *malloc(size_t size)
{
    pthread_mutex_lock(&lock);
    if (size == TRIGGER_BYTES)
        while_locked();
    pthread_mutex_unlock(&lock);
    return __libc_malloc(size);
}

UNMEASURED void *calloc(size_t count, size_t size)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return __libc_calloc(count, size);
}

static void first_call(void)
{
    usleep(1000);
}

static void leave(int number)
{
    exit(number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do. */
}

static void interrupt(void)
{
    raise(SIGALRM);
}

int main(int argc, char **argv)
{
    signal(SIGALRM, leave);
    puts("started");
    while_locked = argc > 1 && strcmp(argv[1], "hook") == 0 ? first_call : interrupt;
    block = malloc(TRIGGER_BYTES);
    free(block);
}
