/*
 * Lets wattpath's variables, and no others, through srun's --export. That is done inside srun,
 * before its main, because a script may call it with a list that `wattpath run` never sees.
 */
#include "base/files.h"
#include "base/scoped.h"
#include "base/text.h"
#include "format/results/directory.h"
#include "os/run_reason.h"
#include "preload/symbols.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* What `wattpath run` has put in front of a list that the user may have too. */
typedef struct {
    const char *name;
    char item[PATH_MAX];
    char *given; /* the value that srun's list assigns */
    bool is_named;
} addition;

/* srun splits at commas outside quotes. */
static size_t length_of_entry(const char *list)
{
    bool in_single = false, in_double = false;
    size_t length = 0;
    for (; list[length] && (list[length] != ',' || in_single || in_double); length++) {
        in_single ^= list[length] == '\'';
        in_double ^= list[length] == '"';
    }
    return length;
}

static bool is_word(const char *entry, size_t length, const char *word)
{
    return length == strlen(word) && strncasecmp(entry, word, length) == 0;
}

static void note_entry(addition *added, const char *entry, size_t length)
{
    size_t name_length = strlen(added->name);
    if (length < name_length || strncmp(entry, added->name, name_length) != 0)
        return;
    added->is_named |= length == name_length;
    if (length > name_length && entry[name_length] == '=') {
        free(added->given);
        added->given = strndup(entry + name_length + 1, length - name_length - 1);
    }
}

/* A later entry replaces an earlier one, but with ALL, srun's own environment replaces both. */
static void write_addition(FILE *list, const addition *added, bool exports_all)
{
    const char *now = getenv(added->name);
    bool has_own_value = now && strcmp(now, added->item) != 0;
    if (!*added->item ||
        (exports_all ? has_own_value || !added->given : added->is_named && !added->given))
        return;
    char *value;
    bool has_more = added->given && *added->given;
    if (asprintf(&value, "%s%s%s", added->item, has_more ? ":" : "", has_more ? added->given : "") <
        0)
        return;
    if (exports_all || strpbrk(added->item, ",'\"")) {
        setenv(added->name, value, true);
        fprintf(list, "%s,", added->name);
    } else {
        fprintf(list, "%s=%s,", added->name, value);
    }
    free(value);
}

/* As in cli/environment.c, a path with a blank goes by way of the search path. */
static void find_items(addition *preload, addition *search_path)
{
    char path[PATH_MAX];
    wp_copy_text(path, sizeof path, wp_object_path((const void *)find_items));
    bool has_blank = strchr(path, ' ');
    wp_copy_text(preload->item, sizeof preload->item, has_blank ? basename(path) : path);
    wp_copy_text(search_path->item, sizeof search_path->item, has_blank ? dirname(path) : "");
}

static void write_entries(FILE *list, const char *entry)
{
    addition additions[] = {
        {"LD_PRELOAD"}, {"LD_LIBRARY_PATH"}, {"ASAN_OPTIONS", "verify_asan_link_order=0"}};
    find_items(&additions[0], &additions[1]);
    /* First, so that the user's own values for them win. */
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "WATTPATH_", strlen("WATTPATH_")) == 0)
            fprintf(list, "%.*s,", (int)strcspn(*variable, "="), *variable);
    bool exports_all = false;
    /* srun reads nothing behind NONE. */
    for (size_t length; *entry && !is_word(entry, length = length_of_entry(entry), "NONE");
         entry += length + (entry[length] == ',')) {
        exports_all |= is_word(entry, length, "ALL");
        for (size_t i = 0; i < WP_COUNT_OF(additions); i++)
            note_entry(&additions[i], entry, length);
        if (length)
            fprintf(list, "%.*s,", (int)length, entry);
    }
    for (size_t i = 0; i < WP_COUNT_OF(additions); i++) {
        write_addition(list, &additions[i], exports_all);
        free(additions[i].given);
    }
}

/* Gives `word` with a longer list in place of its end, or NULL. */
static char *lengthen(const char *word, const char *list)
{
    char *longer = NULL;
    size_t size = 0;
    FILE *stream = strcasecmp(list, "ALL") == 0 ? NULL : open_memstream(&longer, &size);
    if (!stream)
        return NULL;
    fwrite(word, 1, (size_t)(list - word), stream);
    write_entries(stream, list);
    if (fclose(stream) != 0 || !size) {
        free(longer);
        return NULL;
    }
    longer[size - 1] = '\0';
    return longer;
}

static void lengthen_word(char **word, const char *list)
{
    char *longer = lengthen(*word, list);
    if (longer)
        *word = longer;
}

static void lengthen_variable(const char *name)
{
    const char *list = getenv(name);
    char *longer = list ? lengthen(list, list) : NULL;
    if (longer)
        setenv(name, longer, true);
    free(longer);
}

/*
 * Whether the next word is an option's value. An option that is missing here only makes that word
 * pass for the program, so the program's own arguments are never changed.
 */
static bool takes_next_word(const char *option)
{
    static const char letters[] = "ABCDFGJLMNSTWbcdeimnopqrtwx";
    static const char names[] =
        "accel-bind account acctg-freq bb bbf bcast-exclude begin chdir cluster-constraint "
        "clusters "
        "comment constraint container container-id core-spec cores-per-socket cpu-bind cpu-freq "
        "cpu_bind cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution epilog "
        "error exclude extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node "
        "gpus-per-socket gpus-per-task gres gres-flags het-group hint input job-name jobid "
        "licenses "
        "mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus mpi "
        "msg-timeout "
        "network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node "
        "ntasks-per-socket open-mode output partition prefer priority profile prolog qos relative "
        "reservation segment signal slurmd-debug sockets-per-node switches task-epilog task-prolog "
        "tasks-per-node thread-spec threads threads-per-core time time-min tmp tres-bind "
        "tres-per-task uid wait wckey";
    if (option[1] == '-')
        return wp_list_holds(names, " ", option + 2);
    /* Letters without a value can stand together in front of one with a value. */
    const char *last = option + 1 + strspn(option + 1, "EHOQXZlsuv");
    return *last && !last[1] && strchr(letters, *last);
}

/* Gives the first word behind the options. */
static char **lengthen_options(char **word)
{
    for (; *word && (*word)[0] == '-' && strcmp(*word, "--") != 0; word++) {
        size_t length = strcspn(*word, "=");
        bool is_export = length >= strlen("--exp") && strncmp(*word, "--export", length) == 0;
        if (is_export && (*word)[length]) {
            lengthen_word(word, *word + length + 1);
        } else if (word[1] && (is_export || takes_next_word(*word))) {
            word++;
            if (is_export)
                lengthen_word(word, *word);
        }
    }
    return word;
}

/* The C library passes a constructor the arguments that main will get. */
static __attribute__((constructor)) void pass_through_srun(int count, char **words)
{
    if (count < 1 || strcmp(program_invocation_short_name, "srun") != 0 ||
        !getenv(WP_OUTER_RUN_VARIABLE))
        return;
    WP_KEEP_ERRNO;
    wp_run_tell(WP_RUN_SRUN);
    /* A colon starts the next part of a heterogeneous step. */
    for (char **word = words; *word;)
        for (word = lengthen_options(word + 1); *word && strcmp(*word, ":") != 0;)
            word++;
    lengthen_variable("SLURM_EXPORT_ENV");
    lengthen_variable("SRUN_EXPORT_ENV");
}
