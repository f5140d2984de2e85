#include "output/html/hotspots.h"

#include "output/html/names.h"
#include "output/html/page.h"
#include "output/json/hotspots.h"
#include "output/json/values.h"
#include "output/layout/short_names.h"

#include <stdlib.h>

/* So many rows go by their own time. The rest go by inclusive time, so that main has one too. */
enum { OWN_ROWS = 200, NAME_COLUMNS = 64 };

typedef struct {
    size_t *order;
    char **labels; /* in that order */
} listing;

static int most_inclusive_first(const void *first, const void *second, void *profile)
{
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    wp_hotspot *const *functions = ((const wp_profile *)profile)->hotspots.items;
    double more = functions[b]->inclusive_seconds - functions[a]->inclusive_seconds;
    return more != 0 ? (more > 0) - (more < 0) : (a > b) - (a < b);
}

static json_t *row(const wp_summary *summary, size_t index, const void *context)
{
    const listing *all = context;
    size_t number = all->order[index];
    const wp_hotspot *function = summary->profile.hotspots.items[number];
    json_t *item = wp_json_hotspot(summary, number);
    json_object_del(item, "name");
    json_object_del(item, "lines");
    /* The "near" of a name must not be lost. */
    return PUT_ALL(
        item, {"number", json_integer((json_int_t)number)},
        {"label", wp_page_text(function->is_nearest ? function->name : all->labels[index])});
}

/* The instances of a template share a line, so only their names can tell their rows apart. */
static char **labels_of(const wp_profile *profile, const size_t *order)
{
    const char *names[WP_PAGE_ROWS] = {0};
    size_t count = WP_MIN(profile->hotspots.count, WP_PAGE_ROWS);
    for (size_t i = 0; i < count; i++)
        names[i] = profile->hotspots.items[order[i]]->name;
    return wp_short_names(names, count, NAME_COLUMNS);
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
    listing all = {order, labels_of(&summary->profile, order)};
    json_t *rows = all.labels ? wp_page_list(summary, count, row, &all) : NULL;
    wp_short_names_release(all.labels);
    free(order);
    return rows;
}
