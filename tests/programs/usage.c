/*
 * Usage: usage stdio|pwrite|child|calls [wait]
 * Rank r writes r + 1 million bytes and reads half of them back, and holds 32 r MiB for a moment.
 * With `calls` it only calls MPI. With `wait` it then prints its process id, and waits to be
 * killed.
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 100000 };
static char block[BLOCK];

static void require(int condition)
{
    if (!condition)
        abort();
}

static void use_stdio(const char *path, int blocks)
{
    FILE *file = fopen(path, "w+");
    require(file && setvbuf(file, NULL, _IONBF, 0) == 0);
    for (int i = 0; i < blocks; i++)
        require(fwrite(block, BLOCK, 1, file) == 1);
    require(fseek(file, 0, SEEK_SET) == 0);
    for (int i = 0; i < blocks / 2; i++)
        require(fread(block, BLOCK, 1, file) == 1);
    fclose(file);
}

static void use_pwrite(const char *path, int blocks)
{
    int file = open(path, O_RDWR | O_CREAT, 0600);
    require(file >= 0);
    for (int i = 0; i < blocks; i++)
        require(pwrite(file, block, BLOCK, 0) == BLOCK);
    for (int i = 0; i < blocks / 2; i++)
        require(pread(file, block, BLOCK, 0) == BLOCK);
    close(file);
}

static void use_child(const char *path, int blocks)
{
    if (fork() == 0) {
        use_pwrite(path, blocks);
        _exit(0);
    }
    wait(NULL);
}

static void hold_memory(size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    require(!size || munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0), size) == 0);
}

/* Enough to fill a trace's buffer several times, over many checkpoints and samples. */
static void make_calls(void)
{
    for (int i = 0; i < 200000; i++) {
        MPI_Barrier(MPI_COMM_SELF);
        if (i % 1000 == 0)
            usleep(1000);
    }
}

int main(int argc, char **argv)
{
    require(argc > 1);
    use_pwrite("before", 10);
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char path[32];
    snprintf(path, sizeof path, "data-%d", rank);
    if (strcmp(argv[1], "calls") == 0)
        make_calls();
    else if (strcmp(argv[1], "child") == 0)
        use_child(path, 10 * (rank + 1));
    else
        (strcmp(argv[1], "stdio") == 0 ? use_stdio : use_pwrite)(path, 10 * (rank + 1));
    hold_memory((size_t)rank << 25);
    if (argc > 2) {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        sleep(60);
    }
    return MPI_Finalize();
}
