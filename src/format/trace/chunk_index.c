#include "format/trace/chunk_index.h"

#include <stdlib.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static bool take_first_time(void *earliest_ns, const wp_traced *record, wp_error *error)
{
    (void)error;
    *(int64_t *)earliest_ns = record->begin_ns;
    return false;
}

bool wp_chunk_index_add(wp_chunk_index *index, const wp_trace_header *header,
                        const wp_trace_chunk *chunk, off_t offset)
{
    wp_chunk_entry entry = {offset, INT64_MAX, chunk->rank, wp_trace_chunk_thread(chunk),
                            chunk->size};
    wp_trace_decode(header, chunk, NULL, take_first_time, &entry.earliest_ns, &(wp_error){""});
    return WP_ADD_COPY(*index, entry);
}

static uint32_t turn_of(int32_t thread)
{
    return thread >= 0 ? (uint32_t)thread : INT32_MAX - (uint32_t)thread;
}

static int by_thread(const void *first, const void *second)
{
    const wp_chunk_entry *a = first, *b = second;
    return a->rank != b->rank       ? ORDER(a->rank, b->rank)
           : a->thread != b->thread ? ORDER(turn_of(a->thread), turn_of(b->thread))
                                    : ORDER(a->offset, b->offset);
}

static int by_time(const void *first, const void *second)
{
    const wp_chunk_entry *a = first, *b = second;
    return a->rank != b->rank                 ? ORDER(a->rank, b->rank)
           : a->earliest_ns != b->earliest_ns ? ORDER(a->earliest_ns, b->earliest_ns)
                                              : ORDER(a->offset, b->offset);
}

void wp_chunk_index_sort(wp_chunk_index *index, wp_trace_order order)
{
    if (!index->count)
        return;
    qsort(index->items, index->count, sizeof *index->items, by_thread);
    for (size_t i = index->count; i-- > 0;) {
        wp_chunk_entry *entry = &index->items[i], *next = entry + 1;
        entry->is_last =
            i + 1 == index->count || next->rank != entry->rank || next->thread != entry->thread;
        if (!entry->is_last)
            entry->earliest_ns = WP_MIN(entry->earliest_ns, next->earliest_ns);
    }
    if (order == WP_TRACE_BY_TIME)
        qsort(index->items, index->count, sizeof *index->items, by_time);
}
