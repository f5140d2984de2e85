/* The steps of openmp_paper.f90. Each turn follows the one before, on whichever thread. */
#include "openmp_steps.h"

static int turns;

void begin_paper(void)
{
    paper_begin(0);
}

void end_paper(void)
{
    paper_end();
}

void await_last_turn(void)
{
    if (turns)
        paper_await_openmp("turn%d", turns);
}

void take_next_turn(int steps)
{
    await_last_turn();
    work(steps);
    paper_reach("turn%d", ++turns);
}
