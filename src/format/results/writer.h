/* Builds a results file in memory, so that it can be saved at once or sent to another node. */
#pragma once

#include "format/results/record.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    char *data; /* valid after wp_writer_finish; the caller frees it */
    size_t size;
} wp_writer;

/* A failure here or in wp_write shows in wp_writer_finish. The writer must not move meanwhile. */
void wp_writer_begin(wp_writer *writer, uint64_t run_id);
void wp_write(wp_writer *writer, const wp_record *record);
/* Writes a kind of record that the caller defines. `fields` is the layout's struct. */
void wp_write_own(wp_writer *writer, const wp_record_layout *layout, const void *fields);
/* False for want of memory; `data` is then NULL. */
bool wp_writer_finish(wp_writer *writer);

/* About the node whose file this is. */
static inline void wp_write_note(wp_writer *writer, const char *text)
{
    wp_write(writer, &(wp_record){WP_RECORD_NOTE, .note = {text, WP_NOTE_OF_NODE}});
}

/* About the rank whose record came last. */
static inline void wp_write_rank_note(wp_writer *writer, const char *text)
{
    wp_write(writer, &(wp_record){WP_RECORD_NOTE, .note = {text, WP_NOTE_OF_RANK}});
}
