/* Functions whose times are known, and a short one. With USE_MPI it is an MPI program. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef USE_MPI
#include <mpi.h>
#endif

#define APART __attribute__((noinline))

static volatile int count;

APART void tiny(void)
{
    count++;
}

APART void inner(void)
{
    usleep(50000);
}

APART void outer(void)
{
    usleep(100000);
    inner();
    inner();
    for (int i = 0; i < 20000; i++)
        tiny();
}

#ifdef SEALED
/* As under a policy that forbids memory that is both writable and executable. */
__attribute__((no_instrument_function)) int mprotect(void *address, size_t size, int access)
{
    errno = EACCES;
    return access & PROT_WRITE && access & PROT_EXEC
               ? -1
               : (int)syscall(SYS_mprotect, address, size, access);
}
#endif

int main(void)
{
#ifdef USE_MPI
    MPI_Init(NULL, NULL);
#endif
    outer();
    outer();
#ifdef USE_MPI
    MPI_Finalize();
#endif
    return count != 40000;
}
