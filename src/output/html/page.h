/* One self-contained page: a style sheet, the data as JSON, and the scripts that draw it. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum { WP_PAGE_REPORT, WP_PAGE_COMPARISON, WP_PAGE_JOBS } wp_page_kind;

/* How many bytes a list or an object takes in a page. */
size_t wp_page_bytes(const json_t *value);

typedef json_t *wp_page_item(const wp_summary *summary, size_t index, const void *context);

enum { WP_PAGE_ROWS = 1000 }; /* the most in a table */

/* {items, count}: as many of a list's first items as a page has room for, and how many it has. */
json_t *wp_page_list(const wp_summary *summary, size_t count, wp_page_item *item,
                     const void *context);

/* A report's lists share 6 MB with its flame graph, which leaves 4 MB to the timeline. */
enum { WP_LIST_BYTES = 400000, WP_SMALL_LIST_BYTES = 120000 };

/* The same in so many bytes. The first item is there whatever its size. */
json_t *wp_page_list_within(size_t most_bytes, const wp_summary *summary, size_t count,
                            wp_page_item *item, const void *context);

/* Takes over `data`. False if that is NULL, or for want of memory. */
bool wp_page_write(FILE *stream, wp_page_kind kind, json_t *data);
