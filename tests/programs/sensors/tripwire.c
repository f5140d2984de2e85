/* Stands in for any library of the host that no test may load. It makes the file $TRIPWIRE. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void trip(void)
{
    const char *path = getenv("TRIPWIRE");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file || fclose(file) != 0)
        abort();
}
