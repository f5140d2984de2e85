/* The values that the sections of the JSON report are made of. NULL is want of memory. */
#pragma once

#include "analysis/summary.h"
#include "base/clock.h"

#include <jansson.h>
#include <math.h>

/* What was not measured is null, never a number that could pass for a result. */
static inline json_t *real_if(bool known, double value)
{
    return known ? json_real(value) : json_null();
}

static inline json_t *real_or_null(double value)
{
    return real_if(!isnan(value), value);
}

static inline json_t *flag_if(bool known, bool value)
{
    return known ? json_boolean(value) : json_null();
}

static inline json_t *text_or_null(const char *text)
{
    return *text ? json_string(text) : json_null();
}

static inline json_t *seconds_if(bool known, int64_t duration_ns)
{
    return real_if(known, wp_seconds((double)duration_ns));
}

static inline json_t *total_if(bool known, wp_total value)
{
    return known && value < 0x1p63L ? json_integer((json_int_t)value)
                                    : real_if(known, (double)value);
}

/* These two take over both values, and give NULL if either is missing. */
static inline json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static inline json_t *put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

typedef struct {
    const char *key;
    json_t *value;
} wp_json_member;

static inline json_t *put_all(json_t *object, const wp_json_member *members)
{
    for (; members->key; members++)
        object = put(object, members->key, members->value);
    return object;
}

/* Each member is {key, value}. */
#define PUT_ALL(object, ...) put_all(object, (wp_json_member[]){__VA_ARGS__, {0}})
#define OBJECT(...) PUT_ALL(json_object(), __VA_ARGS__)
