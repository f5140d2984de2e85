/*
 * Usage: dense PATTERN SECONDS [PHASE_MS]
 *
 * Two ranks of one host, with microseconds of work between their calls. That makes too many steps
 * for paper.h, so the program follows its own critical path: each message holds its sender's chain.
 * A stretch is the time between two calls, by the program's clock. The variable WORK_SCALE
 * multiplies all work.
 *
 * After MPI_Finalize each rank writes dense.RANK. It holds the elapsed seconds, the seconds and the
 * number of the rank's own stretches, and the same of its chain.
 */
#include "common.h"

#define US 1e-6

/* All doubles, so that MPI_MAX merges two whose numbers of stretches are equal. */
typedef struct {
    double seconds, stretches;
    double is_last; /* its sender's time is up */
} chain;

enum { CHAIN_DOUBLES = sizeof(chain) / sizeof(double) };

static chain path, useful;
static double begin_s, duration_s, returned_s, phase_s, work_scale;

/* Ends a stretch once it has lasted `work_s`, and gives the chain to send. A call must follow. */
static chain work(double work_s)
{
    double now_s;
    do
        now_s = paper_now_s();
    while (now_s < returned_s + work_scale * work_s);
    useful.seconds += now_s - returned_s;
    path.seconds += now_s - returned_s;
    useful.stretches++;
    path.stretches++;
    return (chain){path.seconds, path.stretches, now_s > begin_s + duration_s};
}

#define CALL(call) (call, returned_s = paper_now_s())

static void await(chain other)
{
    if (other.seconds > path.seconds)
        path = other;
}

/* Both ranks draw the same numbers, and no rhythm of theirs can suit a sampler. */
static bool is_my_turn(void)
{
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)(state >> 63) == rank;
}

static void pingpong(void)
{
    chain ball = {0};
    for (int sender = 0; !ball.is_last; sender = 1 - sender) {
        if (rank == sender) {
            ball = work((rank ? 2 : 3) * US);
            CALL(MPI_Send(&ball, CHAIN_DOUBLES, MPI_DOUBLE, 1 - rank, 0, WORLD));
        } else {
            /* This is done while the other rank works, so it is not on the path. */
            work(1 * US);
            CALL(MPI_Recv(&ball, CHAIN_DOUBLES, MPI_DOUBLE, sender, 0, WORLD, MPI_STATUS_IGNORE));
            await(ball);
        }
    }
}

/* One step, from the same place whatever its work. False if it was the last. */
static __attribute__((noinline)) bool reduce_after(double work_s)
{
    chain own = work(work_s), longest;
    CALL(MPI_Allreduce(&own, &longest, CHAIN_DOUBLES, MPI_DOUBLE, MPI_MAX, WORLD));
    await(longest);
    return !longest.is_last;
}

static void reductions(void)
{
    while (reduce_after((is_my_turn() ? 4 : 1) * US))
        continue;
}

/* A serial step has the same work as a parallel one, all on one rank. */
static void alternate(double growth)
{
    bool serial = false;
    double change_s = begin_s + phase_s;
    for (long step = 0; reduce_after((!serial ? 2 : step % 2 == rank ? 4 : 0) * US); step++)
        while (returned_s > change_s) {
            serial = !serial;
            phase_s *= growth;
            change_s += phase_s;
        }
}

static void phases(void)
{
    alternate(1);
}

/* Each phase is longer than the one before: after 2 s they last 60 ms. */
static void sweep(void)
{
    phase_s = 100 * US;
    alternate(1.03);
}

/* The first third is parallel, and has nearly all of the calls. The rest is serial. */
static void dense_then_sparse(void)
{
    double work_s = 0;
    for (long step = 0; reduce_after(work_s); step++) {
        if (returned_s < begin_s + duration_s / 3)
            work_s = 2 * US;
        else
            work_s = step % 2 == rank ? 10000 * US : 0;
    }
}

/* Of a step's two messages, the second is the first to have a receive posted. No tag recurs. */
static void halo(void)
{
    int *tag_limit, found, other = 1 - rank;
    work(0);
    CALL(MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag_limit, &found));
    chain sent[2] = {0}, received[2] = {0};
    for (int tag = 0; !sent[1].is_last && !received[1].is_last; tag = (tag + 2) % *tag_limit) {
        MPI_Request requests[2][2];
        for (int i = 1; i >= 0; i--) {
            work(0);
            CALL(MPI_Irecv(&received[i], CHAIN_DOUBLES, MPI_DOUBLE, other, (tag + i) % *tag_limit,
                           WORLD, &requests[i][0]));
        }
        for (int i = 0; i < 2; i++) {
            sent[i] = work((is_my_turn() ? 4 : 0.5) * US);
            CALL(MPI_Isend(&sent[i], CHAIN_DOUBLES, MPI_DOUBLE, other, (tag + i) % *tag_limit,
                           WORLD, &requests[i][1]));
        }
        /* With work between the waits, the path depends on which message each has awaited. */
        for (int i = 0; i < 2; i++) {
            MPI_Status statuses[2];
            work(i * 2 * US);
            CALL(MPI_Waitall(2, requests[i], statuses));
            await(received[i]);
        }
    }
}

/*
 * Rank 0 only sends, and so never learns its chain. But each step is a meeting, after which both
 * ranks have the same. So it sends its last stretch, and rank 1 follows the path for both.
 */
static void synchronous(void)
{
    for (chain sent = {0}; !sent.is_last;) {
        chain met = path, own = work((is_my_turn() ? 4 : 1) * US);
        if (rank == 0) {
            sent = (chain){own.seconds - met.seconds, 1, own.is_last};
            CALL(MPI_Ssend(&sent, CHAIN_DOUBLES, MPI_DOUBLE, 1, 0, WORLD));
        } else {
            CALL(MPI_Recv(&sent, CHAIN_DOUBLES, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE));
            await((chain){met.seconds + sent.seconds, met.stretches + 1, false});
        }
    }
}

/* Nothing comes back, so rank 0's chain falls behind whenever rank 1 is the slower. */
static void stream(void)
{
    chain sent = {0};
    for (long step = 0; !sent.is_last; step++) {
        chain own = work((step / 2000 % 2 == rank ? 10 : 2) * US);
        if (rank == 0) {
            sent = own;
            CALL(MPI_Send(&sent, CHAIN_DOUBLES, MPI_DOUBLE, 1, 0, WORLD));
        } else {
            CALL(MPI_Recv(&sent, CHAIN_DOUBLES, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE));
            await(sent);
        }
    }
}

/* One message is in flight throughout, with a tag that shares its counter with the others'. */
static void straggler(void)
{
    enum { SHARING_TAG = 61 };
    MPI_Request requests[2];
    MPI_Status statuses[2];
    work(0);
    CALL(MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, SHARING_TAG, WORLD, &requests[0]));
    work(0);
    CALL(MPI_Isend(NULL, 0, MPI_INT, 1 - rank, SHARING_TAG, WORLD, &requests[1]));
    pingpong();
    work(0);
    CALL(MPI_Waitall(2, requests, statuses));
}

static void write_figures(double elapsed_s)
{
    char name[32];
    snprintf(name, sizeof name, "dense.%d", rank);
    FILE *file = fopen(name, "w");
    REQUIRE(file != NULL);
    fprintf(file, "%.9f %.9f %.0f %.9f %.0f\n", elapsed_s, useful.seconds, useful.stretches,
            path.seconds, path.stretches);
    fclose(file);
}

int main(int count, char **words)
{
    const named_scene patterns[] = {{"pingpong", pingpong},
                                    {"reductions", reductions},
                                    {"phases", phases},
                                    {"sweep", sweep},
                                    {"dense_then_sparse", dense_then_sparse},
                                    {"halo", halo},
                                    {"stream", stream},
                                    {"straggler", straggler},
                                    {"synchronous", synchronous}};
    REQUIRE(count >= 3);
    duration_s = strtod(words[2], NULL);
    const char *scale = getenv("WORK_SCALE");
    work_scale = scale ? strtod(scale, NULL) : 1;
    phase_s = count > 3 ? strtod(words[3], NULL) * 1000 * US : duration_s;

    start_mpi(MPI_THREAD_SINGLE);
    REQUIRE(ranks == 2);
    /* The ranks share a clock, so from the same beginning they change phase together. */
    double started_s = returned_s = paper_now_s(), now_s = started_s;
    work(0);
    CALL(MPI_Allreduce(&now_s, &begin_s, 1, MPI_DOUBLE, MPI_MAX, WORLD));
    play_named(words[1], patterns, COUNT_OF(patterns));
    work(0);
    double elapsed_s = paper_now_s() - started_s;
    MPI_Finalize();
    write_figures(elapsed_s);
    return 0;
}
