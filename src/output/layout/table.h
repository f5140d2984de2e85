/*
 * A name and some figures in each row, fitted to the screen. Long names first take the room between
 * the columns, and are then shortened together. On a narrow screen they get a line of their own.
 */
#pragma once

#include "analysis/parts/words.h"
#include "base/array.h"

enum { WP_MOST_CELLS = 6 };

typedef struct {
    const char *heading; /* NULL ends the columns */
    int width;           /* with the blanks in front, while there is room */
    const char *above;   /* a line over the heading, or NULL */
    const char *brief;   /* the heading on a screen that is narrower than usual, or NULL */
    bool is_left;        /* its cells start after one blank */
} wp_column;

/* Only the name is needed. A row without cells is a remark, which may span the table. */
typedef struct {
    const char *name;
    const char *cells[WP_MOST_CELLS];
    const char *lead; /* in front of the name; NULL is an indent */
    /* Each may be NULL. The first is shown if the names have `longer_columns`. */
    const char *longer_name;
    int longer_columns;
    const char *exact_name; /* shown where another row would have the same name */
} wp_row;

typedef struct {
    const char *title, *above; /* over the names */
    int name_columns;          /* that it has even for short names, while there is room */
    wp_column columns[WP_MOST_CELLS];

    /* Private. */
    WP_ARRAY(wp_row) rows;
    WP_ARRAY(char *) copies;
    bool lacks_memory;
} wp_table;

/* Copies the row's texts, which may be any. */
void wp_table_add(wp_table *table, const wp_row *row);

/* After an empty line. Releases the rows, and prints nothing if there are none. */
void wp_table_print(FILE *stream, wp_table *table);
