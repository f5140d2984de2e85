#include "filter/plain_text.h"

#include <stdlib.h>
#include <string.h>

typedef const unsigned char *bytes;

/* Which of a character's two bytes is the high one, or -1 if this is not UTF-16. */
static int high_byte(bytes data, size_t size)
{
    if (size < 2 || size % 2)
        return -1;
    /* Without a mark, the first character tells: it is one of ASCII. */
    if ((data[0] == 0xff && data[1] == 0xfe) || (data[0] && !data[1]))
        return 1;
    return (data[0] == 0xfe && data[1] == 0xff) || (!data[0] && data[1]) ? 0 : -1;
}

static char *put_utf8(char *end, uint32_t code)
{
    int more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    *end++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
    while (more--)
        *end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return end;
}

/* iconv would load a library into the program. Returns the length. */
static size_t from_utf16(char *text, bytes data, size_t size, int high)
{
    char *end = text;
    for (uint32_t first = 0; size; data += 2, size -= 2) {
        uint32_t unit = (uint32_t)data[high] << 8 | data[!high];
        if ((unit & 0xfc00) == 0xd800)
            first = unit & 0x3ff;
        else
            end = put_utf8(end, (unit & 0xfc00) == 0xdc00 ? 0x10000 + (first << 10 | (unit & 0x3ff))
                                                          : unit);
    }
    return (size_t)(end - text);
}

/* Marks may stand anywhere in files that were joined, and odd spaces in what was pasted. */
static void simplify(char *text)
{
    static const struct {
        const char *found, *meant;
    } forms[] = {{"\r\r\n", "\n"},     {"\r\n", "\n"},       {"\r", "\n"},
                 {"\xef\xbb\xbf", ""}, {"\xe2\x80\x8b", ""}, {"\xc2\xa0", " "}};
    char *end = text;
    while (*text) {
        size_t i = 0;
        while (i < WP_COUNT_OF(forms) && strncmp(text, forms[i].found, strlen(forms[i].found)) != 0)
            i++;
        if (i == WP_COUNT_OF(forms)) {
            *end++ = *text++;
        } else {
            text += strlen(forms[i].found);
            end = mempcpy(end, forms[i].meant, strlen(forms[i].meant));
        }
    }
    *end = '\0';
}

char *wp_plain_text(const char *data, size_t size, wp_error *error)
{
    /* Two bytes of UTF-16 give up to four. */
    char *text = calloc(2 * size + 1, 1);
    if (!text) {
        wp_fail(error, "out of memory");
        return NULL;
    }
    int high = high_byte((bytes)data, size);
    if (high < 0)
        memcpy(text, data, size);
    else
        size = from_utf16(text, (bytes)data, size, high);
    if (strlen(text) == size) {
        simplify(text);
        return text;
    }
    free(text);
    wp_fail(error, "it holds zero bytes; save it as UTF-8 or ASCII text");
    return NULL;
}
