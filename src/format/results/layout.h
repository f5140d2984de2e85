/*
 * How a struct lies in a line of a results file. One list of fields gives both the struct and what
 * the writer and the reader need to know of it:
 *
 *     WP_RECORD(io_record, WP_TEXT(path), WP_NUMBER(bytes), WP_ADDED_NUMBER(time_ns, WP_UNKNOWN));
 *     static const wp_record_layout io_layout = {"io", io_record_fields, WP_OF_RANK};
 *
 * A line must have every field that its record was first released with. A later field is an added
 * one: it goes at the end, and has its default where a line lacks it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    enum { WP_FIELD_END, WP_FIELD_NUMBER, WP_FIELD_TEXT } type;
    size_t offset;
    bool is_added;
    int64_t default_number;
    const char *default_text;
} wp_field;

/* A record belongs to the last record of that kind before it. */
typedef enum { WP_OF_NOTHING, WP_OF_RUN, WP_OF_NODE, WP_OF_RANK } wp_record_owner;

typedef struct {
    const char *word; /* which begins the line */
    const wp_field *fields;
    wp_record_owner owner;
} wp_record_layout;

/* A number is an int64_t. One that is negative is stored as 0, or as the default if it has one. */
#define WP_NUMBER(name) (int64_t, name, WP_FIELD_NUMBER, .is_added = false)
#define WP_TEXT(name) (const char *, name, WP_FIELD_TEXT, .is_added = false)
#define WP_ADDED_NUMBER(name, value) (int64_t, name, WP_FIELD_NUMBER, true, (value))
#define WP_ADDED_TEXT(name, text) (const char *, name, WP_FIELD_TEXT, true, 0, (text))

/* The default of a number for which 0 would be a wrong figure. */
enum { WP_UNKNOWN = -1 };

enum { WP_FIELD_LIMIT = 16 };

/* Defines the struct `record`, and the array `record`_fields. */
#define WP_RECORD(record, ...)                                                                     \
    typedef struct {                                                                               \
        WP_EACH_FIELD(WP_FIELD_MEMBER, record, __VA_ARGS__)                                        \
    } record;                                                                                      \
    __attribute__((unused)) static const wp_field record##_fields[] = {                            \
        WP_EACH_FIELD(WP_FIELD_ENTRY, record, __VA_ARGS__){WP_FIELD_END}}

/* Private. The preprocessor has no loop, so a list is padded to 16 and taken four at a time. */
/* clang-format off */
#define WP_FIELD_MEMBER(record, c_type, name, ...) c_type name;
#define WP_FIELD_ENTRY(record, c_type, name, type, ...) {type, offsetof(record, name), __VA_ARGS__},
#define WP_EACH_FIELD(use, record, ...) WP_16_FIELDS(use, record, __VA_ARGS__,,,,,,,,,,,,,,,,)
#define WP_16_FIELDS(use, record, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, beyond, ...) \
    WP_4_FIELDS(use, record, a, b, c, d) WP_4_FIELDS(use, record, e, f, g, h) \
    WP_4_FIELDS(use, record, i, j, k, l) WP_4_FIELDS(use, record, m, n, o, p) beyond
#define WP_4_FIELDS(use, record, a, b, c, d) \
    WP_FIELD(use, record, a) WP_FIELD(use, record, b) \
    WP_FIELD(use, record, c) WP_FIELD(use, record, d)
#define WP_FIELD(use, record, ...) \
    __VA_OPT__(WP_FIELD_CALL(use, record, WP_FIELD_PARTS __VA_ARGS__))
#define WP_FIELD_CALL(use, ...) use(__VA_ARGS__)
#define WP_FIELD_PARTS(...) __VA_ARGS__
/* clang-format on */
