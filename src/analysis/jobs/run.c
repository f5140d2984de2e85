#include "analysis/jobs/run.h"

#include "base/scoped.h"
#include "base/text.h"
#include "format/results/interim.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#define KIND(name) (UINT64_C(1) << WP_RECORD_##name)

/* These are nearly all of a file, and no figure of a list rests on them. */
#define DETAILS                                                                                    \
    (KIND(CALL) | KIND(TRAFFIC) | KIND(SIZES) | KIND(UNMODELLED) | KIND(COUNTER) | KIND(NOTE) |    \
     KIND(SITE) | KIND(HOLDER) | KIND(REGION) | KIND(REGION_THREAD) | KIND(PLACE) | KIND(METRIC) | \
     KIND(SYMBOL) | KIND(FUNCTION) | KIND(PROFILED) | KIND(POWER) | KIND(MODULE) | KIND(FRAME) |   \
     KIND(SCOPE) | KIND(TICKS) | KIND(TICK) | KIND(USAGE) | KIND(AWAITED))

/* The other records of half a million ranks fit. */
enum { FILE_BYTES = 1 << 30, RECORD_BYTES = 128 << 20, NAME_BYTES = 256 };

typedef struct {
    wp_listed_run *run;
    wp_run_texts *texts;
    WP_ARRAY(wp_listed_step) steps;
    bool lacks_memory, has_linked_step;
} run_reader;

static const char *keep(run_reader *reader, const char *text)
{
    WP_HOLD(&reader->texts->lock);
    const char *kept = wp_names_keep(&reader->texts->names, text);
    reader->lacks_memory |= !kept;
    return kept ? kept : "";
}

/* A run that lacks its `run` record has NULL for each. */
static const char *keep_name(run_reader *reader, const char *text)
{
    char name[NAME_BYTES];
    wp_copy_text(name, sizeof name, text ? text : "");
    return keep(reader, name);
}

static const char *program_of(run_reader *reader, const char *command)
{
    char word[WP_TEXT_LIMIT];
    wp_copy_text(word, sizeof word, command ? command : "");
    word[strcspn(word, " ")] = '\0';
    return keep_name(reader, basename(word));
}

/* Each user is looked up once, since that may ask a server. */
static const char *name_of_user(wp_run_texts *texts, uid_t id)
{
    WP_HOLD(&texts->lock);
    const char *name = wp_map_get(&texts->users_by_id, id);
    if (name)
        return name;
    char number[16], space[16 * 1024];
    struct passwd entry, *found = NULL;
    snprintf(number, sizeof number, "%" PRIu32, (uint32_t)id);
    getpwuid_r(id, &entry, space, sizeof space, &found);
    name = wp_names_keep(&texts->names, found ? found->pw_name : number);
    return name && wp_map_put(&texts->users_by_id, id, (void *)name) ? name : NULL;
}

static void take_owner_of_files(run_reader *reader, const wp_found_folder *folder)
{
    char manifest[PATH_MAX];
    struct stat status;
    uid_t id = wp_directory_manifest_path(manifest, folder->path) && lstat(manifest, &status) == 0
                   ? status.st_uid
                   : folder->owner;
    if (id == (uid_t)-1)
        return;
    const char *name = name_of_user(reader->texts, id);
    reader->lacks_memory |= !name;
    reader->run->user = name ? name : "";
    reader->run->user_is_file_owner = true;
}

static void describe(run_reader *reader, const wp_run_record *record)
{
    wp_listed_run *run = reader->run;
    run->user = keep_name(reader, record->user);
    run->account = keep_name(reader, record->account);
    run->program = program_of(reader, record->command);
    run->scheduler = keep_name(reader, record->scheduler);
    run->job_id = keep_name(reader, record->job_id);
    run->step_id = keep_name(reader, record->step_id);
    run->array_job_id = keep_name(reader, record->array_job_id);
    run->array_task_id = keep_name(reader, record->array_task_id);
    run->started_unix_s = record->started_unix_s;
}

/* The only use of a command's steps. A linked one may be in the list under its own name too. */
static void add_step(void *context, const char *directory, const wp_summary *job)
{
    run_reader *reader = context;
    struct stat status = {0};
    if (reader->steps.count && (lstat(directory, &status) != 0 || !S_ISDIR(status.st_mode)))
        reader->has_linked_step = true;
    reader->run->ranks = WP_MAX(reader->run->ranks, job->run.ranks);
    reader->run->nodes = WP_MAX(reader->run->nodes, job->run.nodes);
    reader->lacks_memory |=
        !WP_ADD_COPY(reader->steps, (wp_listed_step){program_of(reader, job->run.command),
                                                     wp_folder_key(&status), wp_tally_of_job(job)});
}

static wp_listed_step *costliest(wp_listed_step *steps, size_t count)
{
    wp_listed_step *most = steps;
    for (wp_listed_step *step = steps; step < steps + count; step++)
        if (step->tally.total.joules > most->tally.total.joules ||
            (step->tally.total.joules == most->tally.total.joules &&
             step->tally.seconds > most->tally.seconds))
            most = step;
    return most;
}

/*
 * The costliest step gets what the command has used between its steps. Steps that ran side by side
 * may have more than the command has, and then all give up the same share.
 */
static void fit_steps_to_total(wp_listed_run *run, const wp_tally *sum)
{
    const wp_tally *whole = &run->tally;
    double extra_j = whole->total.joules - sum->total.joules;
    double extra_seconds = whole->seconds - sum->seconds;
    wp_listed_step *largest = costliest(run->steps, run->step_count);
    for (wp_listed_step *step = run->steps; step < run->steps + run->step_count; step++) {
        step->tally.total.joules *= extra_j < 0 ? whole->total.joules / sum->total.joules : 1;
        step->tally.seconds *= extra_seconds < 0 ? whole->seconds / sum->seconds : 1;
    }
    largest->tally.total.joules += WP_MAX(extra_j, 0);
    largest->tally.total.bases |= whole->total.bases;
    largest->tally.total.at_least |= whole->total.at_least;
    largest->tally.wasted.at_least |= whole->wasted.at_least && !sum->wasted.at_least;
    largest->tally.seconds += WP_MAX(extra_seconds, 0);
    run->program = largest->program;
}

static void add_up_steps(run_reader *reader, const wp_summary *first)
{
    wp_listed_run *run = reader->run;
    wp_tally sum = {0};
    for (size_t i = 0; i < reader->steps.count; i++)
        wp_tally_add(&sum, &reader->steps.items[i].tally);
    run->tally = sum;
    /* Those that are damaged or missing have rows there, but have not been visited. */
    run->tally.wasted.at_least |= first->steps.rows.count > reader->steps.count;
    wp_tally_set_whole(&run->tally, &first->whole);
    run->run_id = first->run_id;
    run->step_count = reader->steps.count;
    if (run->step_count == 1)
        return;
    run->steps = reader->steps.items;
    reader->steps.items = NULL;
    run->step_id = keep(reader, "");
    fit_steps_to_total(run, &sum);
}

/* The row names the directory already. */
static const char *without_directory(const char *message, const char *directory)
{
    size_t length = strlen(directory);
    if (strncmp(message, directory, length) != 0)
        return message;
    return message + length + strspn(message + length, "/: ");
}

static bool has_sound_manifest(const char *directory, wp_skim skim)
{
    char path[PATH_MAX];
    return wp_manifest_to_read(path, directory, &(bool){false}) &&
           wp_skim_results_file(path, &skim, &(uint64_t){0}, NULL, NULL, &(wp_error){""});
}

static bool read_results(run_reader *reader, const char *directory, wp_error *error)
{
    wp_summary first;
    wp_summary_skimming how = {{DETAILS, FILE_BYTES, RECORD_BYTES}, add_step, reader};
    bool whole = wp_summary_skim(&first, directory, &how, error) &&
                 (!reader->has_linked_step || wp_fail(error, "a later step is a link"));
    describe(reader,
             whole || has_sound_manifest(directory, how.files) ? &first.run : &(wp_run_record){0});
    if (whole && !reader->lacks_memory)
        add_up_steps(reader, &first);
    wp_summary_release(&first);
    return whole;
}

bool wp_listed_run_read(wp_listed_run *run, const wp_found_folder *folder, wp_run_texts *texts)
{
    run_reader reader = {run, texts};
    *run = (wp_listed_run){keep(&reader, folder->path), "", .tally = wp_tally_of_damage()};
    wp_error error;
    if (folder->failure) {
        describe(&reader, &(wp_run_record){0});
        run->problem = keep(&reader, strerror(folder->failure));
    } else if (!read_results(&reader, folder->path, &error)) {
        run->problem = keep(&reader, without_directory(error.text, folder->path));
        run->ranks = run->nodes = 0;
    }
    if (!*run->user)
        take_owner_of_files(&reader, folder);
    free(reader.steps.items);
    return !reader.lacks_memory;
}

static void add_losses(wp_tally *tally, wp_tally task)
{
    task.total = (wp_joule_sum){0};
    task.seconds = 0;
    task.seconds_at_least = false;
    /* No profile has what the tasks wait for each other. */
    task.wasted.at_least = true;
    wp_tally_add(tally, &task);
    if (tally->thread_seconds > 0)
        tally->marks &= ~(1U << WP_MARK_NO_FACTORS);
}

void wp_listed_run_absorb(wp_listed_run *run, const wp_listed_run *task)
{
    add_losses(&run->tally, task->tally);
    if (run->steps)
        add_losses(&costliest(run->steps, run->step_count)->tally, task->tally);
}

void wp_run_texts_release(wp_run_texts *texts)
{
    wp_map_clear(&texts->users_by_id, NULL);
    wp_names_release(&texts->names);
}
