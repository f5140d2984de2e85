/* Scenes of two ranks: stop and start markers lose no dependency, and put none out of step. */
#include "scenes.h"

enum { SENDER, RECEIVER };
enum { TAG = 5 };

static int value;

static void measure(bool on)
{
    MPI_Pcontrol(on);
    paper_measure(on);
}

static void measure_on(int who, bool on)
{
    if (rank == who)
        measure(on);
}

static void pass(MPI_Comm comm)
{
    if (rank == SENDER)
        MPI_Send(&value, 1, MPI_INT, RECEIVER, TAG, comm);
    else
        MPI_Recv(&value, 1, MPI_INT, SENDER, TAG, comm, MPI_STATUS_IGNORE);
}

/* A tool that is one message behind misses the dependency; one that is ahead invents it. */
static void check_pairing(MPI_Comm comm)
{
    if (rank == SENDER) {
        pass(comm);
        lead();
        pass(comm);
        return;
    }
    hang_back();
    pass(comm);
    if (stage.expected == IGNORES)
        follow();
    pass(comm);
    if (stage.expected == AWAITS)
        follow();
}

static void one_end_stopped(int who)
{
    measure_on(who, false);
    pass(WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, WORLD);
    measure_on(who, true);
    check_pairing(WORLD);
}

static void made_while_stopped(void)
{
    MPI_Comm comm;
    measure(false);
    MPI_Comm_dup(WORLD, &comm);
    measure(true);
    check_pairing(comm);
    MPI_Comm_free(&comm);
}

/* Both ranks pause for work that must not count, with the leader's message in flight. */
static void in_flight(bool collective)
{
    MPI_Request request;
    if (rank == SENDER)
        lead();
    if (collective)
        MPI_Ibarrier(WORLD, &request);
    else if (rank == SENDER)
        MPI_Isend(&value, 1, MPI_INT, RECEIVER, TAG, WORLD, &request);
    else
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, TAG, WORLD, &request);
    if (rank == RECEIVER)
        idle(work_ms[AWAITS]);
    measure(false);
    paper_work(25);
    measure(true);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == RECEIVER)
        follow();
}

static void posted_while_stopped(void)
{
    MPI_Request request;
    if (rank == SENDER) {
        lead();
        pass(WORLD);
        return;
    }
    measure(false);
    MPI_Irecv(&value, 1, MPI_INT, SENDER, TAG, WORLD, &request);
    measure(true);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    follow();
}

/* The receiver is measured all along. It does not inherit the work that the sender left out. */
static void sender_pauses(void)
{
    if (rank == SENDER) {
        lead();
        measure(false);
        measure(false);
        paper_work(25);
        pass(WORLD);
        measure(true);
        measure(true);
    } else {
        pass(WORLD);
        follow();
    }
}

int main(int count, char **arguments)
{
    (void)count;
    open_stage(arguments);
    if (getenv("STARTS_STOPPED")) {
        paper_measure(false);
        paper_work(40 + 40 * rank);
        pass(WORLD);
        measure(true);
    }
    for (relation expected = IGNORES; expected <= AWAITS; expected++) {
        if (scene(expected, "sender_stopped/%d", expected))
            one_end_stopped(SENDER);
        if (scene(expected, "receiver_stopped/%d", expected))
            one_end_stopped(RECEIVER);
        if (scene(expected, "made_while_stopped/%d", expected))
            made_while_stopped();
    }
    if (scene(AWAITS, "in_flight/message"))
        in_flight(false);
    if (scene(AWAITS, "in_flight/collective"))
        in_flight(true);
    if (scene(AWAITS, "posted_while_stopped"))
        posted_while_stopped();
    if (scene(AWAITS, "sender_pauses"))
        sender_pauses();
    return close_stage();
}
