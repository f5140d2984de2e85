#include "job/notes.h"

#include "base/log.h"
#include "base/text.h"
#include "ledger/ledger.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PART "notes"

enum { NOTE_LIMIT = 128 };

typedef struct {
    _Atomic wp_offset texts[NOTE_LIMIT];
    _Atomic bool has_lost_some, is_bypassed;
    wp_error bypass; /* set before is_bypassed is */
} ledger_notes;

/* A job without MPI may give way to one with it, so the process keeps them too. */
static struct {
    _Atomic(const char *) texts[NOTE_LIMIT];
    _Atomic bool has_lost_some, bypass_is_taken, is_bypassed;
    wp_error bypass;
    _Atomic(wp_segment *) ledger;
} own;

static void publish_text(wp_segment *ledger, ledger_notes *notes, size_t position)
{
    const char *text = own.texts[position];
    size_t size = strlen(text) + 1;
    wp_offset offset = wp_segment_allocate(ledger, size);
    if (!offset) {
        notes->has_lost_some = true;
        return;
    }
    memcpy(wp_segment_at(ledger, offset), text, size);
    notes->texts[position] = offset;
}

static void publish(void)
{
    wp_segment *ledger = own.ledger;
    /* A forked child still has its parent's ledger. */
    ledger_notes *notes =
        ledger && wp_ledger_in(ledger)->pid == getpid() ? wp_ledger_part(ledger, PART) : NULL;
    if (!notes)
        return;
    for (size_t i = 0; i < NOTE_LIMIT && own.texts[i]; i++)
        if (!notes->texts[i] && *own.texts[i])
            publish_text(ledger, notes, i);
    if (own.has_lost_some)
        notes->has_lost_some = true;
    if (own.is_bypassed && !notes->is_bypassed) {
        notes->bypass = own.bypass;
        notes->is_bypassed = true;
    }
}

/* Whether it has kept this pointer. */
static bool add(const char *text)
{
    for (size_t i = 0; text && i < NOTE_LIMIT; i++) {
        const char *present = NULL;
        if (atomic_compare_exchange_strong(&own.texts[i], &present, text)) {
            publish();
            return true;
        }
        if (present == text || strcmp(present, text) == 0)
            return false;
    }
    if (!atomic_exchange(&own.has_lost_some, true))
        publish();
    return false;
}

void wp_job_note(const char *text)
{
    add(text);
}

void wp_job_withdraw_note(const char *text)
{
    for (size_t i = 0; text && i < NOTE_LIMIT; i++)
        if (own.texts[i] == text)
            own.texts[i] = "";
}

void wp_job_note_copy(const char *text)
{
    char *copy = strdup(text);
    if (!add(copy))
        free(copy);
} /* NOLINT(clang-analyzer-unix.Malloc): the table has kept it. */

void wp_job_note_warning(const char *text)
{
    wp_error note;
    wp_fail(&note, "%.1000s.", text);
    if (*text >= 'a' && *text <= 'z')
        *note.text += 'A' - 'a';
    wp_job_note_copy(note.text);
}

void wp_job_note_bypass(const char *reason)
{
    if (atomic_exchange(&own.bypass_is_taken, true))
        return;
    wp_copy_text(own.bypass.text, sizeof own.bypass.text, reason);
    own.is_bypassed = true;
    publish();
}

const char *wp_job_bypass(void)
{
    return own.is_bypassed ? own.bypass.text : NULL;
}

void wp_notes_open(wp_segment *ledger)
{
    wp_ledger_add_part(ledger, PART, sizeof(ledger_notes));
    own.ledger = ledger;
    publish();
}

void wp_notes_write(wp_writer *writer, wp_segment *ledger)
{
    const ledger_notes *notes = wp_ledger_part(ledger, PART);
    if (!notes)
        return;
    if (notes->is_bypassed)
        wp_write(writer, &(wp_record){WP_RECORD_BYPASS, .bypass = {notes->bypass.text}});
    for (size_t i = 0; i < NOTE_LIMIT; i++)
        if (notes->texts[i])
            wp_write_rank_note(writer, wp_follow(ledger, &notes->texts[i]));
    if (notes->has_lost_some)
        wp_write_rank_note(writer, "There were more notes than there was room for.");
}
