/*
 * Turns the events of OMPT into calls on teams, tasks and mutexes. Only explicit tasks and regions
 * get a pointer in their ompt_data_t: LLVM 14 copies an implicit task's data to where it later
 * keeps a taskwait's, and aborts if that is not zero.
 */
#include "sources/openmp/tool.h"

#ifndef WP_HAVE_OMPT

struct ompt_start_tool_result_t *wp_openmp_tool(void)
{
    return NULL;
}

#else

#include "sources/openmp/coverage.h"
#include "sources/openmp/mutexes.h"
#include "sources/openmp/tasks.h"
#include "sources/openmp/teams.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <omp-tools.h>

/* Declares `self`, and leaves the callback if there is no memory for it. */
#define THIS_THREAD(self)                                                                          \
    wp_omp_thread *const(self) =                                                                   \
        WP_LIKELY(wp_omp_this_thread) ? wp_omp_this_thread : wp_omp_begin_thread(false);           \
    if (WP_UNLIKELY(!(self)))                                                                      \
    return

/* The runtime's functions that test a lock. LLVM 14 reports a test as if it were a wait. */
static struct {
    uintptr_t start, size;
} lock_tests[2];

/*
 * LLVM's runtime runs `target nowait` on a team of its own, the hidden helpers. A thread that it
 * never announces forks that team, from the runtime's own code.
 */
static wp_loaded_module runtime_module;
static _Atomic(const wp_team *) helper_team;

static WP_COLD wp_team *fork_helpers(unsigned requested)
{
    wp_omp_thread *self = wp_omp_begin_thread(false);
    if (!self)
        return NULL;
    wp_omp_become_helper(self);
    wp_team *team = wp_team_fork(self, requested, NULL);
    WP_POKE(helper_team, team);
    return team;
}

/* NOLINTBEGIN(misc-unused-parameters): OMPT dictates the signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void on_thread_begin(ompt_thread_t type, ompt_data_t *thread)
{
    if (!wp_omp_this_thread)
        wp_omp_begin_thread(type == ompt_thread_worker);
}

static void on_thread_end(ompt_data_t *thread)
{
    wp_omp_thread *self = wp_omp_this_thread;
    if (!self || self->is_in_set)
        return;
    /* Its record, and with it the team, may go to a thread of the program. */
    if (self->is_helper)
        WP_POKE(helper_team, NULL);
    if (atomic_load(&wp_recorder.recording))
        wp_team_count_last_wait(self, wp_now_ns());
    wp_omp_end_thread();
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                              unsigned requested, int flags, const void *address)
{
    if (WP_UNLIKELY(!wp_omp_this_thread) && wp_module_holds(&runtime_module, address)) {
        region->ptr = fork_helpers(requested);
        return;
    }
    wp_team_ensure_job();
    THIS_THREAD(self);
    region->ptr = wp_team_fork(self, requested, address);
}

static void on_parallel_end(ompt_data_t *region, ompt_data_t *task, int flags, const void *address)
{
    THIS_THREAD(self);
    wp_team_join(self);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                             unsigned size, unsigned index, int flags)
{
    THIS_THREAD(self);
    if (WP_UNLIKELY(WP_PEEK(helper_team)) && endpoint == ompt_scope_begin && region &&
        region->ptr == WP_PEEK(helper_team) && !(flags & ompt_task_initial))
        wp_omp_become_helper(self);
    if (endpoint == ompt_scope_end)
        wp_team_leave(self);
    else if (!(flags & ompt_task_initial) || self->in_runtime)
        wp_team_enter(self, region ? region->ptr : NULL, size, index);
}

static int construct_of_barrier(ompt_sync_region_t kind)
{
    switch (kind) {
    case ompt_sync_region_barrier_implicit_parallel:
    case ompt_sync_region_barrier_teams:
        return WP_CONSTRUCT_PARALLEL;
    case ompt_sync_region_barrier_explicit:
        return WP_CONSTRUCT_BARRIER;
    case ompt_sync_region_barrier_implementation:
        return WP_CONSTRUCT_REDUCTION;
    default:
        return WP_CONSTRUCT_WORKSHARING;
    }
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                           ompt_data_t *region, ompt_data_t *task, const void *address)
{
    THIS_THREAD(self);
    bool begins = endpoint == ompt_scope_begin;
    if (kind == ompt_sync_region_taskgroup)
        (begins ? wp_taskgroup_begin : wp_taskgroup_end)(self);
    else if (kind == ompt_sync_region_taskwait && begins)
        wp_task_begin_wait(self, (wp_omp_wait){address, WP_CONSTRUCT_TASKWAIT});
    else if (kind == ompt_sync_region_taskwait)
        wp_task_end_taskwait(self);
    else if (kind == ompt_sync_region_reduction)
        return;
    else if (begins)
        wp_barrier_arrive(self, (wp_omp_wait){address, construct_of_barrier(kind)});
    /* The barrier that ends a region has no region left. */
    else if (region && construct_of_barrier(kind) != WP_CONSTRUCT_PARALLEL)
        wp_barrier_depart(self);
}

static void on_sync_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *region, ompt_data_t *task, const void *address)
{
    if (kind != ompt_sync_region_taskgroup || endpoint != ompt_scope_begin)
        return;
    THIS_THREAD(self);
    wp_task_begin_wait(self, (wp_omp_wait){address, WP_CONSTRUCT_TASKGROUP});
}

static wp_task *create_task(wp_omp_thread *self, bool untied, const void *address)
{
    /* A region in the task must not start the job: the helper would become the main thread. */
    if (WP_UNLIKELY(WP_PEEK(helper_team)))
        wp_team_ensure_job();
    wp_task_origin origin;
    wp_task_spawn(self, &origin, true);
    wp_task *task = wp_task_open(self, &origin, untied);
    if (task) {
        task->team = self->implicit->team;
        task->code = address ? (const char *)address - 1 : NULL;
    }
    return task;
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *address)
{
    THIS_THREAD(self);
    if (flags & ompt_task_taskwait)
        wp_task_begin_wait(self, (wp_omp_wait){address, WP_CONSTRUCT_TASKWAIT});
    else if (!(flags & ompt_task_initial))
        task->ptr = create_task(self, flags & ompt_task_untied, address);
}

static void on_dependences(ompt_data_t *task, const ompt_dependence_t *list, int count)
{
    THIS_THREAD(self);
    for (const ompt_dependence_t *item = list; item < list + count; item++) {
        ompt_dependence_type_t type = item->dependence_type;
        wp_access access = type == ompt_dependence_type_in         ? WP_ACCESS_READ
                           : type == ompt_dependence_type_inoutset ? WP_ACCESS_SET
                                                                   : WP_ACCESS_WRITE;
        wp_task *child = task->ptr;
        /* The runtime reports such a wait only when it is over, so its length cannot be known. */
        if (type == ompt_dependence_type_source || type == ompt_dependence_type_sink)
            wp_omp_miss_doacross();
        else if (child)
            wp_task_depend(self, &child->origin.clauses, item->variable.ptr, access);
        else if (self->task->wait.construct)
            wp_task_depend(self, &self->task->awaited, item->variable.ptr, access);
    }
}

static void on_task_schedule(ompt_data_t *prior_data, ompt_task_status_t status,
                             ompt_data_t *next_data)
{
    THIS_THREAD(self);
    wp_task *prior = prior_data ? prior_data->ptr : NULL, *next = next_data ? next_data->ptr : NULL;
    bool finishes = status == ompt_task_complete || status == ompt_task_cancel ||
                    status == ompt_task_late_fulfill;
    if (prior && finishes)
        prior_data->ptr = NULL;
    if (WP_UNLIKELY(WP_PEEK(helper_team)) && self->is_helper && prior && finishes && prior->team) {
        wp_sync_point end = wp_omp_present_point(self);
        wp_team_add_help(prior->team, &end);
    }
    if (status == ompt_taskwait_complete)
        wp_task_end_dependent_wait(self);
    else if (next_data)
        wp_task_switch(self, prior,
                       finishes                     ? WP_TASK_FINISHED
                       : status == ompt_task_detach ? WP_TASK_DETACHED
                                                    : WP_TASK_SUSPENDED,
                       next);
    else if (prior)
        wp_task_fulfil(self, prior, finishes);
}

static bool is_lock_test(ompt_mutex_t kind, const void *caller)
{
    for (size_t i = 0; i < WP_COUNT_OF(lock_tests); i++)
        if ((uintptr_t)caller - lock_tests[i].start < lock_tests[i].size)
            return true;
    return kind == ompt_mutex_test_lock || kind == ompt_mutex_test_nest_lock;
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                             ompt_wait_id_t mutex, const void *address)
{
    if (is_lock_test(kind, __builtin_return_address(0)))
        return;
    THIS_THREAD(self);
    wp_mutex_request(self,
                     (wp_omp_wait){address, kind == ompt_mutex_critical  ? WP_CONSTRUCT_CRITICAL
                                            : kind == ompt_mutex_ordered ? WP_CONSTRUCT_ORDERED
                                            : kind == ompt_mutex_atomic  ? WP_CONSTRUCT_ATOMIC
                                                                         : WP_CONSTRUCT_LOCK});
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                    ompt_data_t *task, uint64_t count, const void *address)
{
    /* One thread alone meets a taskloop. */
    if (endpoint != ompt_scope_begin || kind == ompt_work_taskloop)
        return;
    THIS_THREAD(self);
    self->implicit->loops++;
}

/* The runtime gives all ordered loops of a team one name. */
static uint64_t name_of(const wp_omp_thread *self, ompt_mutex_t kind, ompt_wait_id_t mutex)
{
    return kind == ompt_mutex_ordered && self->implicit->team
               ? wp_mutex_of_ordered_loop(self->implicit)
               : mutex;
}

static void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t mutex, const void *address)
{
    THIS_THREAD(self);
    wp_mutex_acquired(self, name_of(self, kind, mutex));
}

static void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t mutex, const void *address)
{
    THIS_THREAD(self);
    wp_mutex_released(self, name_of(self, kind, mutex));
}

static void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t mutex, const void *address)
{
    THIS_THREAD(self);
    if (endpoint == ompt_scope_begin)
        wp_mutex_reenter(self);
}

static void on_lock_destroy(ompt_mutex_t kind, ompt_wait_id_t mutex, const void *address)
{
    wp_mutex_destroyed(mutex);
}

/* 0 is omp_control_tool_success, and 1 omp_control_tool_ignored. */
static int on_control(uint64_t command, uint64_t modifier, void *argument, const void *address)
{
    return !wp_openmp_control(command);
}

/* `inside` is any address in the runtime. */
static void find_lock_tests(const void *inside)
{
    static const char *const names[] = {"__kmpc_test_lock", "__kmpc_test_nest_lock"};
    Dl_info info;
    void *runtime = dladdr(inside, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (size_t i = 0; runtime && i < WP_COUNT_OF(names); i++) {
        const ElfW(Sym) *symbol = NULL;
        void *function = dlsym(runtime, names[i]);
        if (function && dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
            lock_tests[i].start = (uintptr_t)function;
            lock_tests[i].size = symbol->st_size;
        }
    }
    dlerror();
}

static bool set_callbacks(ompt_set_callback_t set)
{
    static const struct {
        ompt_callbacks_t event;
        ompt_callback_t callback;
    } callbacks[] = {
        {ompt_callback_thread_begin, (ompt_callback_t)on_thread_begin},
        {ompt_callback_thread_end, (ompt_callback_t)on_thread_end},
        {ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin},
        {ompt_callback_parallel_end, (ompt_callback_t)on_parallel_end},
        {ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task},
        {ompt_callback_sync_region, (ompt_callback_t)on_sync_region},
        {ompt_callback_sync_region_wait, (ompt_callback_t)on_sync_wait},
        {ompt_callback_task_create, (ompt_callback_t)on_task_create},
        {ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule},
        {ompt_callback_dependences, (ompt_callback_t)on_dependences},
        {ompt_callback_work, (ompt_callback_t)on_work},
        {ompt_callback_mutex_acquire, (ompt_callback_t)on_mutex_acquire},
        {ompt_callback_mutex_acquired, (ompt_callback_t)on_mutex_acquired},
        {ompt_callback_mutex_released, (ompt_callback_t)on_mutex_released},
        {ompt_callback_nest_lock, (ompt_callback_t)on_nest_lock},
        {ompt_callback_lock_destroy, (ompt_callback_t)on_lock_destroy},
        {ompt_callback_control_tool, (ompt_callback_t)on_control},
    };
    for (size_t i = 0; i < WP_COUNT_OF(callbacks); i++)
        if (set(callbacks[i].event, callbacks[i].callback) != ompt_set_always)
            return false;
    return true;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool)
{
    /* A runtime that reports only some events would give wrong factors. */
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!set || !set_callbacks(set))
        return false;
    int saved_errno = errno;
    find_lock_tests((const void *)lookup);
    wp_module_at((uintptr_t)lookup, &runtime_module);
    errno = saved_errno;
    atomic_store(&wp_openmp_coverage.has_ompt, true);
    return true;
}

/* After omp_pause_resource_all, the runtime may start again without its tool. */
static void finalize(ompt_data_t *tool)
{
    atomic_store(&wp_openmp_coverage.has_ompt, false);
}
/* NOLINTEND(misc-unused-parameters) */

ompt_start_tool_result_t *wp_openmp_tool(void)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    return &tool;
}

#endif
