/*
 * Notes when each new thread of a job starts. That tells whether two threads overlapped, and how
 * long one has worked before its first MPI call. The kernel knows it only to within 10 ms.
 */
#include "base/scoped.h"
#include "code/module.h"
#include "ledger/listener.h"
#include "ledger/slots.h"
#include "os/process.h"

#include <dlfcn.h>
#include <pthread.h>

typedef void *thread_body(void *argument);
typedef int thread_creator(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                           void *argument);

/* For a thread that has been created, and has yet to run. */
typedef struct {
    atomic_bool is_taken;
    thread_body *body;
    void *argument;
} launch;

static _Atomic(thread_creator *) next_create;
/* A tool behind ours, such as a sanitizer or likwid-pin, may go by the function that it gets. */
static atomic_bool is_next_a_tool;

/* An allocator may be the first to start a thread, and the loader could call it back then. */
static __attribute__((constructor)) void find_next_create(void)
{
    WP_KEEP_ERRNO;
    void *next = dlsym(RTLD_NEXT, "pthread_create");
    /* Only the library of threads itself has that second function. */
    wp_loaded_module module;
    WP_POKE(is_next_a_tool, !wp_module_at((uintptr_t)next, &module) ||
                                !wp_module_symbol(&module, "pthread_getconcurrency"));
    WP_POKE(next_create, (thread_creator *)next);
}

/* NULL if too many threads are starting at once. */
static launch *take_launch(void)
{
    static launch launches[256];
    for (launch *each = launches; each < launches + WP_COUNT_OF(launches); each++)
        if (!WP_PEEK(each->is_taken) && !atomic_exchange(&each->is_taken, true))
            return each;
    return NULL;
}

static void give_launch(launch *taken)
{
    /* A leak checker would take it for a reference. */
    taken->argument = NULL;
    atomic_store(&taken->is_taken, false);
}

/* Where stacks can be sampled, it ends in a jump and leaves no frame on the thread's. */
static void *start_thread(void *taken)
{
    thread_body *body = ((launch *)taken)->body;
    void *argument = ((launch *)taken)->argument;
    give_launch(taken);
    wp_slot_note_start();
    WP_TELL_LISTENER(thread_starts, );
    return body(argument);
}

WP_EXPORT thread_creator own_pthread_create __asm__("pthread_create");
int own_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                       void *argument)
{
    if (!WP_PEEK(next_create))
        find_next_create();
    bool is_watched = atomic_load(&wp_recorder.recording) || atomic_load(&wp_the_listener);
    launch *taken =
        is_watched && !wp_is_starting_own_thread && !WP_PEEK(is_next_a_tool) ? take_launch() : NULL;
    if (!taken)
        return WP_PEEK(next_create)(thread, attributes, body, argument);
    taken->body = body;
    taken->argument = argument;
    int error = WP_PEEK(next_create)(thread, attributes, start_thread, taken);
    if (error)
        give_launch(taken);
    return error;
}
