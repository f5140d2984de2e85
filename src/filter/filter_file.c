#include "filter/filter_file.h"

#include "filter/plain_text.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    FILES_BEGIN,
    FILES_END,
    REGIONS_BEGIN,
    REGIONS_END,
    EXCLUDE,
    INCLUDE,
    MANGLED,
    DEMANGLED,
    PATTERN
} word_kind;

static const char *const keywords[PATTERN] = {"SCOREP_FILE_NAMES_BEGIN",
                                              "SCOREP_FILE_NAMES_END",
                                              "SCOREP_REGION_NAMES_BEGIN",
                                              "SCOREP_REGION_NAMES_END",
                                              "EXCLUDE",
                                              "INCLUDE",
                                              "MANGLED",
                                              "DEMANGLED"};

#define BLANKS " \t\f\v"

typedef struct {
    wp_filter_file *filter;
    wp_filter_rules *block; /* NULL between blocks */
    bool in_rule, excludes, mangled;
    wp_error cause;
} parser;

/* In any letter case, whatever the program's locale. */
static word_kind kind_of(const char *word)
{
    for (word_kind kind = 0; kind < PATTERN; kind++) {
        const char *letter = word, *wanted = keywords[kind];
        while (*wanted && (*letter >= 'a' && *letter <= 'z' ? *letter - 32 : *letter) == *wanted)
            letter++, wanted++;
        if (!*wanted && !*letter)
            return kind;
    }
    return PATTERN;
}

static const char *end_of_block(const parser *self)
{
    return keywords[self->block == &self->filter->files ? FILES_END : REGIONS_END];
}

static bool take_block_word(parser *self, word_kind kind)
{
    wp_filter_rules *block = kind <= FILES_END ? &self->filter->files : &self->filter->regions;
    bool begins = kind == FILES_BEGIN || kind == REGIONS_BEGIN;
    if (self->block && (begins || block != self->block))
        return wp_fail(&self->cause, "%s comes before %s", keywords[kind], end_of_block(self));
    if (!self->block && !begins)
        return wp_fail(&self->cause, "%s has no %s", keywords[kind], keywords[kind - 1]);
    self->block = begins ? block : NULL;
    self->in_rule = false;
    return true;
}

static bool take_pattern(parser *self, const char *pattern)
{
    wp_filter_rule rule = {pattern, strcspn(pattern, "*?[\\"), self->excludes, self->mangled};
    return WP_ARRAY_PUSH(*self->block, rule) || wp_fail(&self->cause, "out of memory");
}

static bool take_word(parser *self, const char *word)
{
    word_kind kind = kind_of(word);
    if (kind <= REGIONS_END)
        return take_block_word(self, kind);
    if (!self->block)
        return wp_fail(&self->cause, "'%.100s' needs %s or %s before it", word,
                       keywords[REGIONS_BEGIN], keywords[FILES_BEGIN]);
    if (kind != PATTERN && self->in_rule && strcmp(word, keywords[kind]) != 0)
        return wp_fail(&self->cause,
                       "'%s' is ambiguous: write %s for the keyword, or \\%s for a name", word,
                       keywords[kind], word);
    if (kind == EXCLUDE || kind == INCLUDE) {
        self->in_rule = true;
        self->excludes = kind == EXCLUDE;
        self->mangled = false;
        return true;
    }
    if (!self->in_rule)
        return wp_fail(&self->cause, "'%.100s' needs EXCLUDE or INCLUDE before it", word);
    if (kind == PATTERN)
        return take_pattern(self, word);
    self->mangled = kind == MANGLED;
    return self->block == &self->filter->regions ||
           wp_fail(&self->cause, "%s applies to regions, not to files", word);
}

static bool ends_with_comma_operator(const char *word, const char *end)
{
    static const char name[] = "operator,";
    size_t length = sizeof name - 1;
    return (size_t)(end - word) >= length && memcmp(end - length, name, length) == 0;
}

static bool take_line(parser *self, char *cursor)
{
    for (bool last = false; !last;) {
        char *word = cursor += strspn(cursor, BLANKS), *end = word;
        for (; *cursor && !strchr(BLANKS "#", *cursor); cursor++) {
            bool escapes = *cursor == '\\';
            if (escapes && !*++cursor)
                return wp_fail(&self->cause, "a line cannot end with a backslash; a rule goes on "
                                             "over several lines without one");
            if (escapes || *cursor != ',' || ends_with_comma_operator(word, cursor + 1))
                end = cursor + 1;
        }
        last = !*cursor || *cursor == '#';
        cursor += !last;
        *end = '\0';
        if (*word && !take_word(self, word))
            return false;
    }
    return true;
}

bool wp_filter_file_parse(wp_filter_file *filter, const char *path, const char *text, size_t size,
                          wp_error *error)
{
    *filter = (wp_filter_file){0};
    wp_error cause;
    char *rest = filter->text = wp_plain_text(text, size, &cause);
    if (!rest)
        return wp_fail(error, "%.500s: %.400s", path, cause.text);
    parser self = {filter};
    for (size_t line = 1; rest; line++) {
        if (take_line(&self, strsep(&rest, "\n")))
            continue;
        wp_filter_file_release(filter);
        return wp_fail(error, "%.500s, line %zu: %.400s", path, line, self.cause.text);
    }
    return true;
}

bool wp_filter_file_read(wp_filter_file *filter, const char *path, wp_error *error)
{
    *filter = (wp_filter_file){0};
    FILE *file = fopen(path, "re");
    char *text = file ? malloc(WP_FILTER_FILE_LIMIT + 1) : NULL;
    size_t size = text ? fread(text, 1, WP_FILTER_FILE_LIMIT + 1, file) : 0;
    bool done;
    if (!text || ferror(file))
        done = wp_fail(error, "cannot read the filter file %.500s: %s", path, strerror(errno));
    else if (size > WP_FILTER_FILE_LIMIT)
        done = wp_fail(error, "%.500s is larger than %d MiB, the limit for a filter file", path,
                       WP_FILTER_FILE_LIMIT >> 20);
    else
        done = wp_filter_file_parse(filter, path, text, size, error);
    free(text);
    if (file)
        fclose(file);
    return done;
}

void wp_filter_file_release(wp_filter_file *filter)
{
    free(filter->files.items);
    free(filter->regions.items);
    free(filter->text);
    *filter = (wp_filter_file){0};
}

static bool fits(const wp_filter_rule *rule, const char *text)
{
    return strncmp(rule->pattern, text, rule->literal_length) == 0 &&
           fnmatch(rule->pattern, text, 0) == 0;
}

/*
 * Score-P's plugin for GCC calls Fortran routines "solve" and "mod::mix". With
 * -finstrument-functions it calls them "solve_" and "__mod_MOD_mix". A file may be for either.
 */
static bool matches(const wp_filter_rule *rule, const wp_filter_names *names)
{
    if (rule->mangled && *names->symbol)
        return fits(rule, names->symbol);
    bool is_in_module = strstr(names->symbol, "_MOD_") && strncmp(names->symbol, "__", 2) == 0;
    const char *fortran_name =
        is_in_module && !*names->fortran_name ? names->name : names->fortran_name;
    return fits(rule, names->name) || (is_in_module && fits(rule, names->symbol)) ||
           (*fortran_name && fnmatch(rule->pattern, fortran_name, FNM_CASEFOLD) == 0);
}

static const wp_filter_rule *last_match(const wp_filter_rules *rules, const wp_filter_names *names)
{
    for (size_t i = rules->count; i-- > 0;)
        if (matches(&rules->items[i], names))
            return &rules->items[i];
    return NULL;
}

wp_filter_verdict wp_filter_file_match(const wp_filter_file *filter, const char *source,
                                       const wp_filter_names *names)
{
    const wp_filter_rule *rule =
        *source ? last_match(&filter->files, &(wp_filter_names){source, "", ""}) : NULL;
    if (!rule || !rule->excludes)
        rule = last_match(&filter->regions, names);
    if (rule && rule->excludes)
        return WP_FILTER_EXCLUDED;
    return rule && strcmp(rule->pattern, "*") != 0 ? WP_FILTER_INCLUDED : WP_FILTER_UNDECIDED;
}

static bool is_control(char letter)
{
    return (unsigned char)letter < ' ' || letter == 0x7f;
}

static void write_pattern(FILE *stream, const char *symbol)
{
    if (kind_of(symbol) != PATTERN)
        fputc('\\', stream);
    for (; *symbol; symbol++) {
        /* Score-P takes any backslash before a blank as its escape, even a doubled one. */
        if (*symbol == '\\')
            fputs("[\\\\]", stream);
        else if (strchr(" #*?[,", *symbol))
            fprintf(stream, "\\%c", *symbol);
        else
            fputc(is_control(*symbol) ? '?' : *symbol, stream);
    }
}

static void write_comment(FILE *stream, const char *text)
{
    fputs("  # ", stream);
    for (; *text; text++)
        fputc(is_control(*text) ? '?' : *text, stream);
}

static int kept_first_within_symbol(const void *a, const void *b)
{
    const wp_filter_entry *left = a, *right = b;
    int order = strcmp(left->symbol, right->symbol);
    return order ? order : left->excluded - right->excluded;
}

size_t wp_filter_file_write(FILE *stream, wp_filter_entry *entries, size_t count)
{
    if (count)
        qsort(entries, count, sizeof *entries, kept_first_within_symbol);
    fprintf(stream, "%s\n  EXCLUDE MANGLED\n", keywords[REGIONS_BEGIN]);
    size_t written = 0;
    for (size_t i = 0; i < count; i++) {
        const wp_filter_entry *entry = &entries[i];
        if (!entry->excluded || !*entry->symbol ||
            (i && strcmp(entry->symbol, entry[-1].symbol) == 0))
            continue;
        fputs("    ", stream);
        write_pattern(stream, entry->symbol);
        if (strcmp(entry->name, entry->symbol) != 0)
            write_comment(stream, entry->name);
        fputc('\n', stream);
        written++;
    }
    fprintf(stream, "%s\n", keywords[REGIONS_END]);
    return written;
}
