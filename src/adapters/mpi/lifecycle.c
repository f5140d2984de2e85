#include "adapters/mpi/lifecycle.h"

#include "adapters/mpi/collectives.h"
#include "adapters/mpi/fatal_errors.h"
#include "adapters/mpi/measurement.h"
#include "adapters/mpi/roll_call.h"
#include "base/launcher.h"

#include <string.h>

static struct {
    atomic_flag tried; /* to start measuring; a process does so once */
    _Atomic int users; /* MPI_Init and the program's sessions, while they last */
} life = {ATOMIC_FLAG_INIT};

/* If the call comes from Fortran, it has arrived. */
static void answer_binding(void)
{
    wp_open_binding.caller = NULL;
}

static void close_own_session(void);

static void end_use(void)
{
    if (atomic_fetch_sub(&life.users, 1) != 1)
        return;
    wp_measurement_finish();
    close_own_session();
}

static int finalize_has_begun(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    end_use();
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

static int after_init(int error)
{
    if (error != MPI_SUCCESS)
        return error;
    if (!atomic_flag_test_and_set(&life.tried) && wp_roll_call(MPI_COMM_WORLD)) {
        int level = MPI_THREAD_MULTIPLE;
        MPI_Comm world;
        PMPI_Query_thread(&level);
        PMPI_Comm_dup(MPI_COMM_WORLD, &world);
        wp_measurement_start(world, level >= MPI_THREAD_SERIALIZED);
    }
    atomic_fetch_add(&life.users, 1);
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
    answer_binding();
    wp_measurement_prepare();
    return after_init(WP_NEXT(MPI_Init)(count, arguments));
}

int wp_wrap_MPI_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    answer_binding();
    wp_measurement_prepare();
    return after_init(WP_NEXT(MPI_Init_thread)(count, arguments, required, provided));
}

int wp_wrap_MPI_Finalize(void)
{
    answer_binding();
    return WP_NEXT(MPI_Finalize)();
}

int wp_wrap_MPI_Abort(MPI_Comm comm, int code)
{
    answer_binding();
    if (wp_is_measuring()) {
        wp_observers_abort(code);
        wp_job_abandon();
    }
    return WP_NEXT(MPI_Abort)(comm, code);
}

int wp_wrap_MPI_Pcontrol(int level)
{
    answer_binding();
    if (wp_is_measuring()) {
        wp_observers_control(level);
        if (wp_mpi.brief && wp_observer_wishes.events)
            wp_mpi.brief = false;
        if (level == 0 || level == 1)
            wp_runtime_measure(level == 1);
    }
    return WP_NEXT(MPI_Pcontrol)(level);
}

#if MPI_VERSION < 4

static void close_own_session(void)
{
}

#else

/* A program with sessions need never bring all its ranks together. Measuring starts if it does. */
static MPI_Session own_session = MPI_SESSION_NULL;

static void close_own_session(void)
{
    if (own_session != MPI_SESSION_NULL)
        PMPI_Session_finalize(&own_session);
}

int wp_wrap_MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session)
{
    answer_binding();
    wp_measurement_prepare();
    int error = WP_NEXT(MPI_Session_init)(info, handler, session);
    if (error == MPI_SUCCESS)
        atomic_fetch_add(&life.users, 1);
    return error;
}

int wp_wrap_MPI_Session_finalize(MPI_Session *session)
{
    answer_binding();
    if (session && *session != MPI_SESSION_NULL) {
        if (atomic_load(&life.users) == 1 && !atomic_flag_test_and_set(&life.tried) &&
            wp_launch_speaks())
            wp_warn("MPI was not measured, because no communicator held all of the job's ranks");
        end_use();
    }
    return WP_NEXT(MPI_Session_finalize)(session);
}

static void start_if_whole(MPI_Comm made)
{
    int size = 0, job_size = wp_launch_from_environment().size;
    PMPI_Comm_size(made, &size);
    if (size != WP_MAX(job_size, 1) || atomic_flag_test_and_set(&life.tried) || !wp_roll_call(made))
        return;
    /* The program may end the session that its communicator is from, and go on with another. */
    MPI_Group everyone;
    MPI_Comm world;
    PMPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &own_session);
    PMPI_Group_from_session_pset(own_session, "mpi://WORLD", &everyone);
    PMPI_Comm_create_from_group(everyone, "wattpath", MPI_INFO_NULL, MPI_ERRORS_RETURN, &world);
    PMPI_Group_free(&everyone);
    wp_measurement_start(world, true);
}

int wp_wrap_MPI_Comm_create_from_group(MPI_Group group, const char *tag, MPI_Info info,
                                       MPI_Errhandler handler, MPI_Comm *made)
{
    wp_call state, *call = &state;
    bool entered = WP_ENTER(call, WP_MPI_Comm_create_from_group);
    answer_binding();
    int error = WP_NEXT(MPI_Comm_create_from_group)(group, tag, info, handler, made);
    if (!wp_is_measuring() && error == MPI_SUCCESS && *made != MPI_COMM_NULL) {
        start_if_whole(*made);
        entered = WP_ENTER(call, WP_MPI_Comm_create_from_group);
    }
    if (!entered)
        return error;
    call->error = error;
    if (error == MPI_SUCCESS && wp_comm_founded(call, wp_hash_bytes(0, tag, strlen(tag)), made))
        wp_founders_meet(call, *made);
    return wp_call_leave(call);
}

#endif
