/*
 * wattpath-prolog, Slurm's TaskProlog; see docs/centre.md. It prints all of its lines for Slurm or
 * none, and exits with 0 whatever happens, since anything else fails the task.
 */
#include "base/clock.h"
#include "base/files.h"
#include "centre/choice.h"
#include "centre/environment.h"
#include "centre/prolog/child.h"
#include "centre/prolog/configuration.h"
#include "centre/prolog/folders.h"
#include "filter/plain_text.h"
#include "launch/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef WP_HAVE_32_BITS
#define LIBRARIES WP_CENTRE_FOLDER "$PLATFORM/"
#else
#define LIBRARIES WP_CENTRE_FOLDER
#endif

enum { TEXT_LIMIT = 1 << 16 };

typedef struct {
    wp_configuration configuration;
    uid_t administrator;
    char options[TEXT_LIMIT];
    wp_error bad_line; /* the first */
    char command[PATH_MAX], hook[PATH_MAX], library[PATH_MAX];
} prolog;

static bool is_check;

/* One task of each node tells the log. */
static bool fail(const char *what, const char *why)
{
    if (is_check || wp_launch_number("SLURM_LOCALID") <= 0)
        wp_warn("%s%s%s; %s", what, *what && *why ? ": " : "", why,
                is_check ? "no job would be measured" : "the step is not measured");
    return false;
}

static void note_bad_line(void *context, bool alias, const char *message)
{
    (void)alias;
    wp_error *first = context;
    if (!*first->text)
        wp_fail(first, "%s", message);
}

static bool read_configuration(prolog *self, const char *path)
{
    static char data[TEXT_LIMIT];
    struct stat status;
    wp_error error;
    if (stat(path, &status) != 0 || !wp_read_text(data, sizeof data, "%s", path))
        return fail(path, strerror(errno));
    char *text = wp_plain_text(data, strlen(data), &error);
    if (!text)
        return fail(path, error.text);
    FILE *options = fmemopen(self->options, sizeof self->options - 1, "w");
    if (options) {
        wp_configuration_parse(&self->configuration, text, options, note_bad_line, &self->bad_line);
        fclose(options);
        setenv(WP_CENTRE_SYSLOG, self->configuration.syslog, true);
    }
    free(text);
    self->administrator = status.st_uid;
    if (*self->bad_line.text && wp_launch_speaks())
        wp_warn("%s: ignoring %s", path, self->bad_line.text);
    return wp_configuration_check(&self->configuration, &error) || fail(path, error.text);
}

static bool print_version(void *context)
{
    prolog *self = context;
    char preload[PATH_MAX];
    dup2(STDOUT_FILENO, STDERR_FILENO);
    if (wp_path(preload, "LD_PRELOAD=%s:%s", self->library, self->hook))
        execve(self->command, (char *[]){self->command, "--version", NULL},
               (char *[]){preload, NULL});
    fputs(strerror(errno), stderr);
    return false;
}

/* Whatever the loader has to say, it says here and not in the job's output. */
static bool try_installation(prolog *self)
{
    const char *prefix = self->configuration.installation;
    char answer[4096];
    wp_error error;
    wp_path(self->command, "%s/bin/wattpath", prefix);
    wp_path(self->hook, "%s" LIBRARIES "task-hook.so", prefix);
    wp_path(self->library, "%s" LIBRARIES "libwattpath.so", prefix);
    if (wp_run_in_child(print_version, self, self->configuration.patience_ns, answer, sizeof answer,
                        &error) &&
        strstr(answer, "wattpath ") == answer)
        return true;
    answer[strcspn(answer, "\n")] = '\0';
    return fail(self->command, *error.text ? error.text : answer);
}

static bool print_directory(void *context)
{
    const prolog *self = context;
    char folder[PATH_MAX], directory[PATH_MAX];
    wp_error error;
    if (!wp_user_folder(folder, self->configuration.results, self->administrator, &error) ||
        !wp_step_directory(directory, folder, &error))
        return fail("", error.text);
    return fputs(is_check ? folder : directory, stdout) >= 0;
}

static bool find_directory(prolog *self, char directory[PATH_MAX])
{
    wp_error error;
    return wp_run_in_child(print_directory, self, self->configuration.patience_ns, directory,
                           PATH_MAX, &error) ||
           (*error.text && fail(self->configuration.results, error.text));
}

static void print_exports(const prolog *self, const char *directory)
{
    const wp_configuration *configuration = &self->configuration;
    fputs(self->options, stdout);
    printf("export " WP_CENTRE_PREFIX "OUTPUT=%s\n", directory);
    printf("export " WP_CENTRE_COMMAND "=%s\n", self->command);
    printf("export " WP_CENTRE_LIBRARY "=%s\n", self->library);
    printf("export " WP_CENTRE_SYSLOG "=%s\n", configuration->syslog);
    printf("export " WP_CENTRE_SKIP "=%s\n", configuration->skip);
    printf("export " WP_CENTRE_PATIENCE "=%lldms\n",
           (long long)(configuration->patience_ns / WP_NS_PER_MS));
    printf("export LD_AUDIT=%s\n", self->hook);
}

/* Some versions of Slurm close the input and the errors, and a pipe must not take their place. */
static void fill_closed_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static bool has_other_auditor(void)
{
    char **users = wp_users_variables(environ);
    const char *list = users ? wp_variable_in(users, "LD_AUDIT") : NULL;
    free(users);
    return list && *list;
}

int main(int argc, char **argv)
{
    static prolog self;
    char path[PATH_MAX], directory[PATH_MAX];
    fill_closed_streams();
    is_check = argc == 2 && strcmp(argv[1], "--check") == 0;
    if (!is_check && (argc != 1 || wp_launch_number("SLURM_JOB_ID") < 0)) {
        fputs("Usage: wattpath-prolog --check\n"
              "Slurm runs it as its TaskProlog. It reads the file of its own name with .conf.\n",
              stderr);
        return argc == 1 ? 0 : 2;
    }
    if (!is_check && (wp_user_declines() || has_other_auditor()))
        return 0;
    setenv(WP_CENTRE_SYSLOG, "/dev/log", true);
    if (is_check)
        unsetenv(WP_CENTRE_ON);
    else
        setenv(WP_CENTRE_ON, "yes", true);
    bool is_ready = wp_path(path, "%s.conf", (const char *)getauxval(AT_EXECFN)) &&
                    read_configuration(&self, path) && try_installation(&self) &&
                    find_directory(&self, directory);
    if (is_ready && is_check)
        printf("This user's jobs would be measured, into %s\n", directory);
    else if (is_ready)
        print_exports(&self, directory);
    return is_check && (!is_ready || *self.bad_line.text);
}
