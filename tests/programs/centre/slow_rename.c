/* Preloaded, it makes the first rename take 2.5 s. It creates the file "go" as that begins. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

int rename(const char *from, const char *to)
{
    static atomic_flag has_renamed;
    if (!atomic_flag_test_and_set(&has_renamed)) {
        close(creat("go", 0666));
        usleep(2500000);
    }
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
