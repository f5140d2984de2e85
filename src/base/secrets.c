#include "base/secrets.h"

#include "base/secret_names.h"
#include "base/text.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-_."

/* Words before a name that has its value after a blank, as in "-genv NAME VALUE". */
#define SETTERS "-genv --genv -env --env -setenv --setenv setenv set -mca --mca -gmca --gmca"
#define SCHEMES "basic bearer token digest negotiate"

/* One argument, or a line. */
typedef struct {
    char *start, *end;
    char *first, *limit; /* of all the arguments */
    bool is_script;      /* blanks separate words within it */
} word;

static bool is_in(char letter, const char *set)
{
    return letter && strchr(set, letter);
}

static void hide(char *start, const char *end)
{
    memset(start, '*', (size_t)(end - start));
}

/* Whether the text before `at`, less blanks and the end of an argument, ends with such a word. */
static bool follows(const word *text, const char *at, const char *words)
{
    while (at > text->first && (!at[-1] || is_in(at[-1], BLANKS)))
        at--;
    const char *start = at;
    while (start > text->first && is_in(start[-1], NAME_LETTERS))
        start--;
    return wp_is_word_of(start, (size_t)(at - start), words);
}

static bool is_within(const word *text, const char *at, char quote)
{
    bool is_open = false;
    for (const char *letter = text->start; letter < at; letter++)
        is_open ^= *letter == quote;
    return is_open;
}

/* The end of what a quote has opened, or of the text. */
static char *skip_quoted(char *quote)
{
    char *at = quote + 1;
    while (*at && *at != *quote)
        at += 1 + (*quote == '"' && *at == '\\' && at[1]);
    return at + (*at != '\0');
}

static bool begins_next_item(const char *at)
{
    size_t length = is_in(*at, ",;&") ? strspn(at + 1, NAME_LETTERS) : 0;
    return length && at[1 + length] == '=' && at[2 + length] && at[2 + length] != '=';
}

typedef struct {
    bool takes_blanks; /* it goes on to the end of the argument, or of the quotes around it */
    bool is_listed;    /* as in A=1,TOKEN=X,B=2 */
} value_form;

static char *end_of_value(const word *text, char *value, value_form form)
{
    char *at = value;
    while (*at && (form.takes_blanks || !is_in(*at, BLANKS)) &&
           !(form.is_listed && begins_next_item(at))) {
        bool is_quote = is_in(*at, "'\"");
        if (is_quote && at > value && is_within(text, value, *at) &&
            (!at[1] || is_in(at[1], BLANKS ";,)}")))
            break;
        if (is_quote && (at == value || text->is_script || strchr(at + 1, *at)))
            at = skip_quoted(at);
        else
            at += 1 + (*at == '\\' && at[1] && !is_in(at[1], "'\""));
    }
    return at;
}

static void hide_value(const word *text, char *value, value_form form)
{
    hide(value, end_of_value(text, value, form));
}

static bool begins_argument(const word *text, const char *name)
{
    return name == text->start ? !text->is_script : is_in(name[-1], "'\"");
}

static void hide_assigned(const word *text, const char *name, char *value)
{
    bool is_listed = name > text->start && is_in(name[-1], ",;&?=");
    bool is_quoted_script = name > text->start && follows(text, name - 1, "-c -lc -ec");
    bool takes_blanks = is_listed
                            ? !text->is_script && !memchr(text->start, ' ', name - text->start)
                            : begins_argument(text, name) && !is_quoted_script;
    hide_value(text, value, (value_form){takes_blanks, is_listed});
}

/* As in "Authorization: Bearer X", or in JSON. */
static void hide_field(const word *text, const char *name, char *colon)
{
    char *value = colon + 1 + strspn(colon + 1, BLANKS);
    size_t length = strcspn(value, BLANKS);
    if (value[length] && wp_is_word_of(value, length, SCHEMES))
        value += length + strspn(value + length, BLANKS);
    if (is_in(*value, "'\""))
        hide(value, skip_quoted(value));
    else if (is_in(colon[-1], "'\""))
        hide(value, value + strcspn(value, ",}"));
    else if (value == text->end && value + 1 < text->limit)
        hide(value + 1, strchr(value + 1, '\0'));
    else
        hide_value(text, value, (value_form){begins_argument(text, name)});
}

/* The word after a name, which may be the next argument. NULL if there is none. */
static char *next_word(const word *text, char *after)
{
    if (after == text->end)
        return after + 1 < text->limit ? after + 1 : NULL;
    after += is_in(*after, "'\"");
    return is_in(*after, BLANKS) ? after + strspn(after, BLANKS) : NULL;
}

static char *end_of_word(const word *text, char *start)
{
    return start > text->end ? strchr(start, '\0') : end_of_value(text, start, (value_form){0});
}

static void hide_next_word(const word *text, const char *name, char *after)
{
    char *value = next_word(text, after);
    if (value && value > text->end && strcmp(value, "=") == 0)
        value = value + 2 < text->limit ? value + 2 : NULL;
    if (!value || strncmp(value, "--", 2) == 0)
        return;
    char *end = end_of_word(text, value);
    bool is_count = end - value <= 2 && value + strspn(value, DIGITS) == end;
    if (!is_count || !wp_is_word_of(name, (size_t)(after - name), "-pass --pass"))
        hide(value, end);
}

/* As in "--user NAME:PASSWORD". A short option may mean anything to another program than curl. */
static void hide_login(const word *text, const char *name, char *after)
{
    size_t length = (size_t)(after - name);
    if (!wp_is_word_of(name, length, "--user --proxy-user") &&
        !(wp_is_word_of(name, length, "-u") &&
          memmem(text->first, (size_t)(name - text->first), "curl", strlen("curl"))))
        return;
    char *value = *after == '=' ? after + 1 : next_word(text, after);
    char *end = value ? end_of_word(text, value) : NULL;
    char *colon = value ? memchr(value, ':', (size_t)(end - value)) : NULL;
    if (colon)
        hide(colon + 1, end);
}

static void hide_after_name(const word *text, const char *name, char *after)
{
    size_t length = (size_t)(after - name);
    wp_name_kind kind = wp_judge_name(name, length);
    bool is_in_path = name > text->start && name[-1] == '/';
    char *colon = after + strspn(after, "\\'\"");
    char *sign = after + strspn(after, BLANKS);
    if (kind == WP_NAME_PLAIN)
        hide_login(text, name, after);
    else if (*after == '=')
        hide_assigned(text, name, after + 1);
    else if (*sign == '=' && sign[1] != '=')
        hide_value(text, sign + 1 + strspn(sign + 1, BLANKS), (value_form){0});
    else if (*colon == ':' && !is_in_path && strncmp(colon, "://", strlen("://")) != 0)
        hide_field(text, name, colon);
    else if (kind == WP_NAME_SECRET && (*name == '-' || follows(text, name, SETTERS) ||
                                        wp_is_word_of(name, length, "bearer")))
        hide_next_word(text, name, after);
}

/* `user` follows the "://". Without an @, the text may have been cut short. */
static void hide_in_url(const word *text, char *user)
{
    enum { TOKEN_LENGTH = 20 };
    char *limit = text->is_script ? user + strcspn(user, BLANKS) : text->end;
    char *next = memmem(user, (size_t)(limit - user), "://", strlen("://"));
    limit = next ? next : limit;
    char *colon = user + strcspn(user, ":/"), *end = memrchr(user, '@', (size_t)(limit - user));
    if (end && end < colon && end - user >= TOKEN_LENGTH)
        hide(user, end);
    if (colon >= limit || *colon != ':' || *user == '[')
        return;
    char after_port = colon[1 + strspn(colon + 1, DIGITS)];
    if (!end && limit + 1 == text->limit && after_port && !is_in(after_port, BLANKS "/?,;'\""))
        end = limit;
    if (end && colon < end)
        hide(colon + 1, end);
}

/* As in USER:PASSWORD@HOST, but not in an image's NAME:TAG@sha256:DIGEST. */
static void hide_before_host(char *password)
{
    char *end = memrchr(password, '@', strcspn(password, BLANKS "/:"));
    if (end && strncmp(end, "@sha256:", strlen("@sha256:")) != 0)
        hide(password, end);
}

/* From the end, since a name that is hidden as a value may have a value of its own. */
static void hide_in_word(const word *text)
{
    for (char *after = text->end; after > text->start;) {
        char *name = after;
        while (name > text->start && is_in(name[-1], NAME_LETTERS))
            name--;
        if (name < after && strncmp(after, "://", strlen("://")) == 0)
            hide_in_url(text, after + strlen("://"));
        else if (name < after && *after == ':')
            hide_before_host(after + 1);
        if (name < after)
            hide_after_name(text, name, after);
        after = name < after ? name : after - 1;
    }
}

void wp_join_without_secrets(char *words, size_t size)
{
    char *limit = words + size;
    for (size_t left = size; left > 0;) {
        char *end = words + left - 1, *before = memrchr(words, '\0', left - 1);
        word text = {before ? before + 1 : words, end, words, limit};
        text.is_script = follows(&text, text.start, "-c -lc -ec -xc --wrap") ||
                         strncmp(text.start, "--wrap=", strlen("--wrap=")) == 0;
        hide_in_word(&text);
        left = (size_t)(text.start - words);
    }
    for (size_t i = 0; i + 1 < size; i++)
        if (!words[i])
            words[i] = ' ';
}

void wp_hide_secrets(char *line)
{
    char *end = strchr(line, '\0');
    hide_in_word(&(word){line, end, line, end + 1, .is_script = true});
}

wp_error wp_without_secrets(const char *text)
{
    wp_error copy;
    wp_copy_text(copy.text, sizeof copy.text, text);
    wp_join_without_secrets(copy.text, strlen(copy.text) + 1);
    return copy;
}
