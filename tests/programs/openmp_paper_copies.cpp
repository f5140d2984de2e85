// Tasks whose firstprivate objects have copy constructors, with factors known on paper.
#include "openmp_steps.h"

struct alignas(128) costly {
    int steps = 2;
    costly() = default;
    costly(const costly &other) : steps(other.steps)
    {
        work(1);
        paper_reach("copied%d", ++copies);
    }
    static int copies;
};

int costly::copies;

static void copies()
{
    static int taken, order;
#pragma omp master
    {
        costly object;
#pragma omp task firstprivate(object) depend(out : order)
        {
            raise_flag(&taken);
            work_between("copied1", object.steps + order, "task");
        }
        work_until(&taken);
#pragma omp taskwait
        work_between("task", 2, "end");
    }
}

struct cheap {
    int steps = 3;
    cheap() = default;
    cheap(const cheap &other) : steps(other.steps)
    {
    }
};

// libgomp runs a loop of so many tasks at once, and then waits for the task within it.
static void long_loop()
{
    static int taken;
#pragma omp master
    {
        cheap object;
#pragma omp taskloop firstprivate(object) grainsize(1)
        for (int i = 0; i < 200; i++) {
            if (i > 0)
                continue;
            paper_reach("made");
#pragma omp task
            {
                raise_flag(&taken);
                work_between("made", object.steps, "task");
            }
            work_until(&taken);
        }
        work_between("task", 2, "end");
    }
}

int main(int count, char **words)
{
    const paper_case cases[] = {{"copies", copies, 2}, {"long_loop", long_loop, 2}};
    return count == 2 ? play(cases, 2, words[1]) : 2;
}
