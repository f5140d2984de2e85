/* An allocator that cannot be used before its constructor has run. It never frees. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { UNIT = 16 };
static char *next;

static __attribute__((constructor)) void start(void)
{
    next = mmap(NULL, 1 << 28, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
void *malloc(size_t size)
{
    if (!next)
        abort();
    return __atomic_fetch_add(&next, (size / UNIT + 1) * UNIT, __ATOMIC_RELAXED);
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    return old ? memmove(block, old, size) : block;
}

void free(void *block)
{
    (void)block;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
