/* One self-contained page: a style sheet, the data as JSON, and the scripts that draw it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum { WP_PAGE_REPORT, WP_PAGE_COMPARISON } wp_page_kind;

/* Takes over `data`. False if that is NULL, or for want of memory. */
bool wp_page_write(FILE *stream, wp_page_kind kind, json_t *data);
