/*
 * Valid programs that go wrong if a tool communicates on their communicators, or makes copies of
 * them. The first argument names one.
 */
#include "common.h"

enum { MOST_RANKS = 32, LONGEST_ROW = 16 };

static int given[MOST_RANKS], taken[MOST_RANKS];
static int ones[MOST_RANKS], places[MOST_RANKS];

/* A stray message could be of any length, and one of the right length goes unnoticed by MPI. */
static void check_broadcasts(void)
{
    for (int length = LONGEST_ROW; length > 0; length--) {
        double row[LONGEST_ROW];
        for (int i = 0; i < length; i++)
            row[i] = rank == 0 ? length + i : -1;
        MPI_Bcast(row, length, MPI_DOUBLE, 0, WORLD);
        for (int i = 0; i < length; i++)
            REQUIRE(row[i] == length + i);
    }
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    REQUIRE(sum == ranks * (ranks - 1) / 2);
}

/* Some ranks describe no data as one item of an empty type, and the others as no items. */
static void move_nothing(bool by_type, MPI_Datatype empty)
{
    static const int zeros[MOST_RANKS];
    const int *counts = by_type ? ones : zeros;
    MPI_Datatype type = by_type ? empty : MPI_INT;
    MPI_Bcast(given, *counts, type, 0, WORLD);
    check_broadcasts();
    MPI_Alltoallv(given, counts, places, type, taken, counts, places, type, WORLD);
    check_broadcasts();
}

/* MPICH itself goes wrong if the ranks describe these in different ways. */
static void move_nothing_alike(MPI_Datatype empty)
{
    MPI_Gather(given, 1, empty, taken, 1, empty, 0, WORLD);
    check_broadcasts();
    MPI_Scatter(given, 1, empty, taken, 1, empty, 0, WORLD);
    check_broadcasts();
    MPI_Alltoall(given, 1, empty, taken, 1, empty, WORLD);
    check_broadcasts();
}

static void empty_types(void)
{
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    move_nothing(rank == 0, empty);
    move_nothing(rank != 0, empty);
    move_nothing_alike(empty);
    MPI_Type_free(&empty);
}

typedef enum { BCAST, SCATTER, SCATTERV, REDUCE, GATHER, GATHERV, ROOTED_COUNT } rooted;

static const char *const rooted_names[] = {"Bcast",  "Scatter", "Scatterv",
                                           "Reduce", "Gather",  "Gatherv"};

static void call_rooted(rooted call)
{
    if (call == BCAST)
        MPI_Bcast(given, 1, MPI_INT, 0, WORLD);
    if (call == SCATTER)
        MPI_Scatter(given, 1, MPI_INT, taken, 1, MPI_INT, 0, WORLD);
    if (call == SCATTERV)
        MPI_Scatterv(given, ones, places, MPI_INT, taken, 1, MPI_INT, 0, WORLD);
    if (call == REDUCE)
        MPI_Reduce(given, taken, 1, MPI_INT, MPI_SUM, 0, WORLD);
    if (call == GATHER)
        MPI_Gather(given, 1, MPI_INT, taken, 1, MPI_INT, 0, WORLD);
    if (call == GATHERV)
        MPI_Gatherv(given, 1, MPI_INT, taken, ones, places, MPI_INT, 0, WORLD);
}

static void start_rooted(rooted call, MPI_Comm comm, MPI_Request *request)
{
    if (call == BCAST)
        MPI_Ibcast(given, 1, MPI_INT, 0, comm, request);
    if (call == SCATTER)
        MPI_Iscatter(given, 1, MPI_INT, taken, 1, MPI_INT, 0, comm, request);
    if (call == SCATTERV)
        MPI_Iscatterv(given, ones, places, MPI_INT, taken, 1, MPI_INT, 0, comm, request);
    if (call == REDUCE)
        MPI_Ireduce(given, taken, 1, MPI_INT, MPI_SUM, 0, comm, request);
    if (call == GATHER)
        MPI_Igather(given, 1, MPI_INT, taken, 1, MPI_INT, 0, comm, request);
    if (call == GATHERV)
        MPI_Igatherv(given, 1, MPI_INT, taken, ones, places, MPI_INT, 0, comm, request);
}

/* Most ranks are through with the communicator before a late one has begun to use it. */
static void freed_early(void)
{
    for (rooted call = 0; call < ROOTED_COUNT; call++) {
        MPI_Comm comm;
        MPI_Request request;
        MPI_Comm_dup(WORLD, &comm);
        /* In a tree, others would depend on these two. */
        if (rank == (call < REDUCE ? 1 : ranks - 1))
            usleep(200 * 1000);
        start_rooted(call, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
        check_broadcasts();
    }
}

static const char *mark_of(const char *kind, rooted call, int late, int other)
{
    static char path[64];
    snprintf(path, sizeof path, "%s.%s.%d.%d", kind, rooted_names[call], late, other);
    return path;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void create(const char *path)
{
    REQUIRE(close(creat(path, 0600)) == 0);
}

/* Each other rank makes a file once it is through the call. The late one first does `delay`. */
static void with_late_ranks(const char *kind, void (*delay)(rooted call))
{
    const int late_ranks[] = {1, ranks / 2, ranks - 1};
    for (rooted call = 0; call < ROOTED_COUNT; call++) {
        /* The first message between two ranks may need both, to connect them. */
        call_rooted(call);
        for (int i = 0; i < COUNT_OF(late_ranks); i++) {
            MPI_Barrier(WORLD);
            if (rank == late_ranks[i])
                delay(call);
            call_rooted(call);
            create(mark_of(kind, call, late_ranks[i], rank));
        }
    }
}

/* A stall can only hide a rank that is free: none that is held up gets through. */
static void note_free_ranks(rooted call)
{
    usleep(50 * 1000);
    for (int other = 0; other < ranks; other++)
        if (exists(mark_of("through", call, rank, other)))
            create(mark_of("free", call, rank, other));
}

static void await_free_ranks(rooted call)
{
    double deadline_s = paper_now_s() + 20;
    for (int other = 0; other < ranks; other++)
        while (exists(mark_of("free", call, rank, other)) &&
               !exists(mark_of("again", call, rank, other))) {
            if (paper_now_s() > deadline_s) {
                fprintf(stderr, "rank %d holds up rank %d in MPI_%s\n", rank, other,
                        rooted_names[call]);
                _exit(1);
            }
            usleep(1000);
        }
}

/* Which ranks get through without a late one depends on MPI's algorithm, so a first run looks. */
static void find_free_ranks(void)
{
    with_late_ranks("through", note_free_ranks);
}

static void need_free_ranks(void)
{
    with_late_ranks("again", await_free_ranks);
}

/* For MPICH, which has about 2,000. */
static int communicators_left(void)
{
    enum { LIMIT = 1 << 14 };
    static MPI_Comm made[LIMIT];
    int count = 0;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (MPI_Comm_dup(MPI_COMM_SELF, &made[count]) == MPI_SUCCESS)
        REQUIRE(++count < LIMIT);
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&made[i]);
    return count;
}

/* Prints how many communicators are left at the start, with some windows, and with files too. */
static void windows_and_files(void)
{
    enum { EACH = 5 };
    MPI_Win windows[EACH];
    MPI_File files[EACH];
    int at_start = communicators_left();
    for (int i = 0; i < EACH; i++) {
        MPI_Win_create(&taken[i], sizeof *taken, 1, MPI_INFO_NULL, WORLD, &windows[i]);
        MPI_Win_fence(0, windows[i]);
    }
    int with_windows = communicators_left(), mode = MPI_MODE_CREATE | MPI_MODE_WRONLY;
    for (int i = 0; i < EACH; i++) {
        REQUIRE(MPI_File_open(WORLD, "numbers", mode, MPI_INFO_NULL, &files[i]) == MPI_SUCCESS);
        MPI_File_write_at_all(files[i], rank, given, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    int with_files = communicators_left();
    if (rank == 0)
        printf("%d %d %d\n", at_start, with_windows, with_files);
    for (int i = 0; i < EACH; i++) {
        MPI_Win_free(&windows[i]);
        MPI_File_close(&files[i]);
    }
}

int main(int count, char **words)
{
    const named_scene scenes[] = {{"empty_types", empty_types},
                                  {"freed_early", freed_early},
                                  {"find_free_ranks", find_free_ranks},
                                  {"need_free_ranks", need_free_ranks},
                                  {"windows_and_files", windows_and_files}};
    start_mpi(MPI_THREAD_SINGLE);
    REQUIRE(count == 2 && ranks <= MOST_RANKS);
    for (int i = 0; i < ranks; i++) {
        ones[i] = 1;
        places[i] = i;
    }
    play_named(words[1], scenes, COUNT_OF(scenes));
    return MPI_Finalize();
}
