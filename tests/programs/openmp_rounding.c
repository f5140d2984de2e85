/* Prints the floating-point state of each thread as the program changes it. */
#include <fenv.h>
#include <omp.h>
#include <stdio.h>

static void print_modes(int threads)
{
    int modes[3];
#pragma omp parallel num_threads(threads)
    modes[omp_get_thread_num()] = fegetround();
    for (int i = 0; i < threads; i++)
        printf("%s%c",
               modes[i] == FE_UPWARD     ? "up"
               : modes[i] == FE_DOWNWARD ? "down"
                                         : "near",
               i + 1 < threads ? ' ' : '\n');
}

int main(void)
{
#pragma omp parallel num_threads(1)
    feraiseexcept(FE_DIVBYZERO);
    puts(fetestexcept(FE_DIVBYZERO) ? "raised" : "cleared");

    fesetround(FE_UPWARD);
    print_modes(2);
#pragma omp parallel num_threads(2)
    fesetround(FE_DOWNWARD);
    print_modes(2);
    fesetround(FE_UPWARD);
    print_modes(3);
}
