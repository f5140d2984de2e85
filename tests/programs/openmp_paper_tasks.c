/* As openmp_paper.c, for tasks. */
#include "openmp_steps.h"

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
    static int data, writer, begun[2];
#pragma omp master
    {
#pragma omp task depend(out : data)
        {
            writer = omp_get_thread_num();
            work(2);
            paper_reach("written");
        }
        for (int i = 0; i < 2; i++) {
#pragma omp task depend(in : data)
            {
                paper_await_openmp("written");
                raise_flag(&begun[i]);
                work_until(&begun[1 - i]);
                work(omp_get_thread_num() == writer ? 1 : 2);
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

static void taskloop_nogroup(void)
{
#pragma omp master
    {
        prepare_task();
#pragma omp taskloop num_tasks(1) nogroup
        for (size_t i = 9; i > 8; i--)
            stolen_task();
        work_until(&taken);
#pragma omp taskwait
        work_between("done", 2, "end");
    }
}

/* The task that cannot be deferred waits for its predecessor where it is made. */
static void undeferred(void)
{
    static int data;
#pragma omp master
    {
        prepare_task();
#pragma omp task depend(out : data)
        stolen_task();
        work_until(&taken);
#pragma omp task depend(in : data) if (0)
        work_between("done", 1 + data, "end");
        work(1);
    }
}

static void depobj(void)
{
    static int data;
#pragma omp master
    {
        omp_depend_t writes, reads;
#pragma omp depobj(writes) depend(inout : data)
#pragma omp depobj(reads) depend(in : data)
        prepare_task();
#pragma omp task depend(depobj : writes)
        stolen_task();
        work_until(&taken);
#pragma omp taskwait depend(depobj : reads)
        work_between("done", 2 + data, "end");
    }
}

/* The task lasts until another thread fulfils its event. */
static void detach(void)
{
    static omp_event_handle_t shared;
    static int made;
    if (omp_get_thread_num() == 1) {
        work_until(&made);
        work(3);
        paper_reach("fulfilled");
        omp_fulfill_event(shared);
        return;
    }
    omp_event_handle_t event;
#pragma omp task detach(event)
    raise_flag(&taken);
    shared = event;
    raise_flag(&made);
#pragma omp taskwait
    work_between("fulfilled", 3, "end");
}

static void task_reduction(void)
{
    int sum = 0;
    paper_reach("fork");
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    {
        paper_await_openmp("fork");
#pragma omp master
        {
            prepare_task();
#pragma omp task in_reduction(+ : sum)
            {
                stolen_task();
                sum += 2;
            }
            work_until(&taken);
        }
    }
    work_between("done", sum, "end");
}

/* The successor of the task that cancels the group never runs. */
static void cancel_taskgroup(void)
{
    static int data;
#pragma omp master
    {
        prepare_task();
#pragma omp taskgroup
        {
#pragma omp task depend(out : data)
            {
                stolen_task();
#pragma omp cancel taskgroup
            }
#pragma omp task depend(in : data)
            abort();
            work_until(&taken);
        }
        work_between("done", 2 + data, "end");
    }
}

#if __GNUC__ >= 13
static void all_memory(void)
{
    static int data;
#pragma omp master
    {
        prepare_task();
#pragma omp task depend(in : data)
        stolen_task();
        work_until(&taken);
#pragma omp task depend(inout : omp_all_memory) if (0)
        work_between("done", 2 + data, "end");
    }
}
#endif

static const paper_case cases[] = {
    {"taskwait", taskwait, 2},
    {"task_at_barrier", task_at_barrier, 2},
    {"taskgroup", taskgroup, 2},
    {"taskloop", taskloop, 2},
    {"dependences", dependences, 3},
    {"dependent_taskwait", dependent_taskwait, 2},
    {"taskloop_nogroup", taskloop_nogroup, 2},
    {"undeferred", undeferred, 2},
    {"depobj", depobj, 2},
    {"detach", detach, 2},
    {"task_reduction", task_reduction, 0},
    {"cancel_taskgroup", cancel_taskgroup, 2},
#if __GNUC__ >= 13
    {"all_memory", all_memory, 2},
#endif
};

int main(int count, char **arguments)
{
    return play(cases, sizeof cases / sizeof *cases, count == 2 ? arguments[1] : "");
}
