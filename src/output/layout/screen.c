#include "output/layout/screen.h"

#include "analysis/parts/words.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0 if it is no terminal, or one without a size, such as mpirun gives its ranks. */
static int terminal_columns(int file)
{
    struct winsize size;
    return ioctl(file, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/* A launcher pipes a rank's standard error to a log, far from the shell that set COLUMNS. */
static bool is_piped_output(int file)
{
    struct stat status;
    return file == STDOUT_FILENO && fstat(file, &status) == 0 && S_ISFIFO(status.st_mode);
}

static int64_t wanted_columns(int file)
{
    int terminal = terminal_columns(file);
    const char *variable = terminal || is_piped_output(file) ? getenv("COLUMNS") : NULL;
    int64_t columns;
    if (variable && wp_parse_integer(variable, &columns) && columns > 0)
        return columns;
    return terminal ? terminal : WP_SCREEN_COLUMNS;
}

int wp_fit_screen_to(FILE *stream)
{
    int64_t wanted = wanted_columns(fileno(stream));
    wp_set_screen_columns((int)WP_MAX(WP_LEAST_COLUMNS, WP_MIN(wanted, WP_MOST_COLUMNS)));
    return wp_screen_columns();
}
