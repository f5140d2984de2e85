#include "sources/mpi/lifecycle.h"

#include "job/lifecycle.h"
#include "job/notes.h"
#include "sources/mpi/calls/comms.h"
#include "sources/mpi/calls/fatal_errors.h"
#include "sources/mpi/calls/stands.h"
#include "sources/mpi/measurement.h"
#include "sources/mpi/sessions.h"
#include "sources/mpi/startup.h"

/* From MPI_Init to MPI_Finalize. */
static _Atomic bool is_initialized;
static const void *_Atomic finalize_caller;

static void end_use(void)
{
    if (atomic_exchange(&is_initialized, false))
        wp_use_end();
}

/*
 * Open MPI's MPI_Finalize waits for all ranks. So one that still has a session cannot leave the
 * finish for later: a rank without one is waiting for it there, and has yet to join that wait.
 */
static void finish_despite_sessions(void)
{
    if (!wp_is_open_mpi_5() || !wp_is_measuring())
        return;
    wp_job_note("The measurement ended in MPI_Finalize, while an MPI session was still open. "
                "What the program did after that is not included.");
    wp_measurement_finish();
}

static int finalize_has_begun(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    /* The program's own callbacks may have made other calls meanwhile. */
    wp_stand_in_last_call(WP_MPI_Finalize, finalize_caller);
    end_use();
    finish_despite_sessions();
    return MPI_SUCCESS;
}

/* MPI_Finalize deletes these attributes last to first, so the program's own are still measured. */
static void watch_finalize(void)
{
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalize_has_begun, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

static MPI_Comm copy_world(bool *threaded)
{
    int level = MPI_THREAD_MULTIPLE;
    PMPI_Query_thread(&level);
    *threaded = level >= MPI_THREAD_SERIALIZED || wp_is_in_use();
    /*
     * MPI_Comm_dup would use up some of Open MPI's tags on MPI_COMM_WORLD. That changes whether a
     * later MPI_Dist_graph_create meets a tag of its own, and hangs.
     */
    MPI_Comm world;
    MPI_Group everyone;
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    PMPI_Comm_create_group(MPI_COMM_WORLD, everyone, 0, &world);
    PMPI_Group_free(&everyone);
    return world;
}

static wp_opening before_init(void)
{
    wp_answer_binding();
    wp_opening call = {.first_call = WP_STARTS_IN_INIT, .make_world = copy_world};
    wp_opening_begin(&call);
    return call;
}

static int after_init(wp_opening *call, int error)
{
    if (error == MPI_SUCCESS) {
        PMPI_Comm_rank(MPI_COMM_WORLD, &call->rank);
        PMPI_Comm_size(MPI_COMM_WORLD, &call->size);
    }
    wp_opening_end(call, error);
    if (error != MPI_SUCCESS || atomic_exchange(&is_initialized, true))
        return error;
    wp_use_begin();
    if (!wp_is_measuring())
        return error;
    wp_comms_add_predefined();
    watch_finalize();
    wp_watch_comm_errors(MPI_COMM_WORLD);
    wp_watch_comm_errors(MPI_COMM_SELF);
    return error;
}

int wp_wrap_MPI_Init(int *count, char ***arguments)
{
    wp_opening call = before_init();
    return after_init(&call, WP_NEXT(MPI_Init)(count, arguments));
}

int wp_wrap_MPI_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    wp_opening call = before_init();
    return after_init(&call, WP_NEXT(MPI_Init_thread)(count, arguments, required, provided));
}

int wp_wrap_MPI_Finalize(void)
{
    finalize_caller = WP_CALLER;
    wp_stand_in_last_call(WP_MPI_Finalize, finalize_caller);
    wp_answer_binding();
    if (is_initialized)
        wp_use_will_end();
    int error = WP_NEXT(MPI_Finalize)();
    /* While a session is open, MPICH goes on running and has not deleted the attribute. */
    if (wp_sessions_are_open()) {
        end_use();
        wp_sessions_release();
    }
    wp_stand_after_last_call();
    return error;
}

int wp_wrap_MPI_Abort(MPI_Comm comm, int code)
{
    wp_stand_in_last_call(WP_MPI_Abort, WP_CALLER);
    wp_answer_binding();
    if (wp_is_measuring()) {
        WP_TELL_SOURCES(abort, code);
        wp_job_end(WP_END_ABANDON);
    }
    return WP_NEXT(MPI_Abort)(comm, code);
}

/* It is not measured, but its handle must not pass for that of an earlier request. */
int wp_wrap_MPI_Grequest_start(MPI_Grequest_query_function *query,
                               MPI_Grequest_free_function *release,
                               MPI_Grequest_cancel_function *cancel, void *state,
                               MPI_Request *request)
{
    wp_answer_binding();
    int error = WP_NEXT(MPI_Grequest_start)(query, release, cancel, state, request);
    if (wp_is_measuring())
        wp_request_is_for(error, request, WP_MPI_Grequest_start, WP_PARTIES(0));
    return error;
}

int wp_wrap_MPI_Pcontrol(int level)
{
    wp_answer_binding();
    if (wp_is_measuring()) {
        WP_TELL_SOURCES(control, level);
        if (wp_mpi.brief && wp_source_needs.events)
            wp_mpi.brief = false;
        if (level == 0 || level == 1)
            wp_recorder_measure(level == 1);
    }
    return WP_NEXT(MPI_Pcontrol)(level);
}
