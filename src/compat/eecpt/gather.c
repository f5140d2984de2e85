#include "compat/eecpt/gather.h"

#include "format/results/reader.h"

#include <stdlib.h>
#include <string.h>

/* The files of some nodes, one after another. Each ends with a zero byte. */
typedef struct {
    char *data;
    size_t size;
} bundle;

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
        [WP_RECORD_NODE] = true,     [WP_RECORD_RANK] = true,       [WP_RECORD_THREAD] = true,
        [WP_RECORD_CALL] = true,     [WP_RECORD_UNMODELLED] = true, [WP_RECORD_ENERGY] = true,
        [WP_RECORD_COUNTER] = true,  [WP_RECORD_GAP] = true,        [WP_RECORD_NOTE] = true,
        [WP_RECORD_ESTIMATE] = true,
    };
    (void)error;
    if (needed[record->kind])
        wp_write(writer, record);
    return true;
}

static bundle pack(const wp_writer *node_file)
{
    wp_writer writer;
    wp_error unused;
    wp_writer_begin(&writer, 0);
    bool copied = node_file->data && read_file(node_file->data, copy_if_needed, &writer, &unused);
    if (wp_writer_finish(&writer) && copied)
        return (bundle){writer.data, writer.size + 1};
    free(writer.data);
    return (bundle){0};
}

static void hand_over(const wp_group *group, const bundle *files, int to)
{
    bool wanted;
    group->ops->send(group, &files->size, sizeof files->size, to);
    group->ops->receive(group, &wanted, sizeof wanted, to);
    if (wanted)
        group->ops->send(group, files->data, files->size, to);
}

static void take_over(const wp_group *group, bundle *files, int from)
{
    size_t size;
    group->ops->receive(group, &size, sizeof size, from);
    char *longer = size ? realloc(files->data, files->size + size) : NULL;
    bool wanted = longer != NULL;
    group->ops->send(group, &wanted, sizeof wanted, from);
    if (!longer)
        return;
    group->ops->receive(group, longer + files->size, size, from);
    *files = (bundle){longer, files->size + size};
}

bool wp_eecpt_gather(const wp_group *leaders, const wp_writer *node_file, wp_summary *summary,
                     wp_error *error)
{
    bundle files = pack(node_file);
    /* A binomial tree, which keeps the nodes in order. */
    int64_t step = 1;
    for (; step < leaders->size && !(leaders->rank & step); step *= 2)
        if (leaders->rank + step < leaders->size)
            take_over(leaders, &files, (int)(leaders->rank + step));
    if (leaders->rank != 0)
        hand_over(leaders, &files, (int)(leaders->rank - step));

    bool whole = true;
    for (size_t at = 0; leaders->rank == 0 && whole && at < files.size;
         at += strlen(files.data + at) + 1)
        whole = read_file(files.data + at, wp_summary_add, summary, error);
    free(files.data);
    return whole;
}
