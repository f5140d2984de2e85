/* Its only instrumented function is first called late, by all threads at once. */
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 8 };

static pthread_barrier_t all_ready;

static void kernel(void)
{
    usleep(10000);
}

static __attribute__((no_instrument_function)) void *work(void *unused)
{
    pthread_barrier_wait(&all_ready);
    kernel();
    return unused;
}

__attribute__((no_instrument_function)) int main(void)
{
    usleep(300000);
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_ready, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
