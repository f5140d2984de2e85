#include "analysis/profile/cxx_names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)"

static size_t match(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? strlen(start) : 0;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* The signs in an operator's name are no brackets, and its blanks end no type. */
static size_t operator_length(const char *text)
{
    size_t length = match(text, "operator");
    if (!length || is_in_word(text[length]))
        return 0;
    if (text[length] == ' ')
        return length + strcspn(text + length, "(");
    if (match(text + length, "()") || match(text + length, "[]"))
        length += 2;
    else
        length += strspn(text + length, "<>=!+-*/%&|^~,");
    return length + (match(text + length, " <") != 0);
}

static size_t word_length(const char *text)
{
    size_t length = operator_length(text);
    if (length)
        return length;
    while (is_in_word(text[length]))
        length++;
    return length ? length : 1;
}

/* A word, a sign, or a bracket with all that it holds. */
static size_t token_length(const char *text)
{
    size_t length = 0;
    int depth = 0;
    do {
        depth += (strchr("<({[", text[length]) != NULL) - (strchr(">)}]", text[length]) != NULL);
        length += word_length(text + length);
    } while (depth > 0 && text[length]);
    return length;
}

static size_t qualifiers_length(const char *text)
{
    size_t length = 0;
    for (size_t more = 1; more; length += more)
        more = match(text + length, " const") + match(text + length, " volatile") +
               match(text + length, " &") + match(text + length, "&");
    return length;
}

void wp_strip_signature(char *name)
{
    if (!strchr(name, '('))
        return;
    char *end = name;
    for (const char *next = name; *next;) {
        size_t length = token_length(next);
        if (*next == '(' && !match(next, ANONYMOUS)) {
            length += qualifiers_length(next + length);
        } else if (*next == ' ' && next[1]) {
            end = name;
        } else if (!match(next, "[abi:")) {
            memmove(end, next, length);
            end += length;
        }
        next += length;
    }
    /* If nothing is left, nothing was moved either. */
    if (end > name)
        *end = '\0';
}

static void drop_arguments(char *name)
{
    char *end = name;
    for (const char *next = name; *next;) {
        size_t length = token_length(next);
        bool is_dropped = *next == '<' && length > 2;
        memmove(end, is_dropped ? "<>" : next, is_dropped ? 2 : length);
        end += is_dropped ? 2 : length;
        next += length;
    }
    *end = '\0';
}

/* NULL if it has no scope. */
static const char *past_scope(const char *name)
{
    while (*name && !match(name, "::"))
        name += token_length(name);
    return *name ? name + 2 : NULL;
}

void wp_shorten_name(char *name, size_t length)
{
    if (strlen(name) > length)
        drop_arguments(name);
    /* A method such as `compute` says little without its class. */
    const char *rest = name;
    for (const char *inner;
         strlen(rest) > length && (inner = past_scope(rest)) && past_scope(inner);)
        rest = inner;
    memmove(name, rest, strlen(rest) + 1);
}
