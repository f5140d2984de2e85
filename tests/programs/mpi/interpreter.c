/*
 * Runs script.RANK, which tests/system/random_program.py writes: one operation on each line.
 * Fails if any message or status is not the one that the script expects.
 */
#include "collectives.h"
#include "late_chains.h"
#include "waits.h"

enum { MOST_LINES = 4096, MOST_WAITED = 8 };

typedef struct {
    char verb[16];
    /* A receive is posted with `peer` and `tag`, and must take message `id`, which has the rest. */
    int comm, peer, tag, id, true_peer, true_tag, count;
    char awaits[MOST_RANKS][16]; /* the names that its completion has waited for */
    int await_count;
    MPI_Request request;
    bool persistent;
    int *out, *in;
} operation;

static operation script[MOST_LINES];
static MPI_Comm comms[5];

static bool is(const operation *op, const char *verb)
{
    return strcmp(op->verb, verb) == 0;
}

static int next_number(void)
{
    const char *word = strtok(NULL, " \n");
    return word ? (int)strtol(word, NULL, 10) : 0;
}

static void parse(operation *op, char *line)
{
    int *numbers[] = {&op->comm,      &op->peer,     &op->tag,  &op->id,
                      &op->true_peer, &op->true_tag, &op->count};
    snprintf(op->verb, sizeof op->verb, "%s", strtok(line, " \n"));
    for (int i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = next_number();
    for (const char *name; (name = strtok(NULL, " \n"));)
        snprintf(op->awaits[op->await_count++], sizeof *op->awaits, "%s", name);
    op->out = malloc((op->count + MOST_RANKS) * sizeof(int));
    op->in = malloc((op->count + MOST_RANKS) * sizeof(int));
    for (int i = 0; i < op->count + MOST_RANKS; i++) {
        op->out[i] = op->id + i;
        op->in[i] = -1;
    }
}

static int load(void)
{
    char text[1024];
    snprintf(text, sizeof text, "script.%d", rank);
    FILE *file = fopen(text, "r");
    REQUIRE(file != NULL);
    int length = 0;
    while (fgets(text, sizeof text, file)) {
        REQUIRE(length < MOST_LINES);
        parse(&script[length++], text);
    }
    fclose(file);
    return length;
}

static void check_status(const operation *op, const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): MPI has filled it in. */
    REQUIRE(status->MPI_SOURCE == op->true_peer && status->MPI_TAG == op->true_tag);
    REQUIRE(count == op->count);
}

static void note_awaits(const operation *op)
{
    for (int i = 0; i < op->await_count; i++)
        paper_await("%s", op->awaits[i]);
}

/* `status` is NULL if the call ignored it. */
static void completed(operation *op, const MPI_Status *status)
{
    note_awaits(op);
    if (strstr(op->verb, "recv")) {
        if (status)
            check_status(op, status);
        REQUIRE(op->count == 0 || op->in[0] == op->id);
        REQUIRE(op->count == 0 || op->in[op->count - 1] == op->id + op->count - 1);
        REQUIRE(op->in[op->count] == -1);
    }
    /* The script gives the first int that a collective must leave. */
    if (strstr(op->verb, "collective"))
        REQUIRE(op->in[0] == op->true_tag);
    if (op->persistent)
        MPI_Request_free(&op->request);
    REQUIRE(op->request == MPI_REQUEST_NULL);
}

static void send_message(operation *op)
{
    MPI_Comm comm = comms[op->comm];
    paper_reach("s%d", op->id);
    if (is(op, "send"))
        MPI_Send(op->out, op->count, MPI_INT, op->peer, op->tag, comm);
    else if (is(op, "bsend"))
        MPI_Bsend(op->out, op->count, MPI_INT, op->peer, op->tag, comm);
    else if (is(op, "ssend"))
        MPI_Ssend(op->out, op->count, MPI_INT, op->peer, op->tag, comm);
    else if (is(op, "isend"))
        MPI_Isend(op->out, op->count, MPI_INT, op->peer, op->tag, comm, &op->request);
    else if (is(op, "issend"))
        MPI_Issend(op->out, op->count, MPI_INT, op->peer, op->tag, comm, &op->request);
    else
        MPI_Send_init(op->out, op->count, MPI_INT, op->peer, op->tag, comm, &op->request);
    op->persistent = is(op, "psend");
    if (op->persistent)
        MPI_Start(&op->request);
    if (op->request == MPI_REQUEST_NULL)
        completed(op, NULL);
}

static void receive_message(operation *op)
{
    MPI_Comm comm = comms[op->comm];
    int from = op->peer < 0 ? MPI_ANY_SOURCE : op->peer, tag = op->tag < 0 ? MPI_ANY_TAG : op->tag;
    MPI_Status status;
    MPI_Message message;
    if (is(op, "probe")) {
        MPI_Probe(from, tag, comm, &status);
        check_status(op, &status);
        note_awaits(op);
        return;
    }
    paper_reach("r%d", op->id);
    if (is(op, "recv")) {
        MPI_Recv(op->in, op->count + 1, MPI_INT, from, tag, comm, &status);
    } else if (is(op, "mrecv")) {
        MPI_Mprobe(from, tag, comm, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(op->in, op->count + 1, MPI_INT, &message, &status);
    } else if (is(op, "irecv")) {
        MPI_Irecv(op->in, op->count + 1, MPI_INT, from, tag, comm, &op->request);
    } else {
        MPI_Recv_init(op->in, op->count + 1, MPI_INT, from, tag, comm, &op->request);
        MPI_Start(&op->request);
        op->persistent = true;
    }
    if (op->request == MPI_REQUEST_NULL)
        completed(op, &status);
}

/* `tag` is the kind of collective, and `peer` its root. */
static void join_collective(operation *op)
{
    paper_reach("c%d.%d", op->id, rank);
    op->request = call_collective((collective)op->tag, is(op, "icollective") ? IMMEDIATE : BLOCKING,
                                  op->out, op->in, op->peer, comms[op->comm]);
    if (is(op, "collective"))
        completed(op, NULL);
}

/* Calls the wait or test once, and gives the number of requests that it completed. */
static int try_to_complete(const operation *op, int count, MPI_Request *requests, int *indices,
                           MPI_Status *kept)
{
    MPI_Status *status = kept ? kept : MPI_STATUS_IGNORE;
    MPI_Status *statuses = kept ? kept : MPI_STATUSES_IGNORE;
    int done = 1;
    for (int i = 0; i < count; i++)
        indices[i] = i;
    if (is(op, "wait"))
        MPI_Wait(requests, status);
    else if (is(op, "test"))
        MPI_Test(requests, &done, status);
    else if (is(op, "waitall"))
        MPI_Waitall(count, requests, statuses);
    else if (is(op, "testall"))
        MPI_Testall(count, requests, &done, statuses);
    else if (is(op, "waitany"))
        MPI_Waitany(count, requests, indices, status);
    else if (is(op, "testany"))
        MPI_Testany(count, requests, indices, &done, status);
    else if (is(op, "waitsome"))
        MPI_Waitsome(count, requests, &done, indices, statuses);
    else
        MPI_Testsome(count, requests, &done, indices, statuses);
    return strstr(op->verb, "all") ? done * count : done;
}

/* The names of a wait are the lines whose requests it completes. An odd `tag` keeps statuses. */
static void complete_requests(const operation *op)
{
    int count = op->await_count, indices[MOST_WAITED];
    operation *waited[MOST_WAITED] = {0};
    MPI_Request requests[MOST_WAITED];
    MPI_Status statuses[MOST_WAITED], *kept = op->tag % 2 ? statuses : NULL;
    REQUIRE(count <= MOST_WAITED);
    for (int i = 0; i < count; i++) {
        waited[i] = &script[strtol(op->awaits[i], NULL, 10)];
        requests[i] = waited[i]->request;
    }
    for (int left = count; left > 0;) {
        int done = try_to_complete(op, count, requests, indices, kept);
        for (int i = 0; i < done; i++) {
            REQUIRE(indices[i] >= 0 && indices[i] < count);
            waited[indices[i]]->request = requests[indices[i]];
            requests[indices[i]] = MPI_REQUEST_NULL;
            completed(waited[indices[i]], kept ? &kept[i] : NULL);
        }
        left -= done;
        if (!done)
            idle(1);
        else if (left > 0)
            paper_work(1);
    }
}

int main(void)
{
    static char attached[1 << 24];
    start_mpi(MPI_THREAD_SINGLE);
    paper_begin(rank);
    /* Loading takes a time that nobody knows on paper. */
    MPI_Pcontrol(0);
    paper_measure(false);
    paper_count_unplanned();
    int length = load();
    MPI_Buffer_attach(attached, sizeof attached);
    comms[0] = WORLD;
    MPI_Comm_dup(WORLD, &comms[1]);
    comms[2] = reversed_world();
    MPI_Comm_split(WORLD, rank % 2, rank, &comms[3]);
    MPI_Comm_dup(WORLD, &comms[4]);
    hold_chains_back();
    MPI_Pcontrol(1);
    paper_measure(true);
    for (operation *op = script; op < script + length; op++) {
        op->request = MPI_REQUEST_NULL;
        if (is(op, "work"))
            paper_work(op->count);
        else if (strstr(op->verb, "send"))
            send_message(op);
        else if (strstr(op->verb, "recv") || is(op, "probe"))
            receive_message(op);
        else if (strstr(op->verb, "collective"))
            join_collective(op);
        else
            complete_requests(op);
    }
    paper_end();
    let_chains_go();
    return MPI_Finalize();
}
