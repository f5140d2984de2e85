#include "analysis/places.h"

#include "analysis/lists.h"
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

bool wp_places_add_holder(wp_places *places, const wp_holder_record *record)
{
    int64_t longest_ns = places->holders.count ? places->holders.items[0].path_ns : -1;
    if (record->path_ns < longest_ns)
        return true;
    if (record->path_ns > longest_ns)
        places->holders.count = 0;
    /* The same chain can end on several nodes. */
    double held_ns = 0;
    for (size_t i = 0; i < places->holders.count; i++) {
        if (places->holders.items[i].rank == record->rank)
            return true;
        held_ns += (double)places->holders.items[i].time_ns;
    }
    enum { HOLDER_LIMIT = 16 };
    if (held_ns + (double)record->time_ns > (double)record->path_ns ||
        places->holders.count == HOLDER_LIMIT)
        return true;
    wp_holder_record *holder = WP_ARRAY_ADD(places->holders);
    if (!holder)
        return false;
    for (; holder > places->holders.items && holder[-1].time_ns < record->time_ns; holder--)
        holder[0] = holder[-1];
    *holder = *record;
    return true;
}

bool wp_holders_are_partial(const wp_places *places)
{
    enum { ROUNDING_NS = 20000 };
    int64_t unheld_ns = places->holders.count ? places->holders.items[0].path_ns : 0;
    for (size_t i = 0; i < places->holders.count; i++)
        unheld_ns -= places->holders.items[i].time_ns;
    return unheld_ns > ROUNDING_NS;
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
    free(places->holders.items);
    wp_map_clear(&places->by_address, free);
}
