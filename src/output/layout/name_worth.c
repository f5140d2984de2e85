#include "output/layout/name_worth.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef enum { PARAMETERS, ARGUMENTS, PREFIX, INSIDE_WORD, PLAIN, STRESSED } tier;

enum { TIER_SIZE = 1 << 20, MOST_DEPTH = 64 };

/* Of a word's each end, this much is kept until nothing else is left to drop. */
enum { WORD_END = 5 };

/* Within a tier, the worth falls with `distance`. */
static int worth_of(tier level, int distance)
{
    return ((int)level + 1) * TIER_SIZE - 1 - WP_MIN(distance, TIER_SIZE - 1);
}

static void lower(wp_glyph *glyphs, int first, int end, int worth)
{
    for (int i = first; i < end; i++)
        glyphs[i].worth = WP_MIN(glyphs[i].worth, worth);
}

static bool starts(const wp_glyph *glyph, const char *text)
{
    return strncmp(glyph->text, text, strlen(text)) == 0;
}

static bool is_letter(const wp_glyph *glyph)
{
    return isalnum((unsigned char)*glyph->text) || glyph->bytes > 1;
}

static bool is_in_word(const wp_glyph *glyph)
{
    return is_letter(glyph) || *glyph->text == '_';
}

/* A start says a little more than an end, so the gap lies a little past the middle. */
static int depth_in(int index, int first, int end)
{
    return WP_MIN(2 * (index - first), 2 * (end - 1 - index) + 1);
}

/* Whether the glyph goes on with the word of the one before, as all but the W of "oneWord" do. */
static bool continues_word(const wp_glyph *glyph)
{
    return is_letter(glyph) && is_letter(glyph - 1) &&
           !(isupper((unsigned char)*glyph->text) && islower((unsigned char)*glyph[-1].text));
}

/* Where the kept end of a long word starts: with a part of it, if one starts near there. */
static int start_of_tail(const wp_glyph *glyphs, int end)
{
    for (int length = WORD_END - 1; length < 2 * WORD_END - 1; length++)
        if (is_letter(&glyphs[end - length]) && !continues_word(&glyphs[end - length]))
            return end - length;
    return end - WORD_END;
}

static void weigh_words(wp_glyph *glyphs, int count)
{
    for (int first = 0, end = 0; first < count; first = ++end) {
        while (end < count && is_in_word(&glyphs[end]))
            end++;
        int tail = end - first > 2 * WORD_END ? start_of_tail(glyphs, end) : first;
        for (int i = first + WORD_END; i < tail; i++)
            lower(glyphs, i, i + 1, worth_of(INSIDE_WORD, i - first));
    }
}

/* A bracket after a blank holds a remark, such as a file, and one after "operator" is its name. */
static bool opens_list(const wp_glyph *glyphs, int index)
{
    const int length = (int)strlen("operator");
    if (!index || !strchr("(<", *glyphs[index].text) || strchr(" <", *glyphs[index - 1].text))
        return false;
    return !starts(&glyphs[index], "(anonymous") &&
           (index < length || !starts(&glyphs[index - length], "operator"));
}

/* The innermost go first. */
static void weigh_lists(wp_glyph *glyphs, int count)
{
    int open[MOST_DEPTH], depth = 0;
    for (int i = 0; i < count; i++) {
        char sign = *glyphs[i].text, opener = depth ? *glyphs[open[depth - 1]].text : '\0';
        if (depth < MOST_DEPTH && (opens_list(glyphs, i) || (depth && sign == '('))) {
            open[depth++] = i;
        } else if ((opener == '(' && sign == ')') || (opener == '<' && sign == '>')) {
            depth--;
            lower(glyphs, open[depth] + 1, i,
                  worth_of(opener == '(' ? PARAMETERS : ARGUMENTS, depth));
        }
    }
}

static bool is_in_list(const wp_glyph *glyph)
{
    return glyph->worth <= worth_of(ARGUMENTS, 0);
}

/* A lambda has no name but that of the function around it. */
static bool is_nameless(const wp_glyph *glyph)
{
    return starts(glyph, "{") || starts(glyph, "operator()") || starts(glyph, "$_");
}

/* Where the separator of two parts of a qualified name starts at `glyph`, its length. */
static int separator_at(const wp_glyph *glyph)
{
    static const char *const separators[] = {"::", "/", "_MOD_", "_mp_"};
    for (size_t i = 0; !is_in_list(glyph) && i < WP_COUNT_OF(separators); i++)
        if (starts(glyph, separators[i]))
            return (int)strlen(separators[i]);
    return 0;
}

/* The outermost go first. A method such as `compute` says little without its class, which stays. */
static void weigh_prefixes(wp_glyph *glyphs, int first, int end)
{
    int parts = 0;
    for (int i = end - 1; i >= first; i--) {
        int length = separator_at(&glyphs[i]);
        if (!length || i + length >= end || is_nameless(&glyphs[i + length]))
            continue;
        if (parts++ || *glyphs[i].text != ':')
            lower(glyphs, first, i + (*glyphs[i].text == '/' ? 0 : length),
                  worth_of(PREFIX, parts));
    }
}

static bool ends_field(const wp_glyph *glyph)
{
    return *glyph->text == ' ' && !is_in_list(glyph) && !starts(glyph, " namespace)");
}

void wp_weigh_name(wp_glyph *glyphs, int count)
{
    for (int i = 0; i < count; i++)
        glyphs[i].worth = worth_of(PLAIN, depth_in(i, 0, count));
    weigh_lists(glyphs, count);
    weigh_words(glyphs, count);
    for (int first = 0, end = 0; first < count; first = ++end) {
        while (end < count && !ends_field(&glyphs[end]))
            end++;
        weigh_prefixes(glyphs, first, end);
    }
}

bool wp_stress_word(wp_glyph *glyphs, int count, int index)
{
    enum { REACH = 12 };
    if (glyphs[index].worth == worth_of(STRESSED, 0))
        return false;
    int first = index, end = index + 1;
    while (first > WP_MAX(index - REACH, 0) && continues_word(&glyphs[first]))
        first--;
    /* A sign alone says little, so it brings the word after it. */
    while (end < WP_MIN(index + REACH, count) &&
           (continues_word(&glyphs[end]) || (end == index + 1 && !is_letter(&glyphs[index]))))
        end++;
    for (int i = first; i < end; i++)
        glyphs[i].worth = WP_MAX(glyphs[i].worth, worth_of(STRESSED, abs(i - index)));
    return true;
}
