#include "compat/eecpt/options.h"

#include "base/log.h"
#include "base/text.h"
#include "compat/eecpt/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n\v\f"
#define SEPARATORS BLANKS ",:;"
#define QUOTES "\"'"
#define FIELD(member) offsetof(wp_eecpt_options, member)
#define UNUSED SIZE_MAX

enum { FACTOR_LIMIT = 1000000, WARNING_LIMIT = 10, SHOWN_LIMIT = 100 };

typedef struct {
    const char *name;
    enum { FLAG, PATH, FACTOR, NUMBER } type;
    size_t offset;
    const char *help; /* NULL for a second spelling, and for an option that is only accepted */
} option;

static const option table[] = {
    {"stopped", FLAG, FIELD(stopped), "Measure nothing until the first start marker."},
    {"data_path", PATH, FIELD(data_path),
     "Where the report goes: stdout, stderr, or PATH-<procs>x<threads>.txt."},
    {"log_path", PATH, FIELD(log_path), "Where verbose=1 logs: stdout, stderr, or PATH.<pid>."},
    {"verbose", FLAG, FIELD(verbose), "Add the times behind the factors, call counts and a log."},
    {"enable", FLAG, FIELD(enable), "With 0, measure nothing. Also spelt 'enabled'."},
    {"enabled", FLAG, FIELD(enable)},
    {"metric_factor", FACTOR, FIELD(metric_factor), "Multiply the factors; 100 gives percent."},
    {"print_max_rss", FLAG, FIELD(print_max_rss), "Print the largest peak memory of any rank."},
    {"barrier", FLAG, FIELD(barrier), "Hold each rank at MPI_Pcontrol(1) until all are there."},
    {"dump_on_stop", FLAG, FIELD(dump_on_stop), "Report at the first stop marker, not at the end."},
    {"help", FLAG, FIELD(help), "Print this list, and run the program."},
    {"colorize", FLAG, UNUSED},
    {"stacktrace", FLAG, UNUSED},
    {"abort_on_error", FLAG, UNUSED},
    {"continue_on_error", FLAG, UNUSED},
    {"report_data_leak", FLAG, UNUSED},
    {"exitcode", NUMBER, UNUSED},
};

/* A part of the text. `start` is NULL for a value that was left out. */
typedef struct {
    const char *start;
    size_t length;
} span;

/* Not tolower: the program's locale must not decide what a name means. */
static int folded(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '-' ? '_' : letter;
}

static const option *find_option(span name)
{
    for (; name.length && *name.start == '-'; name.length--)
        name.start++;
    for (const option *known = table; known < table + WP_COUNT_OF(table); known++) {
        size_t same = 0;
        while (same < name.length && folded(name.start[same]) == known->name[same])
            same++;
        if (same == name.length && !known->name[same])
            return known;
    }
    return NULL;
}

static span name_at(const char *text)
{
    return (span){text, strcspn(text, SEPARATORS "=")};
}

static const char *after(span part, const char *skipped)
{
    return part.start + part.length + strspn(part.start + part.length, skipped);
}

static bool starts_option(const char *text)
{
    span name = name_at(text);
    return !strchr(QUOTES, *text) && (*after(name, BLANKS) == '=' || find_option(name));
}

static bool is_yes_or_no(span word)
{
    char text[8];
    wp_copy_text(text, WP_MIN(sizeof text, word.length + 1), word.start);
    return wp_parse_flag(text, &(bool){false});
}

/* What follows a name that has no '='. People write "verbose" for verbose=1, and "verbose: 0". */
static span scan_bare_value(span name, const char **cursor)
{
    span word = name_at(after(name, SEPARATORS));
    bool belongs = is_yes_or_no(word) && *after(word, BLANKS) != '=';
    *cursor = after(belongs ? word : name, "");
    return belongs ? word : (span){NULL, 0};
}

/* Finds the value of the option `name`, and moves the cursor behind it. */
static bool scan_value(span name, const char **cursor, span *value, wp_error *error)
{
    const char *sign = after(name, BLANKS);
    if (*sign != '=') {
        *value = scan_bare_value(name, cursor);
        return true;
    }
    const char *start = sign + 1 + strspn(sign + 1, BLANKS);
    if (start > sign + 1 && starts_option(start))
        start = sign + 1;
    bool quoted = *start && strchr(QUOTES, *start);
    const char *closing = quoted ? strchr(start + 1, *start) : NULL;
    *value = closing ? (span){start + 1, (size_t)(closing - start - 1)}
                     : (span){start, strcspn(start, SEPARATORS)};
    *cursor = closing ? closing + 1 : after(*value, "");
    return closing || !quoted || wp_fail(error, "the quote is not closed");
}

static bool store(const option *known, span value, wp_eecpt_options *options, wp_error *error)
{
    char text[PATH_MAX] = "";
    if (value.length >= sizeof text)
        return wp_fail(error, "a value has at most %zu characters", sizeof text - 1);
    if (value.start)
        memcpy(text, value.start, value.length);
    int64_t number, dropped;
    void *field = known->offset == UNUSED ? (void *)&dropped : (char *)options + known->offset;
    switch (known->type) {
    case FLAG:
        return wp_parse_flag(value.start ? text : "1", field) || wp_fail(error, "expected 0 or 1");
    case PATH:
        if (!*text)
            return wp_fail(error, "expected %s=PATH, stdout or stderr", known->name);
        memcpy(field, text, sizeof text);
        return true;
    case FACTOR:
        if (!wp_parse_integer(text, &number) || number < 1 || number > FACTOR_LIMIT)
            return wp_fail(error, "expected a whole number from 1 to %d", FACTOR_LIMIT);
        *(int64_t *)field = number;
        return true;
    case NUMBER:
        return wp_parse_integer(text, field) || wp_fail(error, "expected a whole number");
    }
    return false;
}

static bool use_option(const char **cursor, wp_eecpt_options *options, wp_error *error)
{
    span name = name_at(*cursor), value;
    bool scanned = scan_value(name, cursor, &value, error);
    const option *known = find_option(name);
    if (!known)
        return wp_fail(error, "there is no such option; help=1 lists them");
    return scanned && store(known, value, options, error);
}

static void describe_fault(span typed, const wp_error *cause, wp_error *message)
{
    char shown[SHOWN_LIMIT + 1];
    wp_copy_text(shown, WP_MIN(sizeof shown, typed.length + 1), typed.start);
    for (char *letter = shown; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\177')
            *letter = ' ';
    wp_fail(message, "'%s%s' in " WP_EECPT_VARIABLE ": %.200s", shown,
            typed.length > SHOWN_LIMIT ? "..." : "", cause->text);
}

/* A file of variables may leave its byte-order mark, and the quotes that a shell would take. */
static char *unwrap(char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    text = wp_trim(text + (strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0));
    size_t length = strlen(text);
    if (length < 2 || !strchr(QUOTES, *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

void wp_eecpt_parse(wp_eecpt_options *options, const char *text, wp_eecpt_complaint *complain,
                    void *context)
{
    *options = (wp_eecpt_options){.enable = true, .metric_factor = 1};
    char *copy = text ? strdup(text) : NULL;
    if (!copy)
        return;
    for (const char *cursor = unwrap(copy); *(cursor += strspn(cursor, SEPARATORS));) {
        const char *start = cursor;
        wp_error cause, message;
        if (use_option(&cursor, options, &cause) || !complain)
            continue;
        describe_fault((span){start, (size_t)(cursor - start)}, &cause, &message);
        complain(context, message.text);
    }
    free(copy);
}

static void print_value(FILE *stream, const option *known, const void *field)
{
    if (known->type == FLAG)
        fputs(*(const bool *)field ? "true" : "false", stream);
    else if (known->type == PATH)
        fputs(*(const char *)field ? field : "stdout", stream);
    else
        fprintf(stream, "%" PRId64, *(const int64_t *)field);
}

static void print_help(FILE *stream, const void *options)
{
    fputs("Available flags for EE-CPT (wattpath " WP_VERSION "), in " WP_EECPT_VARIABLE ":\n",
          stream);
    for (const option *known = table; known < table + WP_COUNT_OF(table); known++) {
        if (!known->help)
            continue;
        fprintf(stream, "\t%s\n\t\t- %s (Current Value: ", known->name, known->help);
        print_value(stream, known, (const char *)options + known->offset);
        fputs(")\n", stream);
    }
    fputs("Accepted, with no effect:", stream);
    for (const option *known = table; known < table + WP_COUNT_OF(table); known++)
        if (known->offset == UNUSED)
            fprintf(stream, " %s", known->name);
    fputc('\n', stream);
}

static void warn(void *count, const char *message)
{
    if (++*(int *)count <= WARNING_LIMIT)
        wp_warn("ignoring %s", message);
}

void wp_eecpt_load(wp_eecpt_options *options, bool speaks)
{
    int faults = 0;
    wp_eecpt_parse(options, getenv(WP_EECPT_VARIABLE), speaks ? warn : NULL, &faults);
    if (faults > WARNING_LIMIT)
        wp_warn("ignoring %d more in " WP_EECPT_VARIABLE, faults - WARNING_LIMIT);
    if (speaks && options->help)
        wp_eecpt_print("stdout", print_help, options);
}
