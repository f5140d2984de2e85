#include "output/html/timeline_rows.h"

#include <stdlib.h>

enum { SPAN_LIMIT = 90000 };

wp_timeline_row *wp_timeline_add_row(wp_timeline_rows *rows, wp_row_kind kind, int32_t rank,
                                     int32_t number)
{
    wp_timeline_row *row = malloc(sizeof *row);
    if (row)
        *row = (wp_timeline_row){kind, rank, number, (uint32_t)rows->list.count};
    if (row && WP_ADD_COPY(rows->list, row))
        return row;
    free(row);
    return NULL;
}

static bool join(wp_timeline_span *last, const wp_timeline_span *next, int64_t grain_ns)
{
    if (next->end_ns - last->begin_ns >= grain_ns)
        return false;
    wp_timeline_span both = next->longest_ns > last->longest_ns ? *next : *last;
    both.begin_ns = last->begin_ns;
    both.end_ns = next->end_ns;
    both.busy_ns = last->busy_ns + next->busy_ns;
    both.count = last->count + next->count;
    *last = both;
    return true;
}

static size_t join_all(wp_timeline_spans *spans, int64_t grain_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++)
        if (!kept || !join(&spans->items[kept - 1], &spans->items[i], grain_ns))
            spans->items[kept++] = spans->items[i];
    return spans->count = kept;
}

static void coarsen(wp_timeline_rows *rows)
{
    rows->grain_ns = WP_MAX(rows->grain_ns + rows->grain_ns / 2, 1000);
    rows->span_count = 0;
    for (size_t i = 0; i < rows->list.count; i++)
        rows->span_count += join_all(&rows->list.items[i]->events, rows->grain_ns) +
                            join_all(&rows->list.items[i]->path, rows->grain_ns);
}

void wp_timeline_thin(wp_timeline_rows *rows, size_t most)
{
    while (rows->span_count > most)
        coarsen(rows);
}

bool wp_timeline_add_span(wp_timeline_rows *rows, wp_timeline_spans *spans, wp_timeline_span next)
{
    wp_timeline_span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
    next.begin_ns = WP_MAX(next.begin_ns, last ? last->end_ns : 0);
    next.end_ns = WP_MAX(next.end_ns, next.begin_ns);
    next.busy_ns = next.longest_ns = next.end_ns - next.begin_ns;
    next.count = 1;
    if (last && join(last, &next, rows->grain_ns))
        return true;
    if (!WP_ADD_COPY(*spans, next))
        return false;
    rows->span_count++;
    wp_timeline_thin(rows, SPAN_LIMIT);
    return true;
}

void wp_timeline_release_rows(wp_timeline_rows *rows)
{
    for (size_t i = 0; i < rows->list.count; i++) {
        free(rows->list.items[i]->events.items);
        free(rows->list.items[i]->path.items);
        free(rows->list.items[i]);
    }
    free(rows->list.items);
}
