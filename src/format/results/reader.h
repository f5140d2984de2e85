/* Reads a results file record by record, in memory that does not depend on its size. */
#pragma once

#include "base/log.h"
#include "format/results/record.h"

#include <stdio.h>

/* A record's text lasts only for the call. Return wp_fail(error, ...) to reject the file. */
typedef bool wp_record_visitor(void *context, const wp_record *record, wp_error *error);

/*
 * Damage shows only at the end of a file, so the records count only if this returns true. `error`
 * names the file. If *run_id is not 0 the file must belong to that run; otherwise it is set.
 * `visit` may be NULL.
 */
bool wp_read_results_file(const char *path, uint64_t *run_id, wp_record_visitor *visit,
                          void *context, wp_error *error);

/* How to read another user's files for a few of their records. */
typedef struct {
    uint64_t skipped_kinds; /* bit k: records of kind k go into the checksum, and no further */
    int64_t file_bytes;     /* a larger file is refused */
    int64_t record_bytes;   /* how many more the other records may take; each file lowers it */
} wp_skim;

/* As wp_read_results_file, which it is if `skim` is NULL. It follows only the reader's own links.
 */
bool wp_skim_results_file(const char *path, wp_skim *skim, uint64_t *run_id,
                          wp_record_visitor *visit, void *context, wp_error *error);

/*
 * As wp_read_results_file, with layouts of the caller's own, which a layout without a word ends. A
 * line with the word of one of them is visited as a WP_RECORD_OWN.
 */
bool wp_read_own_records(const char *path, const wp_record_layout *layouts, uint64_t *run_id,
                         wp_record_visitor *visit, void *context, wp_error *error);

/* As wp_read_results_file, for an open stream. `name` stands for it in messages. */
bool wp_read_results(FILE *stream, const char *name, uint64_t *run_id, wp_record_visitor *visit,
                     void *context, wp_error *error);
