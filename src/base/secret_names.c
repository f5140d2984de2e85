#include "base/secret_names.h"

#include <string.h>

/* A part of a name that ends with one of these makes it a secret's, wherever it stands. */
#define TELLING                                                                                    \
    "password passwords passwd passphrase passcode secret secrets credential credentials apikey "  \
    "accesskey secretkey privatekey authkey authtoken authorization authorisation"

/* These do so only as its last part. */
#define TELLING_AT_END "bearer cred creds jwt pw"

/* And these also at the end of that part, as in SSHPASS. */
#define TELLING_ENDINGS "auth cookie key pass pwd token"

/* These make another word of such an ending. */
#define BEGINNINGS "by com over sub sur under don hoc hot joc mon tu tur turn"

/* With such a last part, the value says something about the secret and is not the secret. */
#define ABOUT                                                                                      \
    "file files path dir directory name type mode method length len size count env var stdin "     \
    "prompt policy helper provider timeout"

/* Parts that add nothing to those before them. */
#define FILLERS "value val string str text hex b64 base64"

/* Before "token", these give the word its scientific sense, */
#define OF_TEXT "n per max min num first eos bos pad unk sep cls mask stop start end"

/* and before the other endings, these. */
#define ORDINARY                                                                                   \
    OF_TEXT " sort group foreign partition cache hash index data dataset label input output "      \
            "field column metric batch config low high band second single multi one two forward "  \
            "backward render"

#define SWITCHES "no use with without ask skip enable disable require prompt"

typedef struct {
    const char *text;
    size_t length;
} part;

/* <ctype.h> would follow the program's locale. */
static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

/* The length of the first of the words that the text is, or ends with. 0 if there is none. */
static size_t find_word(part text, const char *words, bool as_ending)
{
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' ')) {
        if (as_ending ? text.length < length : text.length != length)
            continue;
        const char *ending = text.text + text.length - length;
        size_t same = 0;
        while (same < length && ending[same] + is_upper(ending[same]) * ('a' - 'A') == words[same])
            same++;
        if (same == length)
            return length;
    }
    return 0;
}

bool wp_is_word_of(const char *text, size_t length, const char *words)
{
    return find_word((part){text, length}, words, false);
}

/* Takes the last run of letters off a name. It is empty if none is left. */
static part take_last(part *name, bool splits_case)
{
    const char *end = name->text + name->length;
    while (end > name->text && !is_upper(end[-1]) && !is_lower(end[-1]))
        end--;
    const char *start = end;
    while (start > name->text && (is_upper(start[-1]) || is_lower(start[-1]))) {
        start--;
        if (splits_case && start > name->text && is_upper(*start) && is_lower(start[-1]))
            break;
    }
    name->length = (size_t)(start - name->text);
    return (part){start, (size_t)(end - start)};
}

static bool has_telling_end(part rest, part last, bool splits_case)
{
    size_t length = find_word(last, TELLING_ENDINGS, true);
    const char *ordinary = find_word(last, "token", true) ? OF_TEXT : ORDINARY " " BEGINNINGS;
    part before = length && length < last.length ? (part){last.text, last.length - length}
                                                 : take_last(&rest, splits_case);
    return (length || find_word(last, TELLING_AT_END, false)) &&
           !find_word(before, ordinary, false);
}

static bool is_secret(part name, bool splits_case)
{
    part last = take_last(&name, splits_case);
    while (find_word(last, FILLERS, false))
        last = take_last(&name, splits_case);
    if (find_word(last, ABOUT, false))
        return false;
    if (has_telling_end(name, last, splits_case))
        return true;
    for (; last.length; last = take_last(&name, splits_case)) {
        /* Variables go on after the word, as in API_KEY_PROD. */
        bool is_in_variable = name.length && name.text[name.length - 1] == '_' &&
                              is_upper(*last.text) && find_word(last, "key token", false);
        if (find_word(last, TELLING, true) ||
            (is_in_variable && has_telling_end(name, last, splits_case)))
            return true;
    }
    return false;
}

wp_name_kind wp_judge_name(const char *name, size_t length)
{
    part whole = {name, length}, rest = whole, first = {name, 0};
    /* The shell's variable has a path, where a database's connection string has a password. */
    bool has_other_value = name[length] == '=' && name[length + 1] != '/';
    if (is_upper(*name) && find_word(whole, "pwd oldpwd", false) && !has_other_value)
        return WP_NAME_PLAIN;
    /* A capital may begin a part, as in apiKey, or not, as in PassWord. */
    if (!is_secret(whole, true) && !is_secret(whole, false))
        return WP_NAME_PLAIN;
    for (part next; (next = take_last(&rest, true)).length;)
        first = next;
    return find_word(first, SWITCHES, false) ? WP_NAME_SWITCH : WP_NAME_SECRET;
}
