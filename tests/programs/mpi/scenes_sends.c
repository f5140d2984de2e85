/* Scenes of two ranks: every way to send. Only a synchronous sender depends on its receiver. */
#include "scenes.h"

enum { SENDER, RECEIVER };
enum { TAG = 5, LARGE = 1 << 20 };

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

typedef struct {
    const char *name;
    blocking_send *blocking;
    request_send *immediate, *persistent;
} send_mode;

static const send_mode standard = {"send", MPI_Send, MPI_Isend, MPI_Send_init};
static const send_mode buffered = {"bsend", MPI_Bsend, MPI_Ibsend, MPI_Bsend_init};
static const send_mode ready = {"rsend", MPI_Rsend, MPI_Irsend, MPI_Rsend_init};
static const send_mode synchronous = {"ssend", MPI_Ssend, MPI_Issend, MPI_Ssend_init};

enum { BLOCKING, IMMEDIATE, PERSISTENT, FORMS };
static const char *const form_names[] = {"blocking", "immediate", "persistent"};

static char data[LARGE];
static MPI_Request request;

/* A persistent request is made before the work and started after it. */
static void prepare(const send_mode *mode, int form)
{
    if (form == PERSISTENT)
        mode->persistent(data, 8, MPI_BYTE, RECEIVER, TAG, WORLD, &request);
}

static void transmit(const send_mode *mode, int form)
{
    if (form == BLOCKING)
        mode->blocking(data, 8, MPI_BYTE, RECEIVER, TAG, WORLD);
    else if (form == IMMEDIATE)
        mode->immediate(data, 8, MPI_BYTE, RECEIVER, TAG, WORLD, &request);
    else
        MPI_Start(&request);
    if (form != BLOCKING)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&request);
}

static void receive(void)
{
    MPI_Recv(data, LARGE, MPI_BYTE, SENDER, TAG, WORLD, MPI_STATUS_IGNORE);
}

static void late_sender(const send_mode *mode, int form)
{
    if (!scene(AWAITS, "late_sender/%s/%s", mode->name, form_names[form]))
        return;
    if (rank == RECEIVER)
        MPI_Irecv(data, 8, MPI_BYTE, SENDER, TAG, WORLD, &request);
    meet();
    if (rank == SENDER) {
        prepare(mode, form);
        lead();
        transmit(mode, form);
    } else {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        follow();
    }
}

static void late_receiver(const send_mode *mode, int form)
{
    if (!scene(mode == &synchronous ? AWAITS : IGNORES, "late_receiver/%s/%s", mode->name,
               form_names[form]))
        return;
    if (rank == SENDER) {
        prepare(mode, form);
        hang_back();
        transmit(mode, form);
        follow();
    } else {
        lead();
        receive();
    }
}

/* The library makes this sender wait, but an ideal network would not: the loss is transfer. */
static void large_send(void)
{
    if (rank == SENDER) {
        MPI_Send(data, LARGE, MPI_BYTE, RECEIVER, TAG, WORLD);
        follow();
    } else {
        lead();
        receive();
    }
}

/* A synchronous send waits until the receive is posted, not until it is complete. */
static void posted_receive(int from)
{
    if (rank == SENDER) {
        hang_back();
        transmit(&synchronous, BLOCKING);
        follow();
        return;
    }
    if (stage.expected == AWAITS)
        lead();
    MPI_Irecv(data, 8, MPI_BYTE, from, TAG, WORLD, &request);
    if (stage.expected == IGNORES)
        lead();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The message depends on what came before the call that sent it, not on what came before the wait.
 */
static void work_before_wait(void)
{
    if (rank == SENDER) {
        MPI_Isend(data, 8, MPI_BYTE, RECEIVER, TAG, WORLD, &request);
        lead();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        hang_back();
        receive();
        follow();
    }
}

static void freed_send(void)
{
    if (rank == SENDER) {
        lead();
        MPI_Issend(data, 8, MPI_BYTE, RECEIVER, TAG, WORLD, &request);
        MPI_Request_free(&request);
    } else {
        receive();
        follow();
    }
}

enum { SENDRECV, REPLACE, ISENDRECV, IREPLACE };
static const char *const exchange_names[] = {"Sendrecv", "Sendrecv_replace", "Isendrecv",
                                             "Isendrecv_replace"};

static void exchange(int form)
{
    if (!scene(AWAITS, "exchange/%s", exchange_names[form]))
        return;
    int other = 1 - rank, out = rank, in = rank;
    if (rank == SENDER)
        lead();
    if (form == SENDRECV)
        MPI_Sendrecv(&out, 1, MPI_INT, other, rank, &in, 1, MPI_INT, other, other, WORLD,
                     MPI_STATUS_IGNORE);
    if (form == REPLACE)
        MPI_Sendrecv_replace(&in, 1, MPI_INT, other, rank, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                             MPI_STATUS_IGNORE);
#if HAS_MPI_4_CALLS
    if (form == ISENDRECV)
        MPI_Isendrecv(&out, 1, MPI_INT, other, rank, &in, 1, MPI_INT, other, other, WORLD,
                      &request);
    if (form == IREPLACE)
        MPI_Isendrecv_replace(&in, 1, MPI_INT, other, rank, other, other, WORLD, &request);
    if (form >= ISENDRECV)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
    REQUIRE(in == other);
    if (rank == RECEIVER)
        follow();
}

#if HAS_MPI_4_CALLS
enum { PARTITIONS = 3 };

static void ready_partitions(int round)
{
    int last[] = {2};
    MPI_Pready_range(0, 1, request);
    if (stage.expected == AWAITS && round == 1)
        lead();
    MPI_Pready_list(1, last, request);
    if (stage.expected == IGNORES && round == 1)
        lead();
}

/* The message depends on the last partition to be ready. Only the second round has any work. */
static void partitioned(bool polls)
{
    if (rank == SENDER)
        MPI_Psend_init(data, PARTITIONS, 8, MPI_BYTE, RECEIVER, TAG, WORLD, MPI_INFO_NULL,
                       &request);
    else
        MPI_Precv_init(data, PARTITIONS, 8, MPI_BYTE, SENDER, TAG, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0, arrived; round < 2; round++) {
        bool follows = rank == RECEIVER && round == 1;
        MPI_Start(&request);
        if (rank == SENDER)
            ready_partitions(round);
        if (follows)
            hang_back();
        if (follows && polls) {
            POLL(MPI_Parrived(request, 2, &arrived), arrived);
            follow();
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (follows && !polls)
            follow();
    }
    MPI_Request_free(&request);
}
#endif

int main(int count, char **arguments)
{
    static char attached[1 << 16];
    const send_mode *modes[] = {&standard, &buffered, &ready, &synchronous};
    (void)count;
    open_stage(arguments);
    MPI_Buffer_attach(attached, sizeof attached);
    for (int i = 0; i < COUNT_OF(modes); i++) // NOLINT(bugprone-sizeof-expression)
        for (int form = 0; form < FORMS; form++) {
            late_sender(modes[i], form);
            if (modes[i] != &ready)
                late_receiver(modes[i], form);
        }
    if (scene(IGNORES, "late_receiver/large"))
        large_send();
    if (scene(AWAITS, "late_receiver/posted_late"))
        posted_receive(SENDER);
    if (scene(AWAITS, "late_receiver/wildcard_posted_late"))
        posted_receive(MPI_ANY_SOURCE);
    if (scene(IGNORES, "late_receiver/posted_early"))
        posted_receive(SENDER);
    if (scene(IGNORES, "late_sender/work_before_wait"))
        work_before_wait();
    if (scene(AWAITS, "late_sender/freed"))
        freed_send();
    for (int form = SENDRECV; form <= (HAS_MPI_4_CALLS ? IREPLACE : REPLACE); form++)
        exchange(form);
#if HAS_MPI_4_CALLS
    if (scene(AWAITS, "partitioned/Wait"))
        partitioned(false);
    if (scene(AWAITS, "partitioned/Parrived"))
        partitioned(true);
    if (scene(IGNORES, "partitioned/work_before_wait"))
        partitioned(false);
#endif
    return close_stage();
}
