/*
 * Each rank's bytes read and written, and its peak memory. The kernel does the counting. A rank
 * reads its own figures as it begins and ends, and its node's first rank reads them at checkpoints.
 */
#include "job/source.h"

#include "ledger/recorder.h"
#include "os/process.h"
#include "os/rank_segments.h"
#include "os/signals.h"
#include "os/usage.h"

#define PART_NAME "usage"

typedef struct {
    wp_own_io own;
    wp_io_bytes before;
    wp_usage_record last;
    _Atomic bool has_begun, has_ended; /* `before` and `last` hold */
} usage_part;

typedef struct {
    bool was_saved;
    wp_usage_record saved; /* kept, since a rank that was killed gives no more readings */
} saved_rank;

static wp_usage_record read_usage(const usage_part *part, pid_t pid)
{
    wp_io_bytes moved = wp_io_between(part->before, wp_program_io(pid, &part->own));
    return (wp_usage_record){moved.read_bytes, moved.written_bytes, wp_peak_memory_bytes(pid)};
}

static void begin(void)
{
    usage_part *part = wp_ledger_add_part(wp_recorder.segment, PART_NAME, sizeof *part);
    if (!part)
        return;
    /* Opening a file is a point of cancellation, which the program did not have there. */
    wp_signal_block block;
    wp_block_signals(&block);
    wp_own_io_count_in(&part->own);
    part->before = wp_program_io(0, &part->own);
    atomic_store(&part->has_begun, true);
    wp_restore_signals(&block);
}

static void end(bool is_finished)
{
    (void)is_finished;
    usage_part *part = wp_ledger_part(wp_recorder.segment, PART_NAME);
    if (!part || !atomic_load(&part->has_begun))
        return;
    wp_signal_block block;
    wp_block_signals(&block);
    part->last = read_usage(part, 0);
    atomic_store(&part->has_ended, true);
    wp_own_io_count_in(NULL);
    wp_restore_signals(&block);
}

static bool is_this_process(const wp_rank_view *view)
{
    return wp_ledger_in(view->ledger)->rank == wp_this_job.world.rank;
}

static wp_usage_record usage_now(const wp_rank_view *view, const usage_part *part)
{
    const wp_ledger *ledger = wp_ledger_in(view->ledger);
    if (atomic_load(&part->has_ended))
        return part->last;
    if (ledger->pid_namespace != wp_process_id_namespace())
        return (wp_usage_record){WP_UNKNOWN, WP_UNKNOWN, WP_UNKNOWN};
    return read_usage(part, is_this_process(view) ? 0 : ledger->pid);
}

static void save_rank(const wp_rank_view *view, wp_save *save)
{
    saved_rank *rank = view->state;
    const usage_part *part = wp_ledger_part(view->ledger, PART_NAME);
    if (!part || !atomic_load(&part->has_begun))
        return;
    wp_usage_record now = usage_now(view, part);
    /* The first rank is saved first, so this save has yet to touch the others' pages. */
    if (is_this_process(view) && now.peak_bytes > 0)
        now.peak_bytes = WP_MAX(now.peak_bytes - wp_rank_segments_resident_bytes(), 0);
    if (rank->was_saved && now.read_bytes < 0) {
        now.read_bytes = rank->saved.read_bytes;
        now.written_bytes = rank->saved.written_bytes;
    }
    /* The others' pages grow, so taking them off a peak that is long past would make it fall. */
    if (rank->was_saved)
        now.peak_bytes = WP_MAX(now.peak_bytes, rank->saved.peak_bytes);
    rank->saved = now;
    rank->was_saved = true;
    wp_write(save->file, &(wp_record){WP_RECORD_USAGE, .usage = now});
}

const wp_source wp_usage_source = {
    .begin = begin, .end = end, .rank_state_size = sizeof(saved_rank), .save_rank = save_rank};
