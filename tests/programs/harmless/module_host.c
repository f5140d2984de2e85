/*
 * Does what its arguments say, in order, and prints the results in one line:
 * local=FILE, lazy=FILE, global=FILE or deep=FILE opens a module, FUNCTION=FILE calls one of its
 * functions, close=FILE unloads it, cd=FOLDER changes directory, and sh=COMMAND runs a command.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Printed at once, so that the ranks' lines do not mix. */
static char line[256];

static int mode_named(const char *word)
{
    static const struct {
        const char *word;
        int mode;
    } modes[] = {{"local", RTLD_NOW},
                 {"lazy", RTLD_LAZY},
                 {"global", RTLD_NOW | RTLD_GLOBAL},
                 {"deep", RTLD_LAZY | RTLD_DEEPBIND}};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (strcmp(word, modes[i].word) == 0)
            return modes[i].mode;
    return 0;
}

static int obey(const char *verb, const char *object)
{
    if (strcmp(verb, "cd") == 0)
        return chdir(object);
    if (strcmp(verb, "sh") == 0)
        return system(object); /* NOLINT(cert-env33-c): the test gives the command. */
    void *module = dlopen(object, mode_named(verb) ? mode_named(verb) : RTLD_LAZY | RTLD_NOLOAD);
    if (!module || mode_named(verb))
        return !module;
    dlclose(module);
    if (strcmp(verb, "close") == 0)
        return dlclose(module);
    int result = 0, failure = ((int (*)(int *))dlsym(module, verb))(&result);
    if (strcmp(verb, "solve") == 0)
        snprintf(line + strlen(line), sizeof line - strlen(line), "%d ", result);
    return failure;
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        const char *verb = strsep(&words[i], "=");
        if (obey(verb, words[i]) != 0)
            return 1;
    }
    fputs(line, stdout);
    return 0;
}
