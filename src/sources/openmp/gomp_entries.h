/*
 * The functions of libgomp that wattpath stands before: each with its symbol version, the number of
 * its arguments, and its handler. Those that only hand out iterations are left to the program.
 */
#pragma once

/* clang-format off */

/* One definition serves the references that have this version, and those that have none. */
#define WP_GOMP_CONSTRUCTS(X)                                                                      \
    X(GOMP_parallel, "GOMP_4.0", 4, parallel)                                                      \
    X(GOMP_parallel_reductions, "GOMP_5.0", 4, parallel_reductions)                                \
    X(GOMP_parallel_sections, "GOMP_4.0", 5, parallel)                                             \
    X(GOMP_parallel_loop_static, "GOMP_4.0", 8, parallel)                                          \
    X(GOMP_parallel_loop_dynamic, "GOMP_4.0", 8, parallel)                                         \
    X(GOMP_parallel_loop_guided, "GOMP_4.0", 8, parallel)                                          \
    X(GOMP_parallel_loop_runtime, "GOMP_4.0", 7, parallel)                                         \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5", 8, parallel)                            \
    X(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5", 8, parallel)                             \
    X(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0", 7, parallel)                            \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0", 7, parallel)                      \
    X(GOMP_barrier_cancel, "GOMP_4.0", 0, barrier_cancel)                                          \
    X(GOMP_loop_end_cancel, "GOMP_4.0", 0, worksharing_end_cancel)                                 \
    X(GOMP_sections_end_cancel, "GOMP_4.0", 0, worksharing_end_cancel)                             \
    X(GOMP_workshare_task_reduction_unregister, "GOMP_5.0", 1, task_reduction_end)                 \
    X(GOMP_cancel, "GOMP_4.0", 2, cancel)                                                          \
    X(GOMP_parallel_start, "GOMP_1.0", 3, parallel_start)                                          \
    X(GOMP_parallel_sections_start, "GOMP_1.0", 4, parallel_start)                                 \
    X(GOMP_parallel_loop_static_start, "GOMP_1.0", 7, parallel_start)                              \
    X(GOMP_parallel_loop_dynamic_start, "GOMP_1.0", 7, parallel_start)                             \
    X(GOMP_parallel_loop_guided_start, "GOMP_1.0", 7, parallel_start)                              \
    X(GOMP_parallel_loop_runtime_start, "GOMP_1.0", 6, parallel_start)                             \
    X(GOMP_parallel_end, "GOMP_1.0", 0, parallel_end)                                              \
    X(GOMP_barrier, "GOMP_1.0", 0, barrier)                                                        \
    X(GOMP_loop_end, "GOMP_1.0", 0, worksharing_end)                                               \
    X(GOMP_sections_end, "GOMP_1.0", 0, worksharing_end)                                           \
    X(GOMP_single_copy_start, "GOMP_1.0", 0, single_copy_start)                                    \
    X(GOMP_single_copy_end, "GOMP_1.0", 1, worksharing_end)                                        \
    X(GOMP_critical_start, "GOMP_1.0", 0, critical_start)                                          \
    X(GOMP_critical_end, "GOMP_1.0", 0, critical_end)                                              \
    X(GOMP_critical_name_start, "GOMP_1.0", 1, named_critical_start)                               \
    X(GOMP_critical_name_end, "GOMP_1.0", 1, unset_lock)                                           \
    X(GOMP_atomic_start, "GOMP_1.0", 0, atomic_start)                                              \
    X(GOMP_atomic_end, "GOMP_1.0", 0, atomic_end)                                                  \
    X(GOMP_ordered_start, "GOMP_1.0", 0, ordered_start)                                            \
    X(GOMP_loop_ordered_start, "GOMP_5.0", 9, ordered_loop)                                        \
    X(GOMP_loop_ordered_static_start, "GOMP_1.0", 6, ordered_loop)                                 \
    X(GOMP_loop_ordered_dynamic_start, "GOMP_1.0", 6, ordered_loop)                                \
    X(GOMP_loop_ordered_guided_start, "GOMP_1.0", 6, ordered_loop)                                 \
    X(GOMP_loop_ordered_runtime_start, "GOMP_1.0", 5, ordered_loop)                                \
    X(GOMP_loop_ull_ordered_start, "GOMP_5.0", 10, ordered_loop)                                   \
    X(GOMP_loop_ull_ordered_static_start, "GOMP_2.0", 7, ordered_loop)                             \
    X(GOMP_loop_ull_ordered_dynamic_start, "GOMP_2.0", 7, ordered_loop)                            \
    X(GOMP_loop_ull_ordered_guided_start, "GOMP_2.0", 7, ordered_loop)                             \
    X(GOMP_loop_ull_ordered_runtime_start, "GOMP_2.0", 6, ordered_loop)                            \
    X(GOMP_loop_ordered_static_next, "GOMP_1.0", 2, ordered_next)                                  \
    X(GOMP_loop_ordered_dynamic_next, "GOMP_1.0", 2, ordered_next)                                 \
    X(GOMP_loop_ordered_guided_next, "GOMP_1.0", 2, ordered_next)                                  \
    X(GOMP_loop_ordered_runtime_next, "GOMP_1.0", 2, ordered_next)                                 \
    X(GOMP_loop_ull_ordered_static_next, "GOMP_2.0", 2, ordered_next)                              \
    X(GOMP_loop_ull_ordered_dynamic_next, "GOMP_2.0", 2, ordered_next)                             \
    X(GOMP_loop_ull_ordered_guided_next, "GOMP_2.0", 2, ordered_next)                              \
    X(GOMP_loop_ull_ordered_runtime_next, "GOMP_2.0", 2, ordered_next)                             \
    X(GOMP_loop_doacross_start, "GOMP_5.0", 8, doacross_loop)                                      \
    X(GOMP_loop_doacross_static_start, "GOMP_4.5", 5, doacross_loop)                               \
    X(GOMP_loop_doacross_dynamic_start, "GOMP_4.5", 5, doacross_loop)                              \
    X(GOMP_loop_doacross_guided_start, "GOMP_4.5", 5, doacross_loop)                               \
    X(GOMP_loop_doacross_runtime_start, "GOMP_4.5", 4, doacross_loop)                              \
    X(GOMP_loop_ull_doacross_start, "GOMP_5.0", 8, doacross_loop)                                  \
    X(GOMP_loop_ull_doacross_static_start, "GOMP_4.5", 5, doacross_loop)                           \
    X(GOMP_loop_ull_doacross_dynamic_start, "GOMP_4.5", 5, doacross_loop)                          \
    X(GOMP_loop_ull_doacross_guided_start, "GOMP_4.5", 5, doacross_loop)                           \
    X(GOMP_loop_ull_doacross_runtime_start, "GOMP_4.5", 4, doacross_loop)                          \
    X(GOMP_doacross_post, "GOMP_4.5", 1, doacross_post)                                            \
    X(GOMP_doacross_ull_post, "GOMP_4.5", 1, doacross_post)                                        \
    X(GOMP_doacross_wait, "GOMP_4.5", ANY, doacross_wait)                                          \
    X(GOMP_doacross_ull_wait, "GOMP_4.5", ANY, doacross_wait)                                      \
    X(GOMP_task, "GOMP_2.0", 10, task)                                                             \
    X(GOMP_taskloop, "GOMP_4.5", 11, taskloop)                                                     \
    X(GOMP_taskloop_ull, "GOMP_4.5", 11, taskloop)                                                 \
    X(GOMP_taskwait, "GOMP_2.0", 0, taskwait)                                                      \
    X(GOMP_taskwait_depend, "GOMP_5.0", 1, taskwait_depend)                                        \
    X(GOMP_taskwait_depend_nowait, "GOMP_5.1.1", 1, taskwait_nowait)                               \
    X(GOMP_taskgroup_start, "GOMP_4.0", 0, taskgroup_start)                                        \
    X(GOMP_taskgroup_end, "GOMP_4.0", 0, taskgroup_end)                                            \
    X(GOMP_target_ext, "GOMP_4.5", 9, target)                                                      \
    X(GOMP_target_update_ext, "GOMP_4.5", 7, target_data)                                          \
    X(GOMP_target_enter_exit_data, "GOMP_4.5", 7, target_data)                                     \
    X(omp_fulfill_event, "OMP_5.0.1", 1, fulfil)                                                   \
    X(omp_fulfill_event_, "OMP_5.0.1", 1, fulfil)

/* These have two versions, whose locks differ. The loader gives OMP_1.0 to a reference with none. */
#define WP_GOMP_LOCKS(X)                                                                           \
    X(omp_set_lock, set_lock) X(omp_set_lock_, set_lock)                                           \
    X(omp_unset_lock, unset_lock) X(omp_unset_lock_, unset_lock)                                   \
    X(omp_test_lock, test_lock) X(omp_test_lock_, test_lock)                                       \
    X(omp_destroy_lock, destroy_lock) X(omp_destroy_lock_, destroy_lock)                           \
    X(omp_set_nest_lock, set_lock) X(omp_set_nest_lock_, set_lock)                                 \
    X(omp_unset_nest_lock, unset_lock) X(omp_unset_nest_lock_, unset_lock)                         \
    X(omp_test_nest_lock, test_lock) X(omp_test_nest_lock_, test_lock)                             \
    X(omp_destroy_nest_lock, destroy_lock) X(omp_destroy_nest_lock_, destroy_lock)

#define WP_GOMP_NUMBER(name, ...) WP_##name,
#define WP_GOMP_LOCK_NUMBERS(name, handler) WP_##name, WP_OLD_##name,

typedef enum {
    WP_GOMP_CONSTRUCTS(WP_GOMP_NUMBER)
    WP_GOMP_LOCKS(WP_GOMP_LOCK_NUMBERS)
    WP_GOMP_ENTRY_COUNT,
    WP_GOMP_FIRST_LOCK = WP_omp_set_lock
} wp_gomp_entry;

/* clang-format on */

#include "code/module.h"

const char *wp_gomp_name(wp_gomp_entry entry);

/* The module's own definition of the entry, or NULL. */
void *wp_gomp_definition(const wp_loaded_module *module, wp_gomp_entry entry);

/* Whether the name is one for GCC's use, or of OpenMP's own functions. */
bool wp_is_openmp_symbol(const char *name);

/* The one of WP_GOMP_CONSTRUCTS, or WP_GOMP_ENTRY_COUNT. */
wp_gomp_entry wp_gomp_construct_named(const char *name);

/* Whether it is one of libgomp's names for a compiler's use, but not one that wattpath knows. */
bool wp_gomp_is_unknown(const char *name);

/* Whether the module exports GCC's runtime. Other runtimes have its entry points too. */
bool wp_is_libgomp(const wp_loaded_module *module);
