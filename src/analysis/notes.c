#include "analysis/notes.h"

#include "analysis/parts/lists.h"

#include <stdarg.h>
#include <stdio.h>

/* Each in the order of the records. */
typedef struct {
    bool is_bypass, is_of_run;
    WP_ARRAY(int64_t) ranks;
    WP_ARRAY(size_t) nodes;
} note_owners;

bool wp_summary_note(wp_summary *summary, const char *format, ...)
{
    char text[2 * WP_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *kept = wp_names_keep(&summary->names, text);
    if (!kept || wp_map_get(&summary->known_notes, wp_name_key(kept)))
        return kept;
    return WP_ADD_COPY(summary->notes, kept) &&
           wp_map_put(&summary->known_notes, wp_name_key(kept), summary);
}

static note_owners *add_text(wp_summary *summary, const char *text)
{
    const char *kept = wp_names_keep(&summary->names, text);
    note_owners *owners = kept ? wp_map_get(&summary->note_owners, wp_name_key(kept)) : NULL;
    if (owners || !kept || !wp_summary_note(summary, "%s", kept))
        return owners;
    return wp_map_add_new(&summary->note_owners, wp_name_key(kept), sizeof *owners);
}

static bool add_owner(const wp_summary *summary, note_owners *owners, int64_t scope)
{
    size_t node = summary->nodes.count - 1;
    if (scope == WP_NOTE_OF_RANK && summary->nodes.count && summary->nodes.items[node].rank_count)
        return WP_ADD_COPY(owners->ranks,
                           summary->ranks.items[summary->ranks.count - 1].record.rank);
    if (scope != WP_NOTE_OF_NODE || !summary->nodes.count)
        return owners->is_of_run = true;
    return (owners->nodes.count && owners->nodes.items[owners->nodes.count - 1] == node) ||
           WP_ADD_COPY(owners->nodes, node);
}

bool wp_notes_add(wp_summary *summary, const wp_note_record *note)
{
    char text[2 * WP_TEXT_LIMIT];
    snprintf(text, sizeof text, "%s", note->text);
    note_owners *owners = add_text(summary, text);
    return owners && add_owner(summary, owners, note->scope);
}

bool wp_notes_add_bypass(wp_summary *summary, const wp_bypass_record *bypass)
{
    char text[2 * WP_TEXT_LIMIT];
    snprintf(text, sizeof text, "MPI was not observed%s, so no efficiency is claimed%s. %s",
             wp_summary_saw_mpi(summary) ? " in full" : "",
             wp_summary_saw_mpi(summary) ? " and the counts may lack calls" : "", bypass->reason);
    note_owners *owners = add_text(summary, text);
    if (!owners)
        return false;
    summary->mpi_bypassed = owners->is_bypass = true;
    return add_owner(summary, owners, WP_NOTE_OF_RANK);
}

static int compare_ranks(const void *a, const void *b)
{
    return WP_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static int compare_nodes(const void *a, const void *b)
{
    return WP_ORDER(*(const size_t *)a, *(const size_t *)b);
}

static bool is_owner(const note_owners *owners, const wp_rank_summary *rank)
{
    return (owners->ranks.count && bsearch(&rank->record.rank, owners->ranks.items,
                                           owners->ranks.count, sizeof(int64_t), compare_ranks)) ||
           (owners->nodes.count && bsearch(&rank->node, owners->nodes.items, owners->nodes.count,
                                           sizeof(size_t), compare_nodes));
}

static bool extend(wp_rank_ranges *ranges, int64_t rank)
{
    if (!ranges->count || ranges->items[ranges->count - 1].last + 1 != rank)
        return WP_ADD_COPY(*ranges, (wp_rank_range){rank, rank});
    ranges->items[ranges->count - 1].last = rank;
    return true;
}

bool wp_notes_find_reach(const wp_summary *summary, const char *note, wp_note_reach *reach)
{
    note_owners *owners = wp_map_get(&summary->note_owners, wp_name_key(note));
    *reach = (wp_note_reach){owners && owners->is_bypass};
    if (!owners || owners->is_of_run)
        return true;
    WP_SORT(owners->ranks, compare_ranks);
    size_t count = 0;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        if (!is_owner(owners, rank))
            continue;
        count++;
        if (!extend(&reach->ranks, rank->record.rank))
            return false;
    }
    if (count == summary->ranks.count)
        reach->ranks.count = 0;
    if ((reach->node_count = owners->nodes.count))
        reach->first_node = summary->nodes.items[owners->nodes.items[0]].name;
    return true;
}

bool wp_notes_give_to_tasks(wp_summary *summary)
{
    size_t cursor = 0;
    for (note_owners *owners; (owners = wp_map_next(&summary->note_owners, &cursor));)
        while (owners->nodes.count) {
            size_t node = owners->nodes.items[--owners->nodes.count];
            if (!WP_ADD_COPY(owners->ranks, summary->nodes.items[node].index))
                return false;
        }
    return true;
}

static void release_owners(void *value)
{
    note_owners *owners = value;
    free(owners->ranks.items);
    free(owners->nodes.items);
    free(owners);
}

void wp_notes_release(wp_summary *summary)
{
    wp_map_clear(&summary->note_owners, release_owners);
}
