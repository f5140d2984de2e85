/*
 * What a rank has to say of its results. That goes into its ledger, where its node's first rank
 * finds it at each save, so it takes no communication.
 */
#pragma once

#include "format/results/writer.h"
#include "os/segment.h"

/* Adds a sentence, once. The text must last. Any thread may call, before the job starts too. */
WP_EXPORT void wp_job_note(const char *text);

/* The same for a text that does not last. It allocates. */
void wp_job_note_copy(const char *text);

/* Likewise, for the words of a warning, which lack a sentence's capital and full stop. */
void wp_job_note_warning(const char *text);

/* A sentence on why some MPI calls of this process go unseen. The run then has no factors. */
void wp_job_note_bypass(const char *reason);

/* That sentence, or NULL. */
const char *wp_job_bypass(void);

/* Once the process has a ledger. The notes so far go into it, and later ones as they come. */
void wp_notes_open(wp_segment *ledger);

/* After the record of the rank whose ledger that is. */
void wp_notes_write(wp_writer *writer, wp_segment *ledger);

/* Keeps one that was given to wp_job_note from the jobs that follow. `text` may be NULL. */
void wp_job_withdraw_note(const char *text);
