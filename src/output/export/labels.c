#include "output/export/labels.h"

#include "analysis/parts/safe_text.h"
#include "analysis/parts/words.h"
#include "base/hash.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void release(void *label)
{
    free(((wp_label *)label)->text);
    free(((wp_label *)label)->json);
    free(label);
}

static wp_label *find_or_add(wp_labels *labels, const char *name, int kind)
{
    size_t size = strlen(name) + 1;
    uint64_t key = wp_hash_bytes(WP_HASH_SEED + (uint64_t)kind, name, size);
    wp_label *label;
    for (; (label = wp_map_get(&labels->by_hash, key)); key++)
        if (label->kind == kind && strcmp(label->given, name) == 0)
            return label;
    if (!(label = calloc(1, sizeof *label + size)))
        return NULL;
    *label = (wp_label){(uint32_t)labels->list.count, kind, wp_safe_text(name, WP_TEXT_VALID)};
    memcpy(label->given, name, size);
    json_t *string = json_string(label->text);
    label->json = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(string);
    if (!label->json || !wp_map_put(&labels->by_hash, key, label)) {
        release(label);
        return NULL;
    }
    label->json_length = strlen(label->json);
    return WP_ADD_COPY(labels->list, label) ? label : NULL;
}

const wp_label *wp_label_of(wp_labels *labels, const char *name, int kind)
{
    return find_or_add(labels, name, kind);
}

const wp_label *wp_label_of_place(wp_labels *labels, const wp_place_record *place)
{
    wp_label *label = wp_map_get(&labels->by_place, (uintptr_t)place);
    if (label)
        return label;
    wp_sentence words =
        wp_say_within(place->line > 0 ? basename(place->file) : place->function, 200);
    if (place->line > 0)
        wp_say(&words, ":%" PRId64, place->line);
    /* Files in different folders may have one name. */
    uint64_t folder = wp_hash_bytes(WP_HASH_SEED, place->file, strlen(place->file));
    if (!(label = find_or_add(labels, words.text, (int)(folder & INT32_MAX))))
        return NULL;
    label->place = place;
    return wp_map_put(&labels->by_place, (uintptr_t)place, label) ? label : NULL;
}

void wp_labels_release(wp_labels *labels)
{
    wp_map_clear(&labels->by_hash, release);
    wp_map_clear(&labels->by_place, NULL);
    free(labels->list.items);
    *labels = (wp_labels){0};
}
