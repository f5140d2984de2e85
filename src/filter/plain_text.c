#include "filter/plain_text.h"

#include <stdlib.h>
#include <string.h>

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
    if (memchr(data, '\0', size)) {
        wp_fail(error, "it holds zero bytes, as UTF-16 does; save it as UTF-8 or ASCII text");
        return NULL;
    }
    char *text = strndup(data, size);
    if (text)
        simplify(text);
    else
        wp_fail(error, "out of memory");
    return text;
}
