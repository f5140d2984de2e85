/* Asks the loader for its libraries itself, or only makes wattpath do so, for a while. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <time.h>

static int go_on(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)library, (void)size, (void)context;
    return 0;
}

int main(int argc, char **argv)
{
    int asks_itself = argc > 1 && strcmp(argv[1], "itself") == 0;
    while (clock() < CLOCKS_PER_SEC / 2)
        for (int i = 0; i < 1000; i++)
            if (asks_itself)
                dl_iterate_phdr(go_on, NULL);
            else
                dlclose(dlopen(NULL, RTLD_LAZY));
    return 0;
}
