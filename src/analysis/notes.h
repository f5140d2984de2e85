/* The notes of a summary, and which ranks have each, so that a report says it once. */
#pragma once

#include "analysis/summary.h"

/* Both belong to the node and the rank that were added last. False for want of memory. */
bool wp_notes_add(wp_summary *summary, const wp_note_record *note);
bool wp_notes_add_bypass(wp_summary *summary, const wp_bypass_record *bypass);

typedef struct {
    bool is_bypass;
    wp_rank_ranges ranks; /* empty if all have it; the caller frees the items */
    const char *first_node;
    size_t node_count; /* of those that have it as a whole */
} wp_note_reach;

/* Of one of `summary->notes`, once the ranks are in order. False for want of memory. */
bool wp_notes_find_reach(const wp_summary *summary, const char *note, wp_note_reach *reach);

/* Where node N is task N of a step: makes each note of a node one of that rank. */
bool wp_notes_give_to_tasks(wp_summary *summary);

void wp_notes_release(wp_summary *summary);
