#include "compat/mpitrace/pattern.h"

#include "compat/mpitrace/files.h"
#include "compat/mpitrace/profile_text.h"
#include "compat/mpitrace/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t bytes, messages;
} destination;

/* As send_bytes.sparse has them. */
typedef struct {
    float bytes;
    int32_t messages, peer, zero;
} matrix_cell;

typedef struct {
    int32_t count;
    matrix_cell cells[];
} matrix_row;

static struct {
    int rank, ranks;
    /* One for each rank. Their pages are not touched before they are needed. */
    destination *destinations;
    wp_host_name *hosts;
    matrix_row *row;
} pattern;

static void release(void)
{
    free(pattern.destinations);
    free(pattern.hosts);
    free(pattern.row);
    memset(&pattern, 0, sizeof pattern);
}

bool wp_pattern_start(const wp_job *job)
{
    size_t ranks = (size_t)job->world.size;
    pattern.rank = job->world.rank;
    pattern.ranks = job->world.size;
    pattern.destinations = calloc(ranks, sizeof *pattern.destinations);
    pattern.hosts = calloc(ranks, sizeof *pattern.hosts);
    pattern.row = calloc(1, sizeof *pattern.row + ranks * sizeof(matrix_cell));
    bool failed =
        wp_group_first(&job->world, !pattern.destinations || !pattern.hosts || !pattern.row) >= 0;
    if (failed && pattern.rank == 0)
        wp_warn("there is no memory for the send pattern");
    if (failed)
        release();
    return !failed;
}

void wp_pattern_add_message(const wp_event_peer *to)
{
    int32_t rank = wp_mpitrace.translate_ranks ? to->world_rank : to->rank;
    if (rank < 0 || rank >= pattern.ranks)
        return;
    pattern.destinations[rank].bytes += to->bytes;
    pattern.destinations[rank].messages++;
}

void wp_pattern_add(int routine, const wp_event *event)
{
    unsigned traits = wp_routines[routine].traits;
    if (traits & WP_ROUTINE_TO_ROOT)
        wp_pattern_add_message(
            &(wp_event_peer){event->root, event->root_world_rank, WP_NONE, event->block_bytes});
    else if (!(traits & WP_ROUTINE_PERSISTENT))
        wp_pattern_add_message(&event->to);
}

void wp_pattern_clear(void)
{
    if (pattern.destinations)
        memset(pattern.destinations, 0, (size_t)pattern.ranks * sizeof *pattern.destinations);
}

static void print_pattern(FILE *stream, const void *unused)
{
    (void)unused;
    fprintf(stream, "MPI rank %d, host %s\n", pattern.rank, pattern.hosts[pattern.rank].text);
    fputs("   dest     bytes      count     host\n", stream);
    for (int rank = 0; rank < pattern.ranks; rank++) {
        const destination *sent = &pattern.destinations[rank];
        if (sent->bytes)
            fprintf(stream, "%7d %10.3e %9" PRIu64 "   %s\n", rank, (double)sent->bytes,
                    sent->messages, pattern.hosts[rank].text);
    }
}

void wp_pattern_finish(const wp_job *job, bool has_profile)
{
    const wp_group *world = &job->world;
    wp_host_name own = wp_short_host_name(job->node_name);
    world->ops->gather(world, &own, pattern.hosts, sizeof own);
    world->ops->broadcast(world, pattern.hosts, (size_t)pattern.ranks * sizeof own);
    if (has_profile)
        wp_mpitrace_save_text(WP_FILE_PATTERN, print_pattern, NULL);

    matrix_row *row = pattern.row;
    for (int rank = 0; rank < pattern.ranks; rank++) {
        const destination *sent = &pattern.destinations[rank];
        if (sent->bytes)
            row->cells[row->count++] =
                (matrix_cell){(float)sent->bytes, (int32_t)WP_MIN(sent->messages, INT32_MAX), rank};
    }
    int32_t ranks = pattern.ranks;
    wp_mpitrace_save_joined(WP_FILE_MATRIX, 0, ranks - 1, &ranks, sizeof ranks, row,
                            sizeof *row + (size_t)row->count * sizeof(matrix_cell));
    release();
}
