#include "sources/mpi/sessions.h"

#include "os/run_reason.h"
#include "sources/mpi/calls/stands.h"
#include "sources/mpi/collectives/collectives.h"
#include "sources/mpi/lifecycle.h"
#include "sources/mpi/startup.h"

#include <string.h>

/* Open MPI 5 has sessions, though it claims only MPI 3. */
#ifndef MPI_SESSION_NULL

bool wp_sessions_are_open(void)
{
    return false;
}

void wp_sessions_release(void)
{
}

#else

static struct {
    _Atomic int open;       /* of the program's */
    _Atomic int rank, size; /* in the job; the size is 0 before the first session */
    MPI_Session own;
    atomic_flag has_warned;
} sessions = {.own = MPI_SESSION_NULL, .has_warned = ATOMIC_FLAG_INIT};

bool wp_sessions_are_open(void)
{
    return sessions.open > 0 || sessions.own != MPI_SESSION_NULL;
}

void wp_sessions_release(void)
{
    if (sessions.own != MPI_SESSION_NULL && !wp_is_in_use())
        PMPI_Session_finalize(&sessions.own);
}

/*
 * Before version 5, MPICH does not set up its network for the sessions of a lone process, and
 * crashes in any call that polls it. Only MPI_Init mends that.
 */
static bool lacks_network(void)
{
    int version = 0, subversion;
    PMPI_Get_version(&version, &subversion);
    return sessions.size == 1 && version < 5 && wp_is_like_mpich();
}

static void warn_of_no_start(void)
{
    if (sessions.rank == 0 && !atomic_flag_test_and_set(&sessions.has_warned))
        wp_warn_unmeasured("MPI was not measured, because %s",
                           lacks_network()
                               ? "with this MPI a job of one rank has to call MPI_Init for that"
                               : "no communicator held all of the job's ranks");
}

static void learn_place_in_job(MPI_Session session)
{
    MPI_Group everyone;
    int rank = 0, size = 0;
    if (PMPI_Group_from_session_pset(session, "mpi://WORLD", &everyone) != MPI_SUCCESS)
        return;
    PMPI_Group_rank(everyone, &rank);
    PMPI_Group_size(everyone, &size);
    PMPI_Group_free(&everyone);
    sessions.rank = rank;
    sessions.size = size;
}

int wp_wrap_MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session)
{
    wp_answer_binding();
    const wp_opening opening = {.first_call = WP_STARTS_UNKNOWN};
    wp_opening_begin(&opening);
    int error = WP_NEXT(MPI_Session_init)(info, handler, session);
    wp_opening_end(&opening, error);
    if (error != MPI_SUCCESS)
        return error;
    sessions.open++;
    wp_use_begin();
    if (!sessions.size)
        learn_place_in_job(*session);
    return error;
}

int wp_wrap_MPI_Session_finalize(MPI_Session *session)
{
    const void *caller = WP_CALLER;
    wp_answer_binding();
    if (!session || *session == MPI_SESSION_NULL)
        return WP_NEXT(MPI_Session_finalize)(session);
    wp_stand_in_last_call(WP_MPI_Session_finalize, caller);
    sessions.open--;
    wp_use_will_end();
    if (wp_use_end() && !wp_ranks_have_met())
        warn_of_no_start();
    wp_sessions_release();
    int error = WP_NEXT(MPI_Session_finalize)(session);
    wp_stand_after_last_call();
    return error;
}

/* In a session of its own, since the program may end one session and go on with another. */
static MPI_Comm create_world(bool *threaded)
{
    MPI_Group everyone;
    MPI_Comm world;
    PMPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &sessions.own);
    PMPI_Group_from_session_pset(sessions.own, "mpi://WORLD", &everyone);
    PMPI_Comm_create_from_group(everyone, "wattpath", MPI_INFO_NULL, MPI_ERRORS_RETURN, &world);
    PMPI_Group_free(&everyone);
    *threaded = true;
    return world;
}

static wp_opening describe_creation(MPI_Group group)
{
    int size = 0;
    if (group != MPI_GROUP_NULL)
        PMPI_Group_size(group, &size);
    bool is_whole = size > 0 && size == sessions.size && !lacks_network();
    return (wp_opening){.first_call = is_whole ? WP_STARTS_IN_CREATION : WP_STARTS_UNKNOWN,
                        .is_creation = true,
                        .rank = sessions.rank,
                        .size = sessions.size,
                        .make_world = create_world};
}

int wp_wrap_MPI_Comm_create_from_group(MPI_Group group, const char *tag, MPI_Info info,
                                       MPI_Errhandler handler, MPI_Comm *made)
{
    wp_call state, *call = &state;
    bool was_measuring = wp_is_measuring();
    bool entered = was_measuring && WP_ENTER(call, WP_MPI_Comm_create_from_group);
    if (entered)
        wp_call_stands(call, WP_PARTIES(0));
    wp_answer_binding();
    const wp_opening opening = describe_creation(group);
    wp_opening_begin(&opening);
    int error = WP_NEXT(MPI_Comm_create_from_group)(group, tag, info, handler, made);
    wp_opening_end(&opening, error);
    if (!was_measuring)
        entered = WP_ENTER(call, WP_MPI_Comm_create_from_group);
    if (!entered)
        return error;
    call->error = error;
    if (error == MPI_SUCCESS && wp_opening_is_shared(&opening) &&
        wp_comm_founded(call, wp_hash_bytes(0, tag, strlen(tag)), made))
        wp_founders_join(call, *made);
    return wp_call_leave(call);
}

#endif
