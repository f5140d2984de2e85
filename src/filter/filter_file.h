/* Score-P's filter files: reading them, matching functions against them, and writing them. */
#pragma once

#include "base/array.h"
#include "base/log.h"

#include <stdio.h>

enum { WP_FILTER_FILE_LIMIT = 16 << 20 };

typedef struct {
    const char *pattern;
    size_t literal_length; /* of its start, which holds no wildcard */
    bool excludes, mangled;
} wp_filter_rule;

typedef WP_ARRAY(wp_filter_rule) wp_filter_rules;

/* All zeros excludes nothing. */
typedef struct {
    wp_filter_rules files, regions;
    char *text;
} wp_filter_file;

/* On failure the filter is left empty, and `error` names the file, the line and the cause. */
bool wp_filter_file_read(wp_filter_file *filter, const char *path, wp_error *error);
bool wp_filter_file_parse(wp_filter_file *filter, const char *path, const char *text, size_t size,
                          wp_error *error);
void wp_filter_file_release(wp_filter_file *filter);

/* Such a file is valid, as one that is written for no functions, but seldom what was meant. */
static inline bool wp_filter_file_is_empty(const wp_filter_file *filter)
{
    return !filter->files.count && !filter->regions.count;
}

typedef enum {
    WP_FILTER_UNDECIDED, /* no rule matches, or one that includes everything */
    WP_FILTER_EXCLUDED,
    WP_FILTER_INCLUDED /* by its name */
} wp_filter_verdict;

typedef struct {
    const char *name, *symbol; /* demangled, and mangled */
    const char *fortran_name;  /* without what the compiler has added to it; otherwise empty */
} wp_filter_names;

/* An empty `source` is not known, and no file rule applies to it. */
wp_filter_verdict wp_filter_file_match(const wp_filter_file *filter, const char *source,
                                       const wp_filter_names *names);

typedef struct {
    const char *symbol, *name;
    bool excluded;
} wp_filter_entry;

/*
 * Writes a file that excludes exactly the entries marked so, but for a symbol that another entry
 * has without the mark. Sorts the entries, and returns how many symbols it has excluded.
 */
size_t wp_filter_file_write(FILE *stream, wp_filter_entry *entries, size_t count);
