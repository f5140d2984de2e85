/*
 * One case for each synchronisation of OpenMP, named by the first argument. In each, a thread works
 * on only after another has, so that a lost edge shortens the critical path.
 */
#include "openmp_steps.h"

#include <dlfcn.h>
#include <string.h>

static void regions(void)
{
    work(1);
    region(2, 1);
    region(4, 1);
    region(1, 1);
    region(3, 1);
    work(1);
}

static void nested(void)
{
    omp_set_max_active_levels(2);
    paper_reach("fork");
#pragma omp parallel num_threads(2)
    {
        paper_await_openmp("fork");
        work_on(1, 2);
        region(2, 2);
        work_on(1, 1);
        paper_reach("join");
    }
    work_between("join", 1, "end");
}

static void in_team(int size, void (*body)(void))
{
#pragma omp parallel num_threads(size)
    {
        work(0);
        body();
    }
}

static void barriers(void)
{
    for (int turn = 0; turn < 5; turn++) {
        work_on(turn % 3, 1);
        paper_reach("turn%d", turn);
#pragma omp barrier
        paper_await_openmp("turn%d", turn);
    }
}

static void worksharing(void)
{
#pragma omp for schedule(static)
    for (int i = 0; i < 2; i++) {
        work(i);
        paper_reach("static");
    }
    paper_await_openmp("static");
    work_on(0, 1);
    paper_reach("dynamic");
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 2; i++)
        paper_reach("dynamic");
    paper_await_openmp("dynamic");
    work_on(1, 1);
    paper_reach("sections");
#pragma omp sections
    {
#pragma omp section
        paper_reach("sections");
    }
    paper_await_openmp("sections");
    work_on(0, 1);
    paper_reach("single");
    int shared = 0;
#pragma omp single copyprivate(shared)
    shared = 1;
    paper_await_openmp("single");
    work_on(1, shared);
#pragma omp for schedule(static) nowait
    for (int i = 0; i < 2; i++)
        paper_reach("nowait");
    paper_ignore_openmp("nowait");
    work_on(0, 1);
}

static void reduction(void)
{
    static int sum;
    int size = omp_get_num_threads();
#pragma omp for schedule(static) reduction(+ : sum)
    for (int i = 0; i < size; i++) {
        work(i == size - 1 ? 3 : 0);
        sum += 1;
        paper_reach("sum");
    }
    paper_await_openmp("sum");
    work_on(0, sum == size ? 2 : 0);
}

static void critical(void)
{
    static int turns;
#pragma omp critical
    {
        if (turns)
            paper_await_openmp("turn%d", turns);
        work(2);
        paper_reach("turn%d", ++turns);
    }
}

static omp_lock_t plain_lock;
static omp_nest_lock_t nestable_lock;

static void lock(void)
{
    static int turns;
    omp_set_lock(&plain_lock);
    if (turns)
        paper_await_openmp("turn%d", turns);
    work(2);
    paper_reach("turn%d", ++turns);
    omp_unset_lock(&plain_lock);
}

static void nest_lock(void)
{
    static int turns;
    omp_set_nest_lock(&nestable_lock);
    omp_set_nest_lock(&nestable_lock);
    if (turns)
        paper_await_openmp("turn%d", turns);
    work(1);
    omp_unset_nest_lock(&nestable_lock);
    work(1);
    paper_reach("turn%d", ++turns);
    omp_unset_nest_lock(&nestable_lock);
}

/* A test that fails is no wait, and the work after it is useful. */
static void test_lock(void)
{
    static int held, tested;
    if (omp_get_thread_num() == 0) {
        omp_set_lock(&plain_lock);
        raise_flag(&held);
        work_until(&tested);
        work(4);
        paper_reach("free");
        omp_unset_lock(&plain_lock);
        return;
    }
    work_until(&held);
    if (omp_test_lock(&plain_lock))
        abort();
    raise_flag(&tested);
    work(2);
    omp_set_lock(&plain_lock);
    work_between("free", 2, "end");
    omp_unset_lock(&plain_lock);
}

static void ordered(void)
{
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < 4; i++) {
#pragma omp ordered
        {
            if (i)
                paper_await_openmp("turn%d", i - 1);
            work(1.5);
            paper_reach("turn%d", i);
        }
    }
}

static int taken;

static void stolen_task(void)
{
    raise_flag(&taken);
    work_between("made", 2, "done");
}

static void prepare_task(void)
{
    work(2);
    paper_reach("made");
}

static void taskwait(void)
{
#pragma omp master
    {
        prepare_task();
#pragma omp task
        stolen_task();
        work_until(&taken);
#pragma omp taskwait
        work_between("done", 2, "end");
    }
}

static void task_at_barrier(void)
{
#pragma omp master
    {
        prepare_task();
#pragma omp task untied
        stolen_task();
        work_until(&taken);
    }
#pragma omp barrier
    paper_await_openmp("done");
    work_on(0, 2);
}

/* Unlike a taskwait, a taskgroup also waits for a grandchild. */
static void taskgroup(void)
{
#pragma omp master
    {
        prepare_task();
#pragma omp taskgroup
        {
#pragma omp task
            {
#pragma omp task
                stolen_task();
            }
            work_until(&taken);
        }
        work_between("done", 2, "end");
    }
}

static void taskloop(void)
{
#pragma omp master
    {
        prepare_task();
#pragma omp taskloop num_tasks(2)
        for (int i = 0; i < 2; i++) {
            if (omp_get_thread_num() == 0)
                work_until(&taken);
            else
                stolen_task();
        }
        work_between("done", 2, "end");
    }
}

/* Two readers follow a writer, and a writer follows them. Some thread must wait for another. */
static void dependences(void)
{
    static int data, begun[2];
#pragma omp master
    {
#pragma omp task depend(out : data)
        {
            work(2);
            paper_reach("written");
        }
        for (int i = 0; i < 2; i++) {
#pragma omp task depend(in : data)
            {
                paper_await_openmp("written");
                raise_flag(&begun[i]);
                work_until(&begun[1 - i]);
                static int order;
                work(__atomic_fetch_add(&order, 1, __ATOMIC_RELAXED) ? 1 : 2);
                paper_reach("read");
            }
        }
#pragma omp task depend(inout : data)
        work_between("read", 1 + data, "end");
    }
}

static void dependent_taskwait(void)
{
    static int data;
    /* On a worker, where the runtime keeps the data of a taskwait in a place that it shares. */
    if (omp_get_thread_num() == 1) {
        prepare_task();
#pragma omp task depend(out : data)
        stolen_task();
        work_until(&taken);
#pragma omp taskwait depend(in : data)
        work_between("done", 2 + data, "end");
    }
}

static void mark(int command)
{
    enum { START = 1 };
    int (*control)(int, int, void *) = dlsym(RTLD_DEFAULT, "omp_control_tool");
    if (!control || control(command, 0, NULL) != 0)
        abort();
    paper_measure(command == START);
}

/* For a run that begins stopped. The first marker comes before the runtime has started. */
static void markers(void)
{
    enum { START = 1, PAUSE = 2, END = 4 };
    paper_measure(false);
    work(1);
    mark(START);
    work(1);
    region(2, 2);
    mark(PAUSE);
    region(2, 2);
    mark(START);
    work(2);
    mark(END);
    region(2, 1);
}

/* A case with a size runs in a team of that size. */
static const struct {
    const char *name;
    void (*body)(void);
    int size;
} cases[] = {
    {"regions", regions, 0},
    {"nested", nested, 0},
    {"barriers", barriers, 3},
    {"worksharing", worksharing, 2},
    {"reduction", reduction, 2},
    {"tree_reduction", reduction, 6},
    {"critical", critical, 3},
    {"lock", lock, 3},
    {"nest_lock", nest_lock, 3},
    {"test_lock", test_lock, 2},
    {"ordered", ordered, 2},
    {"taskwait", taskwait, 2},
    {"task_at_barrier", task_at_barrier, 2},
    {"taskgroup", taskgroup, 2},
    {"taskloop", taskloop, 2},
    {"dependences", dependences, 3},
    {"dependent_taskwait", dependent_taskwait, 2},
    {"markers", markers, 0},
};

int main(int count, char **arguments)
{
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) != 0)
            continue;
        paper_begin(0);
        if (strstr(cases[i].name, "lock")) {
            omp_init_lock(&plain_lock);
            omp_init_nest_lock(&nestable_lock);
        }
        if (cases[i].size)
            in_team(cases[i].size, cases[i].body);
        else
            cases[i].body();
        paper_end();
        return 0;
    }
    return 2;
}
