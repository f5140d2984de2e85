/* Usage: many_ranks DIRECTORY RANKS. Makes up the results of a job with 100 ranks on each node. */
#include "base/clock.h"
#include "format/results/directory.h"
#include "format/results/writer.h"
#include "settings/settings.h"

#include <stdlib.h>

enum { RANKS_PER_NODE = 100, THREADS = 2, PEERS = 6 };

static void write_rank(wp_writer *file, int64_t rank, int64_t ranks)
{
    static const char *const calls[] = {"MPI_Isend", "MPI_Irecv", "MPI_Waitall", "MPI_Allreduce",
                                        "MPI_Bcast"};
    const int64_t s = WP_NS_PER_S;
    wp_write(file,
             &(wp_record){WP_RECORD_RANK, .rank = {rank, 1, 100 * s, 82 * s, 90 * s, 95 * s}});
    for (int i = 0; i < THREADS; i++)
        wp_write(file, &(wp_record){WP_RECORD_THREAD, .thread = {60 * s + rank % 1000 * s / 50,
                                                                 400000000, 90000000}});
    for (size_t i = 0; i < WP_COUNT_OF(calls); i++)
        wp_write(file, &(wp_record){WP_RECORD_CALL, .call = {calls[i], 60000, 480000000, 2 * s}});
    for (int i = 0; i < PEERS; i++)
        wp_write(file, &(wp_record){WP_RECORD_TRAFFIC,
                                    .traffic = {(rank + (1 << 2 * i)) % ranks, 10000, 80000000}});
}

int main(int argc, char **argv)
{
    int64_t ranks = argc == 3 ? strtoll(argv[2], NULL, 10) : 0;
    int64_t nodes = (ranks + RANKS_PER_NODE - 1) / RANKS_PER_NODE;
    wp_run_record run = {"made up", "MPI", 0, ranks, nodes, (1 << WP_MEASURE_KINDS) - 1, true};
    wp_directory directory;
    wp_error error = {"usage: many_ranks DIRECTORY RANKS"};
    bool saved = ranks > 0 && wp_directory_claim(&directory, argv[1], &run, &error);
    for (int64_t node = 0; saved && node < nodes; node++) {
        wp_writer file;
        wp_writer_begin(&file, directory.run_id);
        wp_write(&file, &(wp_record){WP_RECORD_NODE, .node = {node, "node"}});
        wp_write(&file, &(wp_record){WP_RECORD_ENERGY, .energy = {true}});
        for (int64_t rank = node * RANKS_PER_NODE;
             rank < WP_MIN((node + 1) * RANKS_PER_NODE, ranks); rank++)
            write_rank(&file, rank, ranks);
        saved = wp_writer_finish(&file) &&
                wp_directory_save_node(&directory, node, file.data, file.size, false, &error);
        free(file.data);
    }
    if (!saved)
        wp_warn("%s", error.text);
    return !saved;
}
