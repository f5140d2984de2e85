#include "analysis/parts/safe_text.h"

#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ESCAPE_BYTES = sizeof "\\xe4" - 1 };
static const char replacement[] = "\xef\xbf\xbd";

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static bool is_character(uint32_t code)
{
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

static bool is_printable(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    /* Unicode's own line ends, and the marks that reverse the direction of what follows. */
    bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !layout;
}

static void copy_safely(char *target, const char *text, wp_text_level level, iconv_t decoder)
{
    for (size_t left = strlen(text); left > 0;) {
        uint32_t code = 0;
        char *next = (char *)text, *output = (char *)&code;
        size_t room = sizeof code;
        iconv(decoder, &next, &(size_t){left < 4 ? left : 4}, &output, &room);
        bool is_valid = !room && is_character(code);
        size_t length = is_valid ? (size_t)(next - text) : 1;
        if (!is_valid)
            target += snprintf(target, ESCAPE_BYTES + 1, "\\x%02x", (unsigned char)*text);
        else if (level == WP_TEXT_VALID || is_printable(code))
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
    char *safe = malloc(strlen(text) * ESCAPE_BYTES + 1);
    if (safe)
        copy_safely(safe, text, level, decoder);
    iconv_close(decoder);
    return safe;
}

void wp_restore_bytes(char *text)
{
    char *target = text;
    for (; *text; target++) {
        bool is_escape = strncmp(text, "\\x", 2) == 0 && strspn(text + 2, "89abcdef") &&
                         strspn(text + 3, "0123456789abcdef");
        *target = (char)(is_escape ? strtol((char[]){text[2], text[3], '\0'}, NULL, 16) : *text);
        text += is_escape ? ESCAPE_BYTES : 1;
    }
    *target = '\0';
}

size_t wp_whole_characters(const char *text, size_t bytes)
{
    size_t length = strnlen(text, bytes);
    while (length && wp_continues_character(text[length]))
        length--;
    return length;
}
