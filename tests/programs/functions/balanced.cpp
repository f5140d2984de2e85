// Short functions on four threads, without the exceptions and jumps that Score-P cannot follow.
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static __thread uint64_t sum;

APART void tail_jump(uint64_t x)
{
    sum = sum * 31 + x;
}

APART uint64_t several_exits(uint64_t x)
{
    if (x % 3 == 0)
        return sum % 5;
    if (x % 3 == 1)
        return sum ^= x;
    return 2;
}

APART uint64_t recursive(uint64_t n) // NOLINT(misc-no-recursion)
{
    return n < 2 ? n : recursive(n - 1) + recursive(n - 2);
}

APART void long_phase()
{
    for (uint64_t i = 0; i < 50000; i++)
        tail_jump(several_exits(i) + recursive(i % 5));
    usleep(5000);
}

static void *work(void *result)
{
    for (int phase = 0; phase < 4; phase++)
        long_phase();
    *(uint64_t *)result = sum;
    return NULL;
}

#ifdef SEALED
// Neither code nor the sealed table of imports can be made writable.
extern "C" __attribute__((no_instrument_function)) int mprotect(void *address, size_t size,
                                                                int access) noexcept
{
    errno = EACCES;
    return access & PROT_WRITE ? -1 : (int)syscall(SYS_mprotect, address, size, access);
}
#endif

int main()
{
    pthread_t threads[3];
    uint64_t results[4];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, &results[i]);
    work(&results[3]);
    bool same = true;
    for (int i = 0; i < 3; i++)
        same &= pthread_join(threads[i], NULL) == 0 && results[i] == results[3];
    puts(same ? "right" : "wrong");
}
