/* Two threads that wait at known constructs, each for one cause. */
#include "paper.h"

#include <omp.h>

/* Clang would merge the calls that fork, were they in one function. */
#define APART static __attribute__((noinline)) void

APART uneven(void)
{
#pragma omp parallel num_threads(2)
    paper_sleep(omp_get_thread_num() ? 0 : 300);
    paper_sleep(0);
}

/* Neither the wait for it nor the one at its end is the longest, but their sum is. */
APART uneven_after_serial_code(void)
{
    int sum = 0;
    paper_sleep(220);
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int i = 0; i < 2; i++) {
        paper_sleep(i ? 0 : 220);
        sum += i;
    }
    paper_sleep(sum - 1);
}

/* The busier thread is the one that waits. */
APART in_turn(void)
{
    static _Atomic bool is_taken;
#pragma omp parallel num_threads(2)
    {
        while (omp_get_thread_num() == 0 && !is_taken)
            paper_sleep(1);
#pragma omp critical
        {
            is_taken = true;
            paper_sleep(100);
        }
    }
    paper_sleep(0);
}

int main(void)
{
    uneven();
    uneven_after_serial_code();
    in_turn();
    paper_sleep(150);
    return 0;
}
