#include "job/job.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "job/checkpoint.h"
#include "job/node.h"
#include "job/saving.h"
#include "job/source.h"
#include "job/termination.h"
#include "ledger/recorder.h"
#include "os/limits.h"
#include "os/process.h"
#include "os/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NOTE_LIMIT = 8 };

wp_job wp_this_job;

static struct {
    _Atomic pid_t owner; /* the process that has yet to end the job; never a forked child */
    wp_node *node;
    bool shares_directory;
    bool chose_directory;
    bool tentative;
    _Atomic bool finished_early;
    _Atomic(const char *) notes[NOTE_LIMIT];
    wp_run_record run;
    char command[WP_TEXT_LIMIT];
} job;

/* Rank 0's settings hold for the job, but these two describe the machine that a rank is on. */
static void load_local_settings(wp_settings *settings)
{
    wp_settings_load(settings, NULL, NULL);
    if (!*settings->node_name)
        gethostname(settings->node_name, sizeof settings->node_name - 1);
}

uint64_t wp_job_node_identity(void)
{
    wp_settings settings;
    load_local_settings(&settings);
    char boot[64] = "";
    wp_read_text(boot, sizeof boot, "/proc/sys/kernel/random/boot_id");
    uint64_t identity = wp_hash_bytes(WP_HASH_SEED, settings.node_name, strlen(settings.node_name));
    return wp_hash_bytes(identity, boot, strlen(boot));
}

static void read_command(void)
{
    int descriptor = open("/proc/thread-self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = read(descriptor, job.command, sizeof job.command - 1);
    if (descriptor >= 0)
        close(descriptor);
    for (char *word = job.command; word < job.command + length;) {
        wp_hide_passwords(word);
        word += strlen(word) + 1;
        if (word < job.command + length)
            word[-1] = ' ';
    }
}

static bool claim_directory(wp_error *error)
{
    read_command();
    job.run = (wp_run_record){job.command,
                              wp_this_job.mpi_library,
                              time(NULL),
                              wp_this_job.world.size,
                              wp_this_job.node_count,
                              wp_this_job.settings.measure};
    char base[PATH_MAX];
    job.chose_directory = !*wp_this_job.settings.output;
    if (job.chose_directory && !wp_directory_default(base, program_invocation_name, error))
        return false;
    if (!job.chose_directory && !wp_absolute_path(base, wp_this_job.settings.output))
        return wp_fail(error, "cannot write results to %s: %s", wp_this_job.settings.output,
                       strerror(errno));
    return wp_directory_claim(&wp_this_job.directory, base, &job.run, error);
}

/* Whether all ranks are ready. If not, the first that is not says why. */
static bool agree(bool ready, const wp_error *error)
{
    const wp_group *world = &wp_this_job.world;
    int64_t failure = ready ? 0 : world->size - world->rank;
    world->ops->maximum(world, &failure, 1);
    if (failure == world->size - world->rank)
        wp_warn("%s; this job runs without being measured", error->text);
    return !failure;
}

static void share_settings(void)
{
    const wp_group *world = &wp_this_job.world;
    wp_settings local, *settings = &wp_this_job.settings;
    load_local_settings(&local);
    if (world->rank == 0) {
        wp_complaint *complain = job.tentative ? NULL : wp_warn_of_setting;
        wp_settings_load(settings, complain, NULL);
        for (const wp_source *const *source = wp_this_product.sources; *source; source++)
            if ((*source)->settings)
                wp_setting_group_load((*source)->settings, complain, NULL);
        if (wp_this_product.configure)
            wp_this_product.configure(settings);
    }
    world->ops->broadcast(world, settings, sizeof *settings);
    for (const wp_source *const *source = wp_this_product.sources; *source; source++)
        if ((*source)->settings)
            world->ops->broadcast(world, (*source)->settings->values, (*source)->settings->size);
    memcpy(settings->sysfs, local.sysfs, sizeof local.sysfs);
    wp_copy_text(wp_this_job.node_name, sizeof wp_this_job.node_name, local.node_name);
}

static bool open_node(wp_error *error)
{
    const wp_group *node = &wp_this_job.node;
    wp_segment_name *ledgers = node->rank == 0 ? calloc((size_t)node->size, sizeof *ledgers) : NULL;
    if (!agree(node->rank != 0 || ledgers || wp_fail(error, "out of memory"), error)) {
        free(ledgers);
        return false;
    }
    node->ops->gather(node, &wp_recorder.segment->name, ledgers, sizeof *ledgers);
    if (node->rank == 0)
        job.node = wp_node_open(&wp_this_job.settings, wp_this_job.node_index,
                                wp_this_job.node_name, ledgers, (size_t)node->size, error);
    free(ledgers);
    return agree(node->rank != 0 || job.node, error);
}

static void close_node(void)
{
    wp_node_close(job.node);
    job.node = NULL;
}

static bool open_ledger(void)
{
    const wp_group *world = &wp_this_job.world, *node = &wp_this_job.node;
    int64_t place[] = {wp_this_job.leaders.rank, wp_this_job.leaders.size};
    node->ops->broadcast(node, place, sizeof place);
    wp_this_job.node_index = place[0];
    wp_this_job.node_count = place[1];
    wp_this_job.keeps_results = wp_this_product.keeps_results;
    share_settings();
    if (!wp_this_job.settings.measure)
        return false;

    wp_error error;
    bool shared = wp_this_product.keeps_results || (wp_this_job.settings.measure & ~WP_MEASURE_MPI);
    return agree(wp_recorder_open(world->rank, node->size, shared, &error), &error) &&
           (!shared || open_node(&error));
}

static bool open_directory(void)
{
    const wp_group *world = &wp_this_job.world;
    wp_error error = {""};
    bool keeps = wp_this_product.keeps_results;
    if (!agree(world->rank != 0 || !keeps || claim_directory(&error), &error))
        return false;
    world->ops->broadcast(world, &wp_this_job.directory, sizeof wp_this_job.directory);
    job.shares_directory = keeps && job.node && wp_directory_is_visible(&wp_this_job.directory);
    return true;
}

bool wp_job_open(void)
{
    job.tentative = false;
    job.node = NULL;
    if (open_ledger() && open_directory())
        return true;
    close_node();
    return false;
}

static void write_notes(wp_writer *writer)
{
    for (size_t i = 0; wp_this_job.world.rank == 0 && i < NOTE_LIMIT && job.notes[i]; i++)
        wp_write_note(writer, job.notes[i]);
}

static void save_checkpoint(bool urgent)
{
    wp_writer writer;
    wp_writer_begin(&writer, wp_this_job.directory.run_id);
    wp_node_write_so_far(job.node, &writer);
    write_notes(&writer);
    wp_writer_finish(&writer);
    /* A launcher gives a dying job about a second, and its node is still alive. */
    wp_save_own_node(&writer, !urgent);
    free(writer.data);
}

static void start_checkpoints(void)
{
    if (!wp_this_product.keeps_results || job.tentative)
        return;
    wp_checkpoints_start(&wp_this_job.node, wp_this_job.settings.checkpoint_ns,
                         job.shares_directory && !wp_limit_on_threads() ? save_checkpoint : NULL);
    wp_termination_watch(true);
}

static void stop_checkpoints(void)
{
    wp_termination_watch(false);
    wp_checkpoints_stop();
}

static void start_clock(void)
{
    /* No rank may be ahead of another at time 0: a chain would count time that it never had. */
    int64_t nothing = 0;
    wp_this_job.world.ops->maximum(&wp_this_job.world, &nothing, 1);
    if (job.node)
        wp_node_start(job.node);
    start_checkpoints();
    wp_this_job.world.ops->maximum(&wp_this_job.world, &nothing, 1);
    atomic_store(&job.owner, getpid());
    wp_recorder_start(!wp_this_job.settings.stopped);
}

void wp_job_start(void)
{
    wp_sources_start(&wp_this_job);
    start_clock();
}

static bool take_ownership(void)
{
    pid_t self = getpid();
    return atomic_compare_exchange_strong(&job.owner, &self, 0);
}

bool wp_job_start_tentatively(void)
{
    wp_recorder_prepare();
    wp_this_job.world = wp_this_job.node = wp_this_job.leaders = wp_group_alone;
    job.tentative = true;
    if (!open_ledger())
        return false;
    start_clock();
    return true;
}

bool wp_job_confirm(void)
{
    if (atomic_load(&job.owner) != getpid())
        return false;
    if (!job.tentative)
        return true;
    wp_settings_load(&(wp_settings){0}, wp_warn_of_setting, NULL);
    for (const wp_source *const *source = wp_this_product.sources; *source; source++)
        if ((*source)->settings)
            wp_setting_group_check((*source)->settings);
    if (!open_directory()) {
        wp_job_discard();
        return false;
    }
    job.tentative = false;
    wp_sources_start(&wp_this_job);
    int64_t threads_before = wp_process_thread_count();
    start_checkpoints();
    wp_recorder_expect_threads(wp_process_thread_count() - threads_before);
    return true;
}

void wp_job_discard(void)
{
    if (!take_ownership())
        return;
    wp_recorder_abandon();
    stop_checkpoints();
    close_node();
    if (job.tentative)
        return;
    wp_sources_abandon(&wp_this_job);
    char path[PATH_MAX];
    if (job.shares_directory && wp_directory_node_path(path, wp_this_job.directory.path, 0))
        unlink(path);
    if (job.shares_directory && wp_directory_manifest_path(path, wp_this_job.directory.path))
        unlink(path);
    if (job.shares_directory && job.chose_directory)
        rmdir(wp_this_job.directory.path);
}

void wp_job_note(const char *text)
{
    for (size_t i = 0; i < NOTE_LIMIT; i++) {
        const char *present = NULL;
        if (atomic_compare_exchange_strong(&job.notes[i], &present, text) || present == text)
            return;
    }
}

static void write_node(wp_writer *writer)
{
    wp_writer_begin(writer, wp_this_job.directory.run_id);
    wp_node_finish(job.node, writer);
    wp_sources_write(writer);
    write_notes(writer);
    wp_writer_finish(writer);
    close_node();
}

static void deliver_results(void)
{
    if (wp_this_job.settle_chains)
        wp_this_job.settle_chains();
    wp_this_job.world.ops->barrier(&wp_this_job.world);
    int64_t elapsed_ns = wp_ledger_latest_ns(wp_recorder.ledger);
    wp_this_job.world.ops->maximum(&wp_this_job.world, &elapsed_ns, 1);
    /* A plugin may take long to conclude, and the job's time may run out meanwhile. */
    if (job.node && *wp_this_job.settings.metric_plugins)
        wp_checkpoint_now(WP_CHECKPOINT_PATIENCE_NS);
    stop_checkpoints();
    wp_writer writer = {0};
    if (job.node)
        wp_node_stop(job.node, elapsed_ns);
    wp_sources_conclude(&wp_this_job, wp_node_meter(job.node));
    if (job.node)
        write_node(&writer);
    wp_sources_finish(&wp_this_job, &writer);
    if (wp_this_product.keeps_results && wp_this_job.node.rank == 0 &&
        wp_save_all_nodes(&writer, job.shares_directory, &job.run) && job.chose_directory &&
        !wp_this_job.settings.quiet)
        wp_warn("to see the results: wattpath report %s", wp_this_job.directory.path);
    free(writer.data);
}

void wp_job_finish(void)
{
    if (!take_ownership())
        return;
    wp_recorder_stop();
    if (!job.finished_early)
        deliver_results();
}

void wp_job_finish_early(void)
{
    if (atomic_load(&job.owner) != getpid() || atomic_exchange(&job.finished_early, true))
        return;
    wp_recorder_freeze();
    deliver_results();
    /* No rank goes on while its ledger is being read. */
    wp_this_job.world.ops->barrier(&wp_this_job.world);
}

void wp_job_abandon(void)
{
    if (!take_ownership())
        return;
    if (wp_is_in_signal_handler()) {
        wp_checkpoint_last();
        return;
    }
    wp_recorder_abandon();
    if (job.finished_early)
        return;
    /* Another rank that is ending too may be waiting for this. */
    wp_checkpoint_last();
    stop_checkpoints();
    wp_writer writer = {0};
    if (job.node)
        write_node(&writer);
    if (job.shares_directory)
        wp_save_own_node(&writer, false);
    free(writer.data);
    wp_sources_abandon(&wp_this_job);
}

static void abandon_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    wp_job_abandon();
}

/*
 * Registered this early, it runs after the program's exit handlers and after the destructors of all
 * libraries, any of which may still call MPI_Finalize. In a library that the OpenMP runtime has
 * opened, the priority also puts it after the handler that finishes a job without MPI.
 */
static __attribute__((constructor(101))) void watch_exit(void)
{
    on_exit(abandon_at_exit, NULL);
}
