/* Constructs whose arguments a tool could spoil. The first argument names one, and it prints a sum.
 */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile size_t hundred = 100, nothing;
static long sum;

static void add(long value)
{
    __atomic_add_fetch(&sum, value, __ATOMIC_RELAXED);
}

static void downwards(void)
{
#pragma omp for schedule(dynamic, 3)
    for (size_t i = hundred; i > 0; i--)
        add((long)i);
#pragma omp for ordered schedule(guided)
    for (size_t i = hundred; i > 0; i--)
        if (i % 2) {
#pragma omp ordered
            sum++;
        }
}

static void taskloops(void)
{
#pragma omp single
    {
#pragma omp taskloop grainsize(7)
        for (size_t i = hundred; i > 0; i--)
            add((long)i);
#pragma omp taskloop
        for (size_t i = 0; i < nothing; i++)
            abort();
#pragma omp taskloop reduction(+ : sum) num_tasks(5)
        for (int i = 99; i >= 0; i -= 3)
            sum += i;
#pragma omp taskloop nogroup if (0)
        for (int i = 0; i < 10; i++)
            add(1);
    }
}

static void blocks(void)
{
    _Alignas(256) long aligned = 1000;
    long array[2000] = {[1999] = 100};
    long double a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
    for (int deferred = 0; deferred < 2; deferred++) {
#pragma omp task firstprivate(aligned, array) if (deferred)
        add((uintptr_t)&aligned % 256 ? -1 : aligned + array[1999]);
#pragma omp task if (deferred)
        add((long)(a + b + c + d + e + f + g + h));
    }
}

/* The runtime puts all of its blocks on the stack, which they nearly fill. */
static void long_taskloop(void)
{
    int array[4] = {[3] = 1};
#pragma omp master
#pragma omp taskloop firstprivate(array) grainsize(1)
    for (int i = 0; i < 25000; i++)
        add(array[3]);
}

/* The same with few blocks, so that only the program's own make the stack tight. */
static void wide_taskloop(void)
{
    int array[340] = {[339] = 1};
#pragma omp master
#pragma omp taskloop firstprivate(array) grainsize(1)
    for (int i = 0; i < 5000; i++)
        add(array[339]);
}

static void long_taskloop_of_tasks(void)
{
    int array[4] = {[3] = 1};
#pragma omp master
#pragma omp taskloop firstprivate(array) grainsize(1)
    for (int i = 0; i < 25000; i++) {
#pragma omp task
        add(array[3]);
    }
}

/* A worker's record of these is still there when the program ends. */
static void last_dependences(void)
{
#pragma omp task depend(inout : sum)
    add(1);
}

/* NOLINTNEXTLINE(misc-no-recursion): the stack is what this is about. */
static void descend(int levels)
{
    add(1);
#pragma omp task if (0)
    if (levels > 1)
        descend(levels - 1);
#pragma omp taskwait
}

/* Alone, it takes about three quarters of the stack. */
static void recursion(void)
{
#pragma omp master
    descend(12000);
}

static void events(void)
{
    int array[100] = {[99] = 10};
    for (int deferred = 0; deferred < 2; deferred++) {
        omp_event_handle_t plain = 0, copied = 0;
#pragma omp task detach(plain) if (deferred)
        {
            add(1);
            omp_fulfill_event(plain);
        }
#pragma omp task detach(copied) firstprivate(array) if (deferred)
        {
            add(array[99]);
            omp_fulfill_event(copied);
        }
    }
}

/* More indices than travel in registers. */
static void deep_doacross(void)
{
    static long cells[6][3];
#pragma omp for ordered(9) schedule(static, 1)
    for (int i = 1; i < 6; i++)
        for (int a = 0; a < 1; a++)
            for (int b = 0; b < 1; b++)
                for (int c = 0; c < 1; c++)
                    for (int d = 0; d < 1; d++)
                        for (int e = 0; e < 1; e++)
                            for (int f = 0; f < 1; f++)
                                for (int g = 0; g < 1; g++)
                                    for (int k = 0; k < 3; k++) {
#pragma omp ordered depend(sink : i - 1, a, b, c, d, e, f, g, k)
                                        for (double end = omp_get_wtime() + 1e-3 * k;
                                             omp_get_wtime() < end;)
                                            continue;
                                        add(cells[i][k] = cells[i - 1][k] + 1);
#pragma omp ordered depend(source)
                                    }
}

static void scan(void)
{
    static long running, sums[100];
#pragma omp for reduction(inscan, + : running)
    for (int i = 0; i < 100; i++) {
        running += i;
#pragma omp scan inclusive(running)
        sums[i] = running;
    }
#pragma omp master
    add(sums[10] + sums[99]);
}

static void loop_of_tasks(void)
{
#pragma omp for reduction(task, + : sum)
    for (int i = 0; i < 100; i++) {
#pragma omp task in_reduction(+ : sum)
        sum += i;
    }
}

/* On the host, its region has a team of its own, and its barrier is not the outer team's. */
static void target(void)
{
    long inner = 0;
#pragma omp master
    {
#pragma omp target map(tofrom : inner) nowait
#pragma omp parallel for reduction(+ : inner) num_threads(2)
        for (int i = 0; i < 100; i++)
            inner += i;
#pragma omp taskwait
        add(inner);
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*body)(void);
    } cases[] = {{"downwards", downwards},
                 {"taskloops", taskloops},
                 {"blocks", blocks},
                 {"long_taskloop", long_taskloop},
                 {"long_taskloop_of_tasks", long_taskloop_of_tasks},
                 {"last_dependences", last_dependences},
                 {"wide_taskloop", wide_taskloop},
                 {"recursion", recursion},
                 {"events", events},
                 {"deep_doacross", deep_doacross},
                 {"scan", scan},
                 {"loop_of_tasks", loop_of_tasks},
                 {"target", target}};
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(words[1], cases[i].name) == 0) {
#pragma omp parallel num_threads(2)
            cases[i].body();
        }
    printf("%ld\n", sum);
}
