/* Stands in for UCX after its destructor, when its hooks of these two calls are no longer safe. */
#include <stdlib.h>
#include <sys/shm.h>
#include <wattpath.h>

void *shmat(int id, const void *address, int flags)
{
    (void)id, (void)address, (void)flags;
    abort();
}

int shmdt(const void *address)
{
    (void)address;
    abort();
}

int main(void)
{
    wattpath_region_begin("work");
    wattpath_region_end("work");
    return 0;
}
