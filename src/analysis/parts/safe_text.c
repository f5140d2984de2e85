#include "analysis/parts/safe_text.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char replacement[] = "\xef\xbf\xbd";

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static bool is_allowed(uint32_t code, wp_text_level level)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    /* Unicode's own line ends, and the marks that reverse the direction of what follows. */
    bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return character && (level == WP_TEXT_VALID || !(control || layout));
}

static void copy_safely(char *target, const char *text, wp_text_level level, iconv_t decoder)
{
    for (size_t left = strlen(text); left > 0;) {
        uint32_t code = 0;
        char *next = (char *)text, *output = (char *)&code;
        size_t room = sizeof code;
        iconv(decoder, &next, &(size_t){left < 4 ? left : 4}, &output, &room);
        size_t length = room ? 1 : (size_t)(next - text);
        if (!room && is_allowed(code, level))
            target = mempcpy(target, text, length);
        else
            target = stpcpy(target, replacement);
        text += length;
        left -= length;
    }
    *target = '\0';
}

char *wp_safe_text(const char *text, wp_text_level level)
{
    if (is_plain(text))
        return strdup(text);
    /* Unlike mbrtowc, this needs no locale to be installed. */
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return NULL;
    char *safe = malloc(strlen(text) * strlen(replacement) + 1);
    if (safe)
        copy_safely(safe, text, level, decoder);
    iconv_close(decoder);
    return safe;
}

size_t wp_whole_characters(const char *text, size_t bytes)
{
    size_t length = strnlen(text, bytes);
    while (length && wp_continues_character(text[length]))
        length--;
    return length;
}
