/* Scenes of two ranks: one-sided synchronisation. Rank 0 always leads. */
#include "scenes.h"

static MPI_Win window;
static MPI_Group partner;
static int value;

static MPI_Win allocate(void)
{
    MPI_Win made;
    int *base;
    MPI_Win_allocate(2 * sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &made);
    return made;
}

static void put(int target)
{
    MPI_Put(&value, 1, MPI_INT, target, rank, 1, MPI_INT, window);
}

static void lead_if_first(void)
{
    if (rank == 0)
        lead();
}

static void follow_if_second(void)
{
    if (rank == 1)
        follow();
}

static void making(void)
{
    lead_if_first();
    MPI_Win made = allocate();
    follow_if_second();
    MPI_Win_free(&made);
}

static void freeing(void)
{
    MPI_Win made = allocate();
    lead_if_first();
    MPI_Win_free(&made);
    follow_if_second();
}

static void fence(void)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    lead_if_first();
    put(1 - rank);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    follow_if_second();
}

static void access_partner(void)
{
    MPI_Win_start(partner, 0, window);
    put(1 - rank);
    MPI_Win_complete(window);
}

/* The origin waits for the target to post, but not for it to wait. */
static void late_target(void)
{
    if (rank == 1) {
        hang_back();
        access_partner();
        follow();
        return;
    }
    if (stage.expected == AWAITS)
        lead();
    MPI_Win_post(partner, 0, window);
    if (stage.expected == IGNORES)
        lead();
    MPI_Win_wait(window);
}

static void late_origin(bool polls)
{
    int done;
    if (rank == 0) {
        MPI_Win_start(partner, 0, window);
        lead();
        put(1);
        MPI_Win_complete(window);
        return;
    }
    MPI_Win_post(partner, 0, window);
    if (polls)
        POLL(MPI_Win_test(window, &done), done);
    else
        MPI_Win_wait(window);
    follow();
}

enum { SHARED, EXCLUSIVE, ALL };
static const char *const lock_names[] = {"shared", "exclusive", "all"};

/* A lock may be taken lazily, but is held once a write has been flushed. */
static void acquire(int kind, int target)
{
    if (kind == ALL)
        MPI_Win_lock_all(0, window);
    else
        MPI_Win_lock(kind == SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, window);
    put(target);
    MPI_Win_flush(target, window);
}

static void release(int kind, int target)
{
    if (kind == ALL)
        MPI_Win_unlock_all(window);
    else
        MPI_Win_unlock(target, window);
}

/* Rank 0 works while it holds the lock of rank 0. */
static void locks(int first, int second, int second_target)
{
    bool conflict = second_target == 0 && (first == EXCLUSIVE || second == EXCLUSIVE);
    if (!scene(conflict, "lock/%s/%s/%d", lock_names[first], lock_names[second], second_target))
        return;
    if (rank == 0)
        acquire(first, 0);
    meet();
    if (rank == 0) {
        lead();
        release(first, 0);
    } else {
        hang_back();
        acquire(second, second_target);
        release(second, second_target);
        follow();
    }
}

int main(int count, char **arguments)
{
    MPI_Group everyone;
    (void)count;
    open_stage(arguments);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_excl(everyone, 1, &rank, &partner);
    window = allocate();
    if (scene(AWAITS, "window/allocate"))
        making();
    if (scene(AWAITS, "window/free"))
        freeing();
    if (scene(AWAITS, "active/fence"))
        fence();
    if (scene(AWAITS, "active/late_post"))
        late_target();
    if (scene(IGNORES, "active/late_wait"))
        late_target();
    if (scene(AWAITS, "active/late_complete"))
        late_origin(false);
    if (scene(AWAITS, "active/late_complete_tested"))
        late_origin(true);
    for (int first = SHARED; first <= ALL; first++)
        for (int second = SHARED; second <= ALL; second++)
            locks(first, second, 0);
    locks(EXCLUSIVE, EXCLUSIVE, 1);
    meet();
    MPI_Win_free(&window);
    return close_stage();
}
