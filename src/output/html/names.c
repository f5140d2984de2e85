#include "output/html/names.h"

#include "analysis/parts/safe_text.h"
#include "analysis/profile/cxx_names.h"
#include "base/text.h"

#include <string.h>

enum { TEXT_BYTES = 400, LABEL_BYTES = 60 };

json_t *wp_page_text_within(const char *text, size_t bytes)
{
    size_t length = wp_whole_characters(text, bytes);
    return json_pack("s#+", text, (int)length, text[length] ? "…" : "");
}

json_t *wp_page_text(const char *text)
{
    return wp_page_text_within(text, TEXT_BYTES);
}

json_t *wp_page_label(const wp_hotspot *function)
{
    char name[WP_TEXT_LIMIT];
    /* Cutting it to fit could split a character, and its "near" must not be lost. */
    if (strlen(function->name) >= sizeof name || function->is_nearest)
        return wp_page_text(function->name);
    wp_copy_text(name, sizeof name, function->name);
    wp_shorten_name(name, LABEL_BYTES);
    return wp_page_text(name);
}
