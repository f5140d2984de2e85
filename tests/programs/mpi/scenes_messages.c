/* Scenes of two ranks: which message a receive depends on, however it is posted and completed. */
#include "scenes.h"

enum { SENDER, RECEIVER };
enum { TAG = 5, OTHER_TAG = 6, LAST_TAG = 7 };
/* What the two messages of a scene hold: one goes before the leader's work, and one after. */
enum { EARLY = 111, LATE = 222 };

static int inbox[2];

static void send_value(int value, int tag, MPI_Comm comm, int to)
{
    MPI_Send(&value, 1, MPI_INT, to, tag, comm);
}

static void send_both(int early_tag, int late_tag)
{
    send_value(EARLY, early_tag, WORLD, RECEIVER);
    lead();
    send_value(LATE, late_tag, WORLD, RECEIVER);
}

static void receive_on(int expected, int tag, MPI_Comm comm, int from)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
    REQUIRE(value == expected);
}

static void receive(int expected, int tag)
{
    receive_on(expected, tag, WORLD, SENDER);
}

static MPI_Request post(int slot, int from, int tag)
{
    MPI_Request request;
    MPI_Irecv(&inbox[slot], 1, MPI_INT, from, tag, WORLD, &request);
    return request;
}

static void finish(MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static const char *which(relation expected)
{
    return expected == AWAITS ? "late" : "early";
}

enum { WAIT, TEST, WAITALL, TESTALL, WAITANY, TESTANY, WAITSOME, TESTSOME, GET_STATUS, FORMS };
static const char *const form_names[] = {"Wait",    "Test",     "Waitall",  "Testall",   "Waitany",
                                         "Testany", "Waitsome", "Testsome", "get_status"};

/* Completes the last of the three requests. The first is still pending, and the second is null. */
static void complete(int form, MPI_Request three[3], bool with_status)
{
    MPI_Status kept[3];
    MPI_Status *status = with_status ? kept : MPI_STATUS_IGNORE;
    MPI_Status *statuses = with_status ? kept : MPI_STATUSES_IGNORE;
    int done = 1, indices[3] = {2};
    if (form == WAIT)
        MPI_Wait(&three[2], status);
    else if (form == TEST)
        POLL(MPI_Test(&three[2], &done, status), done);
    else if (form == WAITALL)
        MPI_Waitall(2, &three[1], statuses);
    else if (form == TESTALL)
        POLL(MPI_Testall(2, &three[1], &done, statuses), done);
    else if (form == WAITANY)
        MPI_Waitany(3, three, indices, status);
    else if (form == TESTANY)
        POLL(MPI_Testany(3, three, indices, &done, status), done);
    else if (form == WAITSOME)
        MPI_Waitsome(3, three, &done, indices, statuses);
    else if (form == TESTSOME)
        POLL(MPI_Testsome(3, three, &done, indices, statuses), done);
    else
        POLL(MPI_Request_get_status(three[2], &done, status), done);
    REQUIRE(done == 1 && indices[0] == 2);
    REQUIRE((three[2] == MPI_REQUEST_NULL) == (form != GET_STATUS));
    if (with_status) {
        status = &kept[form == WAITALL || form == TESTALL];
        REQUIRE(status->MPI_SOURCE == SENDER && status->MPI_TAG == TAG);
    }
}

/* Two receives take messages with one envelope. The order of posting decides, not of completion. */
static void completion(int form, relation expected, bool wildcards)
{
    if (!scene(expected, "%s/%s/%s", wildcards ? "wildcard" : "completion", form_names[form],
               which(expected)))
        return;
    if (rank == SENDER) {
        send_both(TAG, TAG);
        receive_on(0, LAST_TAG, WORLD, RECEIVER);
        send_value(0, LAST_TAG, WORLD, RECEIVER);
        return;
    }
    int last;
    MPI_Request both[2], three[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Irecv(&last, 1, MPI_INT, SENDER, LAST_TAG, WORLD, &three[0]);
    both[0] = wildcards ? post(0, MPI_ANY_SOURCE, MPI_ANY_TAG) : post(0, SENDER, TAG);
    both[1] = post(1, wildcards && form % 2 ? MPI_ANY_SOURCE : SENDER, TAG);
    int first = expected == AWAITS;
    three[2] = both[first];
    hang_back();
    complete(form, three, (form + first + wildcards) % 2);
    follow();
    finish(&both[!first]);
    REQUIRE(inbox[0] == EARLY && inbox[1] == LATE);
    send_value(0, LAST_TAG, WORLD, SENDER);
    MPI_Waitall(3, three, MPI_STATUSES_IGNORE);
}

/* Each of these receivers is sent EARLY and LATE with one tag. */

static void takes_both(void)
{
    receive(EARLY, TAG);
    receive(LATE, TAG);
    follow();
}

static void takes_one(void)
{
    receive(EARLY, TAG);
    follow();
    receive(LATE, TAG);
}

static void takes_any(void)
{
    receive_on(EARLY, MPI_ANY_TAG, WORLD, MPI_ANY_SOURCE);
    receive_on(LATE, MPI_ANY_TAG, WORLD, MPI_ANY_SOURCE);
    follow();
}

static void overtakes_posted(void)
{
    MPI_Request request = post(0, SENDER, TAG);
    receive(LATE, TAG);
    follow();
    finish(&request);
}

static void overtakes_wildcard(void)
{
    MPI_Request request = post(0, MPI_ANY_SOURCE, MPI_ANY_TAG);
    receive(LATE, TAG);
    follow();
    finish(&request);
}

static void only_posts(void)
{
    receive(EARLY, TAG);
    MPI_Request request = post(0, SENDER, TAG);
    follow();
    finish(&request);
}

/* A test of all that fails has completed none, not even the one that is ready. */
static void fails_to_test_all(void)
{
    int done;
    receive(EARLY, TAG);
    MPI_Request both[] = {post(0, SENDER, TAG), post(1, RECEIVER, LAST_TAG)};
    MPI_Testall(2, both, &done, MPI_STATUSES_IGNORE);
    REQUIRE(!done);
    follow();
    send_value(0, LAST_TAG, WORLD, RECEIVER);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
}

static void waits_for_all(void)
{
    MPI_Request both[2];
    both[1] = post(0, SENDER, TAG);
    both[0] = post(1, SENDER, TAG);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    follow();
}

static void probes_late(void)
{
    receive(EARLY, TAG);
    MPI_Probe(SENDER, TAG, WORLD, MPI_STATUS_IGNORE);
    follow();
    receive(LATE, TAG);
}

static void polls_for_late(void)
{
    int found;
    MPI_Request request = post(0, SENDER, TAG);
    POLL(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE), found);
    follow();
    receive(LATE, TAG);
    finish(&request);
}

static void probes_early_twice(void)
{
    int found;
    MPI_Probe(SENDER, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(SENDER, TAG, WORLD, &found, MPI_STATUS_IGNORE);
    takes_one();
}

static void matches_early(void)
{
    MPI_Message message;
    MPI_Mprobe(SENDER, TAG, WORLD, &message, MPI_STATUS_IGNORE);
    if (stage.expected == AWAITS) {
        receive(LATE, TAG);
        follow();
    }
    MPI_Mrecv(inbox, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    REQUIRE(inbox[0] == EARLY);
    if (stage.expected == IGNORES) {
        follow();
        receive(LATE, TAG);
    }
}

static void matches_late(void)
{
    int found;
    MPI_Message message;
    MPI_Request request;
    receive(EARLY, TAG);
    POLL(MPI_Improbe(MPI_ANY_SOURCE, TAG, WORLD, &found, &message, MPI_STATUS_IGNORE), found);
    follow();
    MPI_Imrecv(inbox, 1, MPI_INT, &message, &request);
    finish(&request);
    REQUIRE(inbox[0] == LATE);
}

static void restarts(void)
{
    MPI_Request request;
    MPI_Recv_init(inbox, 1, MPI_INT, MPI_ANY_SOURCE, TAG, WORLD, &request);
    MPI_Start(&request);
    finish(&request);
    finish(&request); /* inactive by now, so it stands for no message */
    if (stage.expected == IGNORES)
        follow();
    MPI_Startall(1, &request);
    finish(&request);
    if (stage.expected == AWAITS)
        follow();
    REQUIRE(inbox[0] == LATE);
    MPI_Request_free(&request);
}

static void never_starts(void)
{
    MPI_Request request;
    MPI_Recv_init(inbox, 1, MPI_INT, SENDER, TAG, WORLD, &request);
    takes_one();
    MPI_Request_free(&request);
}

static void frees_early(void)
{
    MPI_Request request = post(0, SENDER, TAG);
    MPI_Request_free(&request);
    receive(LATE, TAG);
    follow();
}

static void cancel(MPI_Request request, bool succeeds)
{
    int cancelled;
    MPI_Status status;
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    REQUIRE(cancelled == succeeds);
}

static void cancels_too_late(void)
{
    MPI_Request request = post(0, SENDER, TAG);
    receive(LATE, TAG);
    follow();
    cancel(request, false);
}

static void hears_nobody(void)
{
    MPI_Message message;
    MPI_Request request = post(0, MPI_PROC_NULL, TAG);
    MPI_Recv(inbox, 1, MPI_INT, MPI_PROC_NULL, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, TAG, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(inbox, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(inbox, 1, MPI_INT, MPI_PROC_NULL, TAG, MPI_PROC_NULL, TAG, WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Ssend(inbox, 1, MPI_INT, MPI_PROC_NULL, TAG, WORLD);
    finish(&request);
    takes_one();
}

static const struct {
    const char *name;
    relation expected;
    void (*receiver)(void);
} receivers[] = {
    {"order/both", AWAITS, takes_both},
    {"order/one", IGNORES, takes_one},
    {"order/any", AWAITS, takes_any},
    {"order/behind_posted", AWAITS, overtakes_posted},
    {"order/behind_wildcard", AWAITS, overtakes_wildcard},
    {"order/only_posted", IGNORES, only_posts},
    {"order/failed_Testall", IGNORES, fails_to_test_all},
    {"order/Waitall", AWAITS, waits_for_all},
    {"probe/late", AWAITS, probes_late},
    {"probe/behind_posted", AWAITS, polls_for_late},
    {"probe/takes_nothing", IGNORES, probes_early_twice},
    {"probe/matched_early", IGNORES, matches_early},
    {"probe/behind_matched", AWAITS, matches_early},
    {"probe/matched_late", AWAITS, matches_late},
    {"request/started_once", IGNORES, restarts},
    {"request/started_twice", AWAITS, restarts},
    {"request/never_started", IGNORES, never_starts},
    {"request/freed", AWAITS, frees_early},
    {"request/cancel_fails", AWAITS, cancels_too_late},
    {"request/PROC_NULL", IGNORES, hears_nobody},
};

static void cancelled_receive(relation expected)
{
    if (!scene(expected, "request/cancelled/%s", which(expected)))
        return;
    if (rank == RECEIVER)
        cancel(post(0, SENDER, TAG), true);
    meet();
    if (rank == SENDER) {
        send_both(TAG, TAG);
        return;
    }
    hang_back();
    (expected == AWAITS ? takes_both : takes_one)();
}

static void overtaking_tag(void)
{
    if (!scene(AWAITS, "order/other_tag"))
        return;
    if (rank == SENDER) {
        send_both(TAG, OTHER_TAG);
        return;
    }
    receive(LATE, OTHER_TAG);
    follow();
    receive(EARLY, TAG);
}

int main(int count, char **arguments)
{
    (void)count;
    open_stage(arguments);
    for (relation expected = IGNORES; expected <= AWAITS; expected++) {
        for (int form = 0; form < FORMS; form++) {
            completion(form, expected, false);
            completion(form, expected, true);
        }
        cancelled_receive(expected);
    }
    overtaking_tag();
    for (int i = 0; i < COUNT_OF(receivers); i++) {
        if (!scene(receivers[i].expected, "%s", receivers[i].name))
            continue;
        if (rank == SENDER) {
            send_both(TAG, TAG);
        } else {
            hang_back();
            receivers[i].receiver();
        }
    }
    return close_stage();
}
