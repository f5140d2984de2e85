#include "analysis/parts/places.h"

#include "analysis/parts/lists.h"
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

bool wp_places_add_scope(wp_places *places, const wp_scope_record *record, wp_error *error)
{
    wp_place *place = wp_places_find(places, record->module, record->build_id, record->address);
    if (!place)
        return false;
    if ((size_t)record->depth != place->scopes.count || record->depth >= WP_SCOPE_LIMIT)
        return wp_fail(error, "a 'scope' record is out of order");
    place->named = true;
    return WP_ADD_COPY(place->scopes, *record);
}

wp_sentence wp_say_place(const wp_place *place)
{
    const wp_place_record *record = &place->record;
    wp_sentence words = {0}, function = wp_say_within(record->function, 500);
    if (record->line)
        wp_say(&words, "at %.255s:%" PRId64 "%s%s", basename(record->file), record->line,
               *record->function ? " in " : "", function.text);
    else if (*record->function)
        wp_say(&words, "in %s (%.255s)", function.text, basename(record->module));
    else if (*record->module)
        wp_say(&words, "in %.255s+0x%" PRIx64, basename(record->module), record->address);
    else
        wp_say(&words, "at an unknown place");
    return words;
}

void wp_places_release(wp_places *places)
{
    for (size_t i = 0; i < places->places.count; i++)
        free(places->places.items[i]->scopes.items);
    free(places->places.items);
    wp_map_clear(&places->by_address, free);
}
