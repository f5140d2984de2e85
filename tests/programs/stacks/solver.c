/* Usage: solver SCENE. Two workers whose shares and excess are known; see spells.h. */
#include "stacks/scene.h"
#include "stacks/workers.h"

#include <signal.h>

enum { STEPS = 4, BLOCK_BYTES = 1 << 20 };

static NOT_INLINED void assemble(int ms)
{
    COMPUTE("", ms);
}

static NOT_INLINED void smooth(int ms)
{
    COMPUTE("", ms);
}

static void unbalanced_step(int slow_worker)
{
    smooth(100);
    assemble(worker == slow_worker ? 200 : 40);
    next_step();
}

static void fixed(void)
{
    while (step < STEPS)
        unbalanced_step(1);
}

static void moving(void)
{
    while (step < STEPS)
        unbalanced_step(step % 2);
}

static void brief(void)
{
    assemble(worker == 1 ? 30 : 1);
    next_step();
}

static NOT_INLINED void multiply(const char *caller, int ms)
{
    COMPUTE(caller, ms);
}

static NOT_INLINED void interior(void)
{
    multiply(__func__, 160);
    NO_TAIL_CALL();
}

static NOT_INLINED void boundary(void)
{
    multiply(__func__, worker == 1 ? 140 : 10);
    NO_TAIL_CALL();
}

static void shared(void)
{
    while (step < STEPS) {
        interior();
        boundary();
        next_step();
    }
}

/* The sleep leaves time for checkpoints. */
static void killed(void)
{
    unbalanced_step(1);
    unbalanced_step(1);
    usleep(500000);
    raise(SIGKILL);
}

static NOT_INLINED void heat(void)
{
    close(creat("hot", 0600));
    COMPUTE("", 400);
    unlink("hot");
}

static void heated(void)
{
    smooth(500);
    heat();
    assemble(300);
}

static char block[BLOCK_BYTES];

static NOT_INLINED void write_buffered(void)
{
    FILE *file = fopen("output", "w");
    CHECK(file);
    REPEAT(200, CHECK(fwrite(block, sizeof block, 1, file) && fseek(file, 0, SEEK_SET) == 0));
    CHECK(fclose(file) == 0);
}

static NOT_INLINED void write_synced(void)
{
    int file = creat("output", 0600);
    REPEAT(200,
           CHECK(write(file, block, 1 << 16) > 0 && !fsync(file) && !lseek(file, 0, SEEK_SET)));
    CHECK(close(file) == 0);
}

static NOT_INLINED void doze(void)
{
    REPEAT(200, usleep(20000));
}

static void with_first_worker_in(void (*routine)(void))
{
    while (step < STEPS) {
        smooth(80);
        if (worker == 0)
            routine();
        next_step();
    }
}

static void buffered(void)
{
    with_first_worker_in(write_buffered);
}

static void synced(void)
{
    with_first_worker_in(write_synced);
}

static void sleeping(void)
{
    with_first_worker_in(doze);
}

#ifndef _OPENMP
static NOT_INLINED void set_up(void)
{
    MPI_Pcontrol(0);
    COMPUTE("unmeasured", worker == 0 ? 250 : 150);
    next_step();
    MPI_Pcontrol(1);
}

/* With so many messages, the critical path is followed only in windows. */
static void dense(void)
{
    for (int slow_worker = 0; step < 3 * STEPS; slow_worker = !slow_worker) {
        /* This one comes first, while the other rank is busy too. */
        assemble(worker == slow_worker ? 70 : 5);
        smooth(60);
        next_step();
        for (double end_s = now_s() + 0.02, now = 0; now < end_s;) {
            double times[] = {now_s(), end_s};
            MPI_Allreduce(MPI_IN_PLACE, times, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
            now = times[0];
            end_s = times[1];
        }
    }
}

static void marked(void)
{
    for (int i = 0; i < 2; i++) {
        set_up();
        unbalanced_step(1);
        unbalanced_step(1);
    }
}
#endif

int main(int argc, char **argv)
{
    static const scene scenes[] = {
#ifndef _OPENMP
        SCENE(marked), SCENE(dense),
#endif
        SCENE(fixed),  SCENE(moving), SCENE(brief),    SCENE(shared),   SCENE(killed),
        SCENE(heated), SCENE(synced), SCENE(buffered), SCENE(sleeping), {NULL, NULL}};
    CHECK(argc == 2);
    on_each_worker(scene_named(argv[1], scenes)->play);
    return 0;
}
