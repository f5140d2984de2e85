/* Says which OpenMP runtimes the process has, and what it sees of their settings. */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
#ifdef ONLY_IN_LIBGOMP
    /* LLVM's runtime has no entry point for GCC's offloading. */
#pragma omp target map(tofrom : threads)
    threads += 0;
#endif
#ifdef LOADS_PLUGINS
    if (count > 1)
        dlopen(words[1], RTLD_NOW);
#endif
    (void)count, (void)words;
    omp_sched_t schedule;
    int chunk, has_gnu = 0, has_llvm = 0;
    omp_get_schedule(&schedule, &chunk);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; maps && fgets(line, sizeof line, maps);) {
        has_gnu |= strstr(line, "/libgomp.so") != NULL;
        has_llvm |= strstr(line, "/libomp.so") != NULL;
    }
    printf("%s%s: %d threads, schedule %d,%d, %s\n", has_gnu ? "libgomp" : "",
           has_llvm ? "libomp" : "", threads, (int)schedule & 7, chunk,
           getenv("KMP_BLOCKTIME") ? "a changed environment" : "its own environment");
    return !maps || fclose(maps);
}
