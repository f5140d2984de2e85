// A task whose firstprivate object takes time to copy, with factors known on paper.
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

int main()
{
    const paper_case only = {"copies", copies, 2};
    return play(&only, 1, only.name);
}
