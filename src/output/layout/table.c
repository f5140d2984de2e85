#include "output/layout/table.h"

#include "analysis/parts/safe_text.h"
#include "output/layout/short_names.h"

#include <stdlib.h>
#include <string.h>

/* With less than this beside the figures, a name that does not fit gets its own line. */
enum { LEAST_BESIDE = 20 };

/* Where each column ends. */
typedef struct {
    int count, names_end, ends[WP_MOST_CELLS];
    int name_room; /* with the lead */
} layout;

/* Names stay as they are given until they are shortened, which keeps different ones apart. */
static const char *keep(wp_table *table, const char *text, bool is_name)
{
    if (!text)
        return NULL;
    char *copy = is_name ? strdup(text) : wp_safe_text(text, WP_TEXT_PRINTABLE);
    if (copy && WP_ARRAY_PUSH(table->copies, copy))
        return copy;
    free(copy);
    table->lacks_memory = true;
    return "";
}

void wp_table_add(wp_table *table, const wp_row *row)
{
    wp_row own = {.name = keep(table, row->name, true),
                  .lead = keep(table, row->lead ? row->lead : "  ", false),
                  .longer_name = keep(table, row->longer_name, true),
                  .longer_columns = row->longer_columns,
                  .exact_name = keep(table, row->exact_name, true)};
    for (int i = 0; i < WP_MOST_CELLS; i++)
        own.cells[i] = keep(table, row->cells[i], false);
    table->lacks_memory |= !WP_ARRAY_PUSH(table->rows, own);
}

static int columns_of(const char *text)
{
    return text ? wp_text_columns(text) : 0;
}

static const char *heading_of(const wp_column *column)
{
    return column->brief && wp_screen_columns() < WP_SCREEN_COLUMNS ? column->brief
                                                                    : column->heading;
}

static const char *usual_name(const wp_row *row, int room)
{
    return row->longer_name && columns_of(row->lead) + row->longer_columns <= room
               ? row->longer_name
               : row->name;
}

/* `room` is for the lead too. */
static const char *name_within(const wp_table *table, const wp_row *row, int room)
{
    const char *name = usual_name(row, room);
    for (size_t i = 0; row->exact_name && i < table->rows.count; i++)
        if (&table->rows.items[i] != row && !strcmp(usual_name(&table->rows.items[i], room), name))
            return row->exact_name;
    return name;
}

/* What is over a heading may reach over the column before, unless that has its own. */
static int content_of(const wp_table *table, int index)
{
    const wp_column *column = &table->columns[index];
    int most = columns_of(heading_of(column));
    if (!index || column[-1].above)
        most = WP_MAX(most, columns_of(column->above));
    for (size_t i = 0; i < table->rows.count; i++)
        most = WP_MAX(most, columns_of(table->rows.items[i].cells[index]));
    return most;
}

/* A name that `may_reach` into the first column has what its own cell leaves free there. */
static int names_need(const wp_table *table, bool may_reach)
{
    int most = 0, first_column = content_of(table, 0);
    for (const wp_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        if (row->cells[0])
            most = WP_MAX(most, columns_of(row->lead) +
                                    columns_of(name_within(table, row, wp_screen_columns())) -
                                    (may_reach ? first_column - columns_of(row->cells[0]) : 0));
    return most;
}

/* Columns get `gap` blanks, or their own widths if that is 0. The names have the rest. */
static layout space_columns(const wp_table *table, int gap, int wanted)
{
    layout plan = {0};
    int sum = 0;
    for (; plan.count < WP_MOST_CELLS && table->columns[plan.count].heading; plan.count++) {
        const wp_column *column = &table->columns[plan.count];
        int content = content_of(table, plan.count), roomy = WP_MAX(column->width, content + 1);
        sum += gap ? WP_MIN(roomy, content + (column->is_left ? 1 : gap)) : roomy;
        plan.ends[plan.count] = sum;
    }
    plan.names_end = WP_MAX(WP_MIN(wanted, wp_screen_columns() - sum), 0);
    for (int i = 0; i < plan.count; i++)
        plan.ends[i] += plan.names_end;
    return plan;
}

static layout lay_out(const wp_table *table)
{
    int title = columns_of(table->title), need = names_need(table, true);
    int wanted = WP_MAX(WP_MAX(names_need(table, false), title), table->name_columns);
    layout plan = space_columns(table, 0, wanted);
    if (plan.names_end < WP_MAX(need, title))
        plan = space_columns(table, 2, wp_screen_columns());
    if (plan.names_end < WP_MIN(need, LEAST_BESIDE))
        plan = space_columns(table, 1, wp_screen_columns());
    bool is_cut_beside = plan.names_end < need && plan.names_end >= LEAST_BESIDE;
    plan.name_room = is_cut_beside ? plan.names_end : wp_screen_columns();
    return plan;
}

/* The cells follow on the next line if the start is in their way. */
static void print_line(FILE *stream, const wp_table *table, const layout *plan, const char *lead,
                       const char *name, const char *const *cells)
{
    fprintf(stream, "%s%s", lead, name);
    int at = columns_of(lead) + columns_of(name);
    for (int i = 0; i < plan->count; i++) {
        if (!cells[i] || !*cells[i])
            continue;
        int start = table->columns[i].is_left ? (i ? plan->ends[i - 1] : plan->names_end) + 1
                                              : plan->ends[i] - columns_of(cells[i]);
        if (at && start <= at) {
            fputc('\n', stream);
            at = 0;
        }
        fprintf(stream, "%*s%s", WP_MAX(start - at, 0), "", cells[i]);
        at = start + columns_of(cells[i]);
    }
    fputc('\n', stream);
}

static void print_headings(FILE *stream, const wp_table *table, const layout *plan)
{
    const char *above[WP_MOST_CELLS] = {0}, *headings[WP_MOST_CELLS] = {0};
    bool has_above = table->above;
    for (int i = 0; i < plan->count; i++) {
        above[i] = table->columns[i].above;
        headings[i] = heading_of(&table->columns[i]);
        has_above |= above[i] != NULL;
    }
    /* A title that has to stand alone comes before both lines. */
    bool is_apart = has_above && !table->above &&
                    columns_of(table->title) + columns_of(headings[0]) >= plan->ends[0];
    fputc('\n', stream);
    if (has_above)
        print_line(stream, table, plan, "",
                   is_apart       ? table->title
                   : table->above ? table->above
                                  : "",
                   above);
    print_line(stream, table, plan, "", is_apart ? "" : table->title, headings);
}

static char **shorten_names(const wp_table *table, const layout *plan)
{
    const wp_row *rows = table->rows.items;
    int room = plan->name_room, lead = 0;
    /* A deep row of a tree has a short name, so only the leads of long names count. */
    for (size_t i = 0; i < table->rows.count; i++)
        if (rows[i].cells[0] &&
            columns_of(rows[i].lead) + columns_of(name_within(table, &rows[i], room)) > room)
            lead = WP_MAX(lead, columns_of(rows[i].lead));
    const char **names = calloc(table->rows.count + 1, sizeof *names);
    for (size_t i = 0; names && i < table->rows.count; i++)
        names[i] = rows[i].cells[0] ? name_within(table, &rows[i], room) : "";
    char **forms = names ? wp_short_names(names, table->rows.count, room - lead) : NULL;
    free(names);
    return forms;
}

static void print_rows(FILE *stream, const wp_table *table)
{
    layout plan = lay_out(table);
    char **names = table->lacks_memory ? NULL : shorten_names(table, &plan);
    if (!names) {
        fputs("\nThere is no memory for the next table.\n", stream);
        return;
    }
    print_headings(stream, table, &plan);
    for (size_t i = 0; i < table->rows.count; i++) {
        const wp_row *row = &table->rows.items[i];
        if (row->cells[0])
            print_line(stream, table, &plan, row->lead, names[i], row->cells);
        else
            wp_print_paragraph(stream, row->lead, row->name);
    }
    wp_short_names_release(names);
}

void wp_table_print(FILE *stream, wp_table *table)
{
    if (table->rows.count || table->lacks_memory)
        print_rows(stream, table);
    for (size_t i = 0; i < table->copies.count; i++)
        free(table->copies.items[i]);
    free(table->copies.items);
    free(table->rows.items);
}
