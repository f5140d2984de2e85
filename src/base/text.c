#include "base/text.h"

#include "base/clock.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n\v\f"

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

char *wp_trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *wp_next_item(char **cursor)
{
    return strtok_r(NULL, "," BLANKS, cursor);
}

/* Whether the text is one of the blank-separated words. */
static bool is_one_of(const char *text, const char *words)
{
    text = skip_blanks(text);
    size_t length = strcspn(text, BLANKS);
    if (*skip_blanks(text + length))
        return false;
    while (*words) {
        size_t word_length = strcspn(words, " ");
        if (word_length == length && strncasecmp(text, words, length) == 0)
            return true;
        words = skip_blanks(words + word_length);
    }
    return false;
}

bool wp_parse_flag(const char *text, bool *value)
{
    bool yes = is_one_of(text, "yes y true on 1");
    if (!yes && !is_one_of(text, "no n false off 0"))
        return false;
    *value = yes;
    return true;
}

bool wp_parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (errno || end == text || *skip_blanks(end))
        return false;
    *value = parsed;
    return true;
}

/* Returns what follows the number, or NULL if the text does not start with one. */
static const char *leading_number(const char *text, double *value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return NULL;
    char *end;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && isfinite(*value) ? end : NULL;
}

bool wp_parse_number(const char *text, double *value)
{
    double parsed;
    const char *rest = leading_number(text, &parsed);
    if (!rest || *skip_blanks(rest))
        return false;
    *value = parsed;
    return true;
}

bool wp_parse_duration(const char *text, int64_t bare_unit_ns, int64_t *duration_ns)
{
    static const struct {
        const char *spellings;
        int64_t ns;
    } units[] = {
        {"ns nanosecond nanoseconds", 1},
        {"us \xc2\xb5s \xce\xbcs microsecond microseconds", WP_NS_PER_US},
        {"ms millisecond milliseconds", WP_NS_PER_MS},
        {"s sec secs second seconds", WP_NS_PER_S},
        {"min mins minute minutes", 60 * WP_NS_PER_S},
        {"h hour hours", 3600 * WP_NS_PER_S},
        {"d day days", 86400 * WP_NS_PER_S},
    };
    double amount;
    const char *unit = leading_number(text, &amount);
    if (!unit || amount < 0)
        return false;
    int64_t unit_ns = *skip_blanks(unit) ? 0 : bare_unit_ns;
    for (size_t i = 0; i < WP_COUNT_OF(units); i++)
        if (is_one_of(unit, units[i].spellings))
            unit_ns = units[i].ns;
    if ((!unit_ns && (amount > 0 || *skip_blanks(unit))) || amount * (double)unit_ns > 1e18)
        return false;
    *duration_ns = llround(amount * (double)unit_ns);
    return true;
}

int64_t wp_number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoll(found + strlen(label), NULL, 10) : -1;
}

void wp_copy_text(char *target, size_t size, const char *source)
{
    size_t length = strnlen(source, size - 1);
    memcpy(target, source, length);
    target[length] = '\0';
}

bool wp_list_holds(const char *list, const char *separators, const char *item)
{
    for (size_t length; *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, separators);
        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
    }
    return false;
}
