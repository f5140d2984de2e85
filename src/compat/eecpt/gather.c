#include "compat/eecpt/gather.h"

#include "format/results/reader.h"
#include "job/transfer.h"

#include <stdlib.h>
#include <string.h>

static bool read_file(char *text, wp_record_visitor *visit, void *context, wp_error *error)
{
    FILE *stream = fmemopen(text, strlen(text), "r");
    if (!stream)
        return wp_fail(error, "out of memory");
    bool whole = wp_read_results(stream, "a node's records", &(uint64_t){0}, visit, context, error);
    fclose(stream);
    return whole;
}

/* The report needs few kinds of record. Of the rest, traffic alone can grow with ranks squared. */
static bool copy_if_needed(void *writer, const wp_record *record, wp_error *error)
{
    static const bool needed[WP_RECORD_KINDS] = {
        [WP_RECORD_NODE] = true,        [WP_RECORD_RANK] = true,       [WP_RECORD_THREAD] = true,
        [WP_RECORD_CALL] = true,        [WP_RECORD_UNMODELLED] = true, [WP_RECORD_ENERGY] = true,
        [WP_RECORD_COUNTER] = true,     [WP_RECORD_GAP] = true,        [WP_RECORD_NOTE] = true,
        [WP_RECORD_ESTIMATE] = true,    [WP_RECORD_CPU_WAIT] = true,   [WP_RECORD_CPUS] = true,
        [WP_RECORD_SHARED_CPUS] = true, [WP_RECORD_BYPASS] = true,
    };
    (void)error;
    if (needed[record->kind])
        wp_write(writer, record);
    return true;
}

static wp_memory_file pack(const wp_writer *node_file)
{
    wp_writer writer;
    wp_error unused;
    wp_writer_begin(&writer, 0);
    bool copied = node_file->data && read_file(node_file->data, copy_if_needed, &writer, &unused);
    if (wp_writer_finish(&writer) && copied)
        return (wp_memory_file){writer.data, writer.size + 1};
    free(writer.data);
    return (wp_memory_file){0};
}

bool wp_eecpt_gather(const wp_group *leaders, const wp_writer *node_file, wp_summary *summary,
                     wp_error *error)
{
    /* The files of some nodes, one after another. Each ends with a zero byte. */
    wp_memory_file files = pack(node_file);
    /* A binomial tree, which keeps the nodes in order. */
    int64_t step = 1;
    for (; step < leaders->size && !(leaders->rank & step); step *= 2)
        if (leaders->rank + step < leaders->size)
            wp_receive_bytes(leaders, (int)(leaders->rank + step), &files);
    if (leaders->rank != 0)
        wp_send_bytes(leaders, (int)(leaders->rank - step), files.data, files.size);

    bool whole = true;
    for (size_t at = 0; leaders->rank == 0 && whole && at < files.size;
         at += strlen(files.data + at) + 1)
        whole = read_file(files.data + at, wp_summary_add, summary, error);
    free(files.data);
    return whole;
}
