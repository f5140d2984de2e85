/* 1,000 threads run 16 short functions while their hooks are removed. Each checks its own sum. */
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>

enum { THREADS = 1000, ROUNDS = 300 };

#define SHORT(n)                                                                                   \
    static __attribute__((noinline)) void mix_##n(uint64_t *sum, uint64_t x)                       \
    {                                                                                              \
        if ((x + *sum) % 997 == (n))                                                               \
            sched_yield();                                                                         \
        *sum = *sum * 31 + x + (n);                                                                \
    }
#define EACH(f)                                                                                    \
    f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15)
#define CALL(n) mix_##n(&sum, i);

EACH(SHORT)

static pthread_barrier_t start;

static void *work(void *seed)
{
    uint64_t sum = (uintptr_t)seed, expected = sum;
    pthread_barrier_wait(&start);
    for (uint64_t i = 0; i < ROUNDS; i++) {
        EACH(CALL)
        for (uint64_t n = 0; n < 16; n++)
            expected = expected * 31 + i + n;
    }
    if (sum != expected)
        abort();
    return NULL;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&start, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &small, work, (void *)i) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
