/* An MPI program that uses the loader, and fails if it gets a child or a vendor's library. */
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    MPI_Init(NULL, NULL);
    usleep(300000);
    if (!dlopen("libresolv.so.2", RTLD_NOW) || dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NOLOAD))
        return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    sigpending(&signals);
    return sigismember(&signals, SIGCHLD) || waitpid(-1, NULL, WNOHANG | __WALL) != -1;
}
