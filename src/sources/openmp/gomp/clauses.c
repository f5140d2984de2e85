#include "sources/openmp/gomp/clauses.h"

#include "sources/openmp/tasks.h"

/* An omp_depend_t is an address and one of these. The other kinds write. */
enum { KIND_IN = 1, KIND_INOUTSET = 5 };

void wp_gomp_read_clauses(wp_omp_thread *self, const wp_gomp_runtime *runtime,
                          const uintptr_t *list, wp_clause **clauses)
{
    /* Writers come first, then readers, and in the longer form then pointers to omp_depend_t. */
    bool is_short = list[0];
    size_t total = is_short ? list[0] : list[1];
    size_t writers = is_short ? list[1] : list[2] + list[3];
    size_t plain = is_short ? total : writers + list[4];
    const uintptr_t *items = list + (is_short ? 2 : 5);
    for (size_t i = 0; i < total; i++) {
        const uintptr_t *object = i < plain ? NULL : (const uintptr_t *)items[i];
        wp_access access = i < writers                       ? WP_ACCESS_WRITE
                           : !object || object[1] == KIND_IN ? WP_ACCESS_READ
                           : object[1] == KIND_INOUTSET      ? WP_ACCESS_SET
                                                             : WP_ACCESS_WRITE;
        wp_task_depend(self, clauses, (const void *)(object ? object[0] : items[i]), access);
    }
    /* From GCC 13 on, omp_all_memory writes to the null address and conflicts with every clause. */
    if (total && runtime->functions[WP_GOMP_taskwait_depend_nowait])
        wp_task_depend(self, clauses, NULL, WP_ACCESS_READ);
}
