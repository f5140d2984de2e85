#include "analysis/parts/names.h"

#include "analysis/parts/safe_text.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

const char *wp_names_keep(wp_names *names, const char *text)
{
    char *valid = wp_safe_text(text, WP_TEXT_VALID);
    if (!valid)
        return NULL;
    uint64_t key = wp_hash_bytes(WP_HASH_SEED, valid, strlen(valid));
    const char *kept;
    while ((kept = wp_map_get(&names->texts, key)) && strcmp(kept, valid) != 0)
        key++;
    if (!kept && wp_map_put(&names->texts, key, valid))
        return valid;
    free(valid);
    return kept;
}

void wp_names_release(wp_names *names)
{
    wp_map_clear(&names->texts, free);
}
