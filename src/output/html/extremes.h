/* A table of figures for a page. One that is too long keeps the rows at both ends of each column.
 */
#pragma once

#include <jansson.h>
#include <stddef.h>

enum { WP_MOST_TABLE_COLUMNS = 16 };

typedef struct {
    size_t rows, columns;
    const char *const *keys; /* of the columns */
    /* Sets one figure for each column: NAN if it is not known. */
    void (*read_row)(const void *context, size_t row, double *figures);
    const void *context;
} wp_figure_table;

/*
 * {items, count, kept_at_each_end}: an object for each row that is kept, in the table's order, and
 * how many rows there are. NULL is want of memory.
 */
json_t *wp_page_extremes(const wp_figure_table *table);
