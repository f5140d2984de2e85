#include "energy/slurm/total.h"

#include "base/scoped.h"
#include "base/text.h"
#include "code/own_program.h"
#include "energy/sensors/list.h"
#include "launch/launcher.h"
#include "os/futex.h"
#include "os/limits.h"

#include <stdlib.h>

static wp_slurm_channel *channel_of(wp_segment *reader)
{
    return wp_segment_at(reader, WP_SEGMENT_ROOT);
}

bool wp_slurm_is_wanted(const wp_settings *settings)
{
    return (settings->measure & WP_MEASURE_ENERGY) &&
           wp_sensors_is_chosen(settings->sensors, "slurm");
}

bool wp_slurm_find_place(wp_slurm_place *place, int process_count)
{
    /* Slurm's special steps have numbers beyond an int, and so come to -1. */
    *place = (wp_slurm_place){.job_id = wp_launch_number("SLURM_JOB_ID"),
                              .step_id = wp_launch_number("SLURM_STEP_ID"),
                              .is_all_in_step = true,
                              .node_count = 1};
    /* The shell of salloc has the job's number too, but no node. */
    const char *node = getenv("SLURMD_NODENAME");
    wp_copy_text(place->slurm_node, sizeof place->slurm_node, node ? node : "");
    int tasks = place->step_id < 0 ? 1 : wp_launch_number("SLURM_STEP_NUM_TASKS");
    return place->job_id > 0 && *place->slurm_node &&
           WP_MAX(tasks, wp_launch_from_environment().size) <= process_count;
}

wp_segment *wp_slurm_open(const wp_slurm_place *place)
{
    WP_KEEP_ERRNO;
    if (wp_processes_are_scarce())
        return NULL;
    wp_segment *reader =
        wp_segment_create(sizeof *reader + sizeof(wp_slurm_channel) + WP_CACHE_LINE, true);
    if (!reader)
        return NULL;
    channel_of(reader)->place = *place;
    wp_segment_word name = wp_segment_word_of(reader);
    if (wp_own_program_start("slurm-reader", (char *[]){NULL, name.text, NULL}, -1) == 0)
        return reader;
    wp_segment_detach(reader);
    return NULL;
}

/* An order is never taken back. */
static void give_order(wp_segment *reader, wp_slurm_order order)
{
    WP_KEEP_ERRNO;
    if (!reader)
        return;
    _Atomic uint32_t *word = &channel_of(reader)->order;
    for (uint32_t before = atomic_load(word); before < order;)
        if (atomic_compare_exchange_weak(word, &before, order)) {
            wp_futex_wake(word);
            return;
        }
}

void wp_slurm_begin(wp_segment *reader)
{
    give_order(reader, WP_SLURM_READ_FIRST);
}

void wp_slurm_dismiss(wp_segment *reader)
{
    give_order(reader, WP_SLURM_END);
}

bool wp_slurm_has_news(wp_segment *reader)
{
    if (!reader || atomic_load(&channel_of(reader)->order) == WP_SLURM_END)
        return false;
    uint32_t progress = atomic_load(&channel_of(reader)->progress);
    return progress == WP_SLURM_DONE ? *channel_of(reader)->total.note.text
                                     : progress != WP_SLURM_STARTING;
}

/* A reading that takes more than a fifth of the run is too vague to use. */
static int64_t patience_ns(int64_t span_ns)
{
    return WP_MIN(WP_MAX(span_ns / 5, 2 * WP_NS_PER_S), 15 * WP_NS_PER_S);
}

wp_slurm_total wp_slurm_conclude(wp_segment *reader, int64_t from_ns, int64_t to_ns)
{
    WP_KEEP_ERRNO;
    wp_slurm_total none = {0};
    if (!wp_slurm_has_news(reader))
        return none;
    wp_slurm_channel *channel = channel_of(reader);
    if (atomic_load(&channel->progress) == WP_SLURM_ASKING) {
        wp_fail(&none.note, WP_SLURM_UNUSED "the run ended before Slurm had answered.");
        return none;
    }
    channel->from_ns = from_ns;
    channel->to_ns = to_ns;
    give_order(reader, WP_SLURM_READ_LAST);
    int64_t limit_ns = patience_ns(to_ns - from_ns);
    if (wp_futex_await(&channel->progress, WP_SLURM_HAS_FIRST, wp_monotonic_ns() + limit_ns))
        return channel->total;
    wp_fail(&none.note, WP_SLURM_UNUSED "Slurm did not answer within %d s of the run's end.",
            (int)(limit_ns / WP_NS_PER_S));
    return none;
}

void wp_slurm_close(wp_segment *reader)
{
    wp_slurm_dismiss(reader);
    wp_segment_detach(reader);
}
