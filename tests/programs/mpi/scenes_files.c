/* Scenes of two ranks: collective I/O is a meeting, and independent I/O is not. */
#include "scenes.h"

static MPI_File file;
static int value;

static MPI_File open_file(const char *path)
{
    MPI_File opened;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    REQUIRE(MPI_File_open(WORLD, path, mode, MPI_INFO_NULL, &opened) == MPI_SUCCESS);
    MPI_File_set_errhandler(opened, MPI_ERRORS_ARE_FATAL);
    return opened;
}

/* Each of these is what both ranks do between the leader's work and the follower's. */

static void set_view(void)
{
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
}

static void write_at_all(void)
{
    MPI_File_write_at_all(file, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
}

static void read_all(void)
{
    MPI_File_read_all(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
}

static void write_ordered(void)
{
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
}

static void write_split(void)
{
    MPI_File_write_at_all_begin(file, rank, &rank, 1, MPI_INT);
    MPI_File_write_at_all_end(file, &rank, MPI_STATUS_IGNORE);
}

static void write_immediate(void)
{
    MPI_Request request;
    MPI_File_iwrite_at_all(file, rank, &rank, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void write_alone(void)
{
    MPI_File_write_at(file, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, rank, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    REQUIRE(value == rank);
}

static MPI_File second = MPI_FILE_NULL;

static void open_second(void)
{
    second = open_file("second");
}

static void close_first(void)
{
    MPI_File_close(&file);
}

static const struct {
    const char *name;
    relation expected;
    void (*call)(void);
} calls[] = {
    {"set_view", AWAITS, set_view},     {"write_at_all", AWAITS, write_at_all},
    {"read_all", AWAITS, read_all},     {"write_ordered", AWAITS, write_ordered},
    {"split", AWAITS, write_split},     {"iwrite_at_all", AWAITS, write_immediate},
    {"write_at", IGNORES, write_alone}, {"open", AWAITS, open_second},
    {"close", AWAITS, close_first},
};

int main(int count, char **arguments)
{
    (void)count;
    open_stage(arguments);
    file = open_file("first");
    set_view();
    for (int i = 0; i < COUNT_OF(calls); i++) {
        if (!scene(calls[i].expected, "file/%s", calls[i].name))
            continue;
        (rank == 0 ? lead : hang_back)();
#ifdef OPEN_MPI
        /* It lets an early rank run through some of these, which then has waited for nobody. */
        if (rank == 1)
            idle(3 * work_ms[AWAITS]);
#endif
        calls[i].call();
        if (rank == 1)
            follow();
    }
    if (file != MPI_FILE_NULL)
        MPI_File_close(&file);
    if (second != MPI_FILE_NULL)
        MPI_File_close(&second);
    return close_stage();
}
