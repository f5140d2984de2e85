#include "output/html/extremes.h"

#include "output/json/values.h"

#include <stdlib.h>

enum { WHOLE_ROWS = 1024, KEPT_AT_EACH_END = 25 };

/* The highest figures so far, in falling order. Of equal ones, the first stay. */
typedef struct {
    struct {
        double figure;
        size_t row;
    } items[KEPT_AT_EACH_END + 1];
    size_t count;
} highest_rows;

static void offer(highest_rows *highest, double figure, size_t row)
{
    if (isnan(figure))
        return;
    size_t place = highest->count;
    for (; place > 0 && highest->items[place - 1].figure < figure; place--)
        highest->items[place] = highest->items[place - 1];
    highest->items[place].figure = figure;
    highest->items[place].row = row;
    highest->count = WP_MIN(highest->count + 1, KEPT_AT_EACH_END);
}

static void mark_extremes(const wp_figure_table *table, bool *is_kept)
{
    highest_rows ends[2 * WP_MOST_TABLE_COLUMNS] = {0};
    double figures[WP_MOST_TABLE_COLUMNS];
    for (size_t row = 0; row < table->rows; row++) {
        table->read_row(table->context, row, figures);
        for (size_t column = 0; column < table->columns; column++) {
            offer(&ends[2 * column], figures[column], row);
            offer(&ends[2 * column + 1], -figures[column], row);
        }
    }
    for (const highest_rows *end = ends; end < ends + 2 * table->columns; end++)
        for (size_t i = 0; i < end->count; i++)
            is_kept[end->items[i].row] = true;
}

static json_t *row_item(const wp_figure_table *table, size_t row)
{
    double figures[WP_MOST_TABLE_COLUMNS];
    table->read_row(table->context, row, figures);
    json_t *item = json_object();
    for (size_t column = 0; column < table->columns; column++)
        item = put(item, table->keys[column], real_or_null(figures[column]));
    return item;
}

json_t *wp_page_extremes(const wp_figure_table *table)
{
    bool *is_kept = calloc(table->rows + 1, sizeof *is_kept);
    if (!is_kept)
        return NULL;
    if (table->rows > WHOLE_ROWS)
        mark_extremes(table, is_kept);
    json_t *items = json_array();
    for (size_t row = 0; row < table->rows; row++)
        if (is_kept[row] || table->rows <= WHOLE_ROWS)
            items = append(items, row_item(table, row));
    free(is_kept);
    return OBJECT({"items", items}, {"count", json_integer((json_int_t)table->rows)},
                  {"kept_at_each_end", json_integer(KEPT_AT_EACH_END)});
}
