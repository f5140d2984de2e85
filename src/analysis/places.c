#include "analysis/places.h"

#include "analysis/lists.h"
#include "base/clock.h"
#include "base/hash.h"

#include <inttypes.h>
#include <string.h>

wp_place *wp_places_find(wp_places *places, const char *module, const char *build_id,
                         int64_t address)
{
    uint64_t key =
        wp_hash_word(wp_hash_word(WP_HASH_SEED, wp_name_key(module)), wp_name_key(build_id));
    wp_place *place;
    for (key = wp_hash_word(key, (uint64_t)address); (place = wp_map_get(&places->by_address, key));
         key++)
        if (place->record.module == module && place->record.build_id == build_id &&
            place->record.address == address)
            return place;
    if ((place = WP_ADD_KEYED(places->places, &places->by_address, key, sizeof *place)))
        *place = (wp_place){{module, build_id, address, "", ""}, "", .named = !*module};
    return place;
}

bool wp_places_name(wp_places *places, const wp_place_record *record)
{
    wp_place *place = wp_places_find(places, record->module, record->build_id, record->address);
    if (place)
        *place = (wp_place){*record, place->symbol, .named = true};
    return place;
}

bool wp_places_set_symbol(wp_places *places, const wp_symbol_record *record)
{
    wp_place *place = wp_places_find(places, record->module, record->build_id, record->address);
    if (place)
        place->symbol = record->name;
    return place;
}

static wp_site_summary *find_site(wp_places *places, const char *kind, const wp_place *place)
{
    uint64_t key = wp_hash_word(wp_hash_word(WP_HASH_SEED, wp_name_key(kind)), (uintptr_t)place);
    for (uintptr_t number; (number = (uintptr_t)wp_map_get(&places->site_numbers, key)); key++) {
        wp_site_summary *site = &places->sites.items[number - 1];
        if (site->kind == kind && site->place == place)
            return site;
    }
    wp_site_summary *site = WP_ADD_COPY(places->sites, (wp_site_summary){kind, place});
    return site && wp_map_put(&places->site_numbers, key, (void *)places->sites.count) ? site
                                                                                       : NULL;
}

static void add_waiting(wp_site_summary *site, const wp_site_summary *more)
{
    site->waits += more->waits;
    site->seconds += more->seconds;
    site->joules += more->joules;
}

bool wp_places_add_site(wp_places *places, const wp_site_record *record)
{
    /* A return address may belong to the next line already. The byte before it is in the call. */
    const wp_place *place =
        wp_places_find(places, record->module, record->build_id, WP_MAX(record->address - 1, 0));
    wp_site_summary *site = place ? find_site(places, record->kind, place) : NULL;
    if (site)
        add_waiting(site, &(wp_site_summary){.waits = (double)record->waits,
                                             .seconds = wp_seconds((double)record->time_ns),
                                             .joules = (double)record->energy_uj / 1e6});
    return site;
}

/* Sites on one line compare equal. */
static int compare_lines(const wp_site_summary *a, const wp_site_summary *b)
{
    const wp_place_record *left = &a->place->record, *right = &b->place->record;
    const char *texts[][2] = {{a->kind, b->kind},
                              {left->module, right->module},
                              {left->file, right->file},
                              {left->function, right->function}};
    for (size_t i = 0; i < WP_COUNT_OF(texts); i++)
        if (strcmp(texts[i][0], texts[i][1]) != 0)
            return strcmp(texts[i][0], texts[i][1]);
    return left->line || right->line ? WP_ORDER(left->line, right->line)
                                     : WP_ORDER(left->address, right->address);
}

static int by_line(const void *a, const void *b)
{
    const wp_site_summary *left = a, *right = b;
    int order = compare_lines(left, right);
    return order ? order : WP_ORDER(left->place->record.address, right->place->record.address);
}

static int longest_first(const void *a, const void *b)
{
    const wp_site_summary *left = a, *right = b;
    int order = WP_ORDER(right->seconds, left->seconds);
    return order ? order : by_line(a, b);
}

void wp_places_group_sites(wp_places *places)
{
    wp_map_clear(&places->site_numbers, NULL);
    WP_SORT(places->sites, by_line);
    wp_site_summary *sites = places->sites.items;
    size_t kept = 0;
    for (size_t i = 0; i < places->sites.count; i++) {
        if (kept && compare_lines(&sites[kept - 1], &sites[i]) == 0)
            add_waiting(&sites[kept - 1], &sites[i]);
        else
            sites[kept++] = sites[i];
    }
    places->sites.count = kept;
    WP_SORT(places->sites, longest_first);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

wp_sentence wp_say_place(const wp_place *place)
{
    const wp_place_record *record = &place->record;
    wp_sentence words = {0};
    if (record->line)
        wp_say(&words, "at %.255s:%" PRId64 "%s%.500s", last_part(record->file), record->line,
               *record->function ? " in " : "", record->function);
    else if (*record->function)
        wp_say(&words, "in %.500s (%.255s)", record->function, last_part(record->module));
    else if (*record->module)
        wp_say(&words, "in %.255s+0x%" PRIx64, last_part(record->module), record->address);
    else
        wp_say(&words, "at an unknown place");
    return words;
}

void wp_places_release(wp_places *places)
{
    free(places->places.items);
    free(places->sites.items);
    wp_map_clear(&places->by_address, free);
    wp_map_clear(&places->site_numbers, NULL);
}
