#include "output/html/hotspots.h"

#include "output/html/names.h"
#include "output/html/page.h"
#include "output/json/hotspots.h"
#include "output/json/values.h"

#include <stdlib.h>

/* So many rows go by their own time. The rest go by inclusive time, so that main has one too. */
enum { OWN_ROWS = 200 };

static int most_inclusive_first(const void *first, const void *second, void *profile)
{
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    wp_hotspot *const *functions = ((const wp_profile *)profile)->hotspots.items;
    double more = functions[b]->inclusive_seconds - functions[a]->inclusive_seconds;
    return more != 0 ? (more > 0) - (more < 0) : (a > b) - (a < b);
}

static json_t *row(const wp_summary *summary, size_t index, const void *order)
{
    index = ((const size_t *)order)[index];
    json_t *item = wp_json_hotspot(summary, index);
    json_object_del(item, "name");
    json_object_del(item, "lines");
    return put(item, "label", wp_page_label(summary->profile.hotspots.items[index]));
}

json_t *wp_hotspot_rows(const wp_summary *summary)
{
    size_t count = summary->profile.hotspots.count, *order = calloc(count + 1, sizeof *order);
    if (!order)
        return NULL;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    if (count > OWN_ROWS)
        qsort_r(order + OWN_ROWS, count - OWN_ROWS, sizeof *order, most_inclusive_first,
                (void *)&summary->profile);
    json_t *rows = wp_page_list(summary, count, row, order);
    free(order);
    return rows;
}
