#include "job/setup.h"

#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "centre/patience.h"
#include "energy/gpus/gpu_readers.h"
#include "energy/gpus/gpu_view.h"
#include "format/results/owner.h"
#include "job/saving.h"
#include "launch/launcher.h"
#include "ledger/recorder.h"
#include "os/run_reason.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char command[WP_TEXT_LIMIT];
static wp_run_owner owner;

void wp_warn_of_settings(void)
{
    wp_settings_load(&(wp_settings){0}, wp_warn_of_setting, NULL);
    for (const wp_source *const *source = wp_this_job.product->sources; *source; source++)
        if ((*source)->settings)
            wp_setting_group_check((*source)->settings);
}

static void read_command(void)
{
    int descriptor = open("/proc/thread-self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = read(descriptor, command, sizeof command - 1);
    if (descriptor >= 0)
        close(descriptor);
    length = WP_MAX(length, 0);
    command[length] = '\0';
    wp_join_without_secrets(command, (size_t)length + (!length || command[length - 1]));
}

/* Each process of a launch is a job of its own if it has no MPI, or one that found no other rank.
 */
static void note_other_processes(wp_setup *setup, bool is_task)
{
    wp_launch launch = wp_launch_from_environment();
    if (wp_this_job.world.size > 1 || !wp_launch_is_one_of_several() ||
        (launch.size < 0 && *wp_this_job.mpi_library))
        return;
    static char note[128];
    snprintf(note, sizeof note,
             "The profile covers only process %d of those that the launcher has started.",
             launch.rank);
    wp_job_note(setup->own_note = note);
    /* Otherwise a `wattpath run` makes one total of them all. */
    wp_meter *meter = wp_node_meter(setup->node);
    if (meter && !is_task && !wp_launch_is_inside_run())
        meter->misses_processes = true;
}

static bool claim_directory(wp_setup *setup, wp_error *error)
{
    read_command();
    setup->run = (wp_run_record){command,
                                 wp_this_job.mpi_library,
                                 time(NULL),
                                 wp_this_job.world.size,
                                 wp_this_job.node_count,
                                 wp_this_job.settings.measure};
    wp_run_find_owner(&setup->run, &owner);
    char base[PATH_MAX];
    const char *of_task = wp_this_job.world.size == 1 ? getenv(WP_TASK_OUTPUT_VARIABLE) : NULL;
    const char *output = of_task ? of_task : wp_this_job.settings.output;
    setup->chose_directory = !*output;
    if (setup->chose_directory && !wp_directory_default(base, program_invocation_name, error))
        return false;
    if (!setup->chose_directory && !wp_absolute_path(base, output))
        return wp_fail(error, "cannot write results to %s: %s", output, strerror(errno));
    note_other_processes(setup, of_task);
    if (!wp_claim_own_directory(base, &setup->run, error))
        return false;
    setup->is_later_job = strcmp(base, wp_this_job.directory.path) != 0;
    return true;
}

/*
 * Whether all ranks are ready. If not, the first that is not says why. The same step tells each
 * whether any has raised `flag`.
 */
static bool agree_and_tell(bool ready, bool *flag, const wp_error *error)
{
    const wp_group *world = &wp_this_job.world;
    int64_t from_end = world->size - world->rank, largest[] = {ready ? 0 : from_end, *flag};
    world->ops->maximum(world, largest, WP_COUNT_OF(largest));
    if (largest[0] == from_end)
        wp_warn_unmeasured("%s; this job runs without being measured", error->text);
    *flag = largest[1];
    return !largest[0];
}

static bool agree(bool ready, const wp_error *error)
{
    return agree_and_tell(ready, &(bool){false}, error);
}

static void share_settings(bool warns)
{
    const wp_group *world = &wp_this_job.world;
    const wp_product *product = wp_this_job.product;
    wp_settings local, *settings = &wp_this_job.settings;
    wp_job_load_local_settings(&local);
    if (world->rank == 0) {
        wp_complaint *complain = warns ? wp_warn_of_setting : NULL;
        wp_settings_load(settings, complain, NULL);
        for (const wp_source *const *source = product->sources; *source; source++)
            if ((*source)->settings)
                wp_setting_group_load((*source)->settings, complain, NULL);
        if (product->configure)
            product->configure(settings);
        if (product->keeps_results && getenv(WP_NO_OUTPUT_VARIABLE))
            settings->measure = 0;
    }
    world->ops->broadcast(world, settings, sizeof *settings);
    for (const wp_source *const *source = product->sources; *source; source++)
        if ((*source)->settings)
            world->ops->broadcast(world, (*source)->settings->values, (*source)->settings->size);
    memcpy(settings->sysfs, local.sysfs, sizeof local.sysfs);
    wp_copy_text(wp_this_job.node_name, sizeof wp_this_job.node_name, local.node_name);
}

typedef struct {
    wp_gpu_viewers viewers;
    wp_listener_name listener;
    int32_t failure; /* an errno value, if there is no listener */
} gpu_plan;

static void start_gpu_readers(const gpu_plan *plan)
{
    const wp_job *job = &wp_this_job;
    int failure = plan->failure ? plan->failure
                                : wp_gpu_readers_start(&plan->listener, job->world.rank,
                                                       job->settings.sysfs, job->settings.sensors);
    if (!failure)
        return;
    char note[256];
    snprintf(note, sizeof note,
             "GPUs that a node's first rank cannot see may be missing from the energy, since "
             "another rank could not start a reader for them: %s.",
             strerror(failure));
    wp_job_note_copy(note);
}

/* Collective on the node. Its first rank gets the socket at which the readers wait, or else -1. */
static int connect_gpu_readers(wp_gpu_view own, wp_gpu_view *views)
{
    const wp_group *node = &wp_this_job.node;
    gpu_plan plan = {0};
    int listener = -1;
    node->ops->gather(node, &own, views, sizeof own);
    if (node->rank == 0)
        plan.viewers = wp_gpu_choose_viewers(views, node->size);
    if (plan.viewers.count && (listener = wp_gpu_readers_listen(&plan.listener)) < 0)
        plan.failure = errno;
    node->ops->broadcast(node, &plan, sizeof plan);
    for (int i = 0; i < plan.viewers.count; i++)
        if (plan.viewers.ranks[i] == node->rank)
            start_gpu_readers(&plan);
    return listener;
}

static wp_gpu_view own_gpu_view(void)
{
    const wp_job *job = &wp_this_job;
    return job->settings.measure & WP_MEASURE_ENERGY
               ? wp_gpu_own_view(job->node.rank, job->node.size, job->settings.sysfs,
                                 job->settings.sensors)
               : 0;
}

static bool open_node(wp_setup *setup, wp_error *error)
{
    const wp_group *node = &wp_this_job.node;
    size_t count = (size_t)node->size;
    wp_segment_name *ledgers = node->rank == 0 ? calloc(count, sizeof *ledgers) : NULL;
    wp_gpu_view view = own_gpu_view();
    wp_gpu_view *views = node->rank == 0 ? calloc(count, sizeof *views) : NULL;
    bool has_views = view;
    bool ready =
        agree_and_tell(node->rank != 0 || (ledgers && views) || wp_fail(error, "out of memory"),
                       &has_views, error);
    int listener = ready && has_views ? connect_gpu_readers(view, views) : -1;
    /* Once the first rank has this, the others' readers are waiting at its listener. */
    if (ready)
        node->ops->gather(node, &wp_recorder.segment->name, ledgers, sizeof *ledgers);
    if (ready && node->rank == 0)
        setup->node = wp_node_open(&wp_this_job, ledgers, count, listener, error);
    if (listener >= 0)
        close(listener);
    free(views);
    free(ledgers);
    return ready && agree(node->rank != 0 || setup->node, error);
}

/* Collective among the nodes' first ranks. */
static bool are_on_one_machine(const wp_group *leaders)
{
    int64_t own = (int64_t)(wp_job_machine_identity() >> 1), ends[] = {own, -own};
    leaders->ops->maximum(leaders, ends, WP_COUNT_OF(ends));
    return own && ends[0] == -ends[1];
}

bool wp_setup_ledger(wp_setup *setup, bool warns)
{
    const wp_group *world = &wp_this_job.world, *node = &wp_this_job.node;
    int64_t place[] = {wp_this_job.leaders.rank, wp_this_job.leaders.size};
    node->ops->broadcast(node, place, sizeof place);
    wp_this_job.node_index = place[0];
    wp_this_job.node_count = place[1];
    share_settings(warns);
    if (!wp_this_job.settings.measure)
        return false;
    wp_this_job.is_one_machine = node->rank == 0 && wp_this_job.node_count > 1 &&
                                 (wp_this_job.settings.measure & WP_MEASURE_ENERGY) &&
                                 are_on_one_machine(&wp_this_job.leaders);

    wp_error error;
    bool shared =
        wp_this_job.product->keeps_results || (wp_this_job.settings.measure & ~WP_MEASURE_MPI);
    if (!agree(wp_recorder_open(world->rank, world->size, node->size, shared, &error), &error))
        return false;
    wp_notes_open(wp_recorder.segment);
    return !shared || open_node(setup, &error);
}

bool wp_setup_directory(wp_setup *setup)
{
    const wp_group *world = &wp_this_job.world;
    wp_error error = {""};
    bool keeps = wp_this_job.product->keeps_results;
    wp_patience_begin();
    if (!agree(world->rank != 0 || !keeps || claim_directory(setup, &error), &error))
        return false;
    world->ops->broadcast(world, &wp_this_job.directory, sizeof wp_this_job.directory);
    if (keeps && world->size > 1)
        wp_run_tell(WP_RUN_MPI_JOB);
    setup->sees_directory = keeps && setup->node && wp_sees_own_directory();
    return true;
}
