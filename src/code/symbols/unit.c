#include "code/symbols/unit.h"

#include "code/symbols/declarations.h"

#include <dwarf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Keeps a damaged file from using up the stack. */
enum { NESTING_LIMIT = 200 };

void wp_unit_release(wp_unit *unit)
{
    free(unit->functions.items);
    free(unit->originals.items);
}

static Dwarf_Addr address_of(Dwarf_Line *row)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(row, &address);
    return address;
}

static bool ends_sequence(Dwarf_Line *row)
{
    bool ends;
    return dwarf_lineendsequence(row, &ends) != 0 || ends;
}

static size_t count_rows_before(Dwarf_Lines *rows, size_t count, Dwarf_Addr address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address_of(dwarf_onesrcline(rows, middle)) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Dwarf_Line *wp_unit_first_row(const wp_unit *unit, Dwarf_Addr entry)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit->die, &rows, &count) != 0)
        return NULL;
    size_t low = count_rows_before(rows, count, entry);
    /* The function before may have left rows here, which begin no statement. */
    for (Dwarf_Line *row; low < count && address_of(row = dwarf_onesrcline(rows, low)) == entry;
         low++) {
        bool begins;
        if (!ends_sequence(row) && dwarf_linebeginstatement(row, &begins) == 0 && begins)
            return row;
    }
    return NULL;
}

static bool add_function(wp_unit *unit, Dwarf_Die *function)
{
    size_t first = unit->functions.count;
    if (!wp_ranges_add(&unit->functions, function, function->addr))
        return false;
    if (first == unit->functions.count)
        return true;
    uintptr_t key = (uintptr_t)wp_original_of(function).addr;
    return WP_ARRAY_PUSH(
        unit->originals,
        (wp_code_range){key, key + 1, .item = (void *)unit->functions.items[first].begin});
}

/* Functions also lie in namespaces, modules, local classes and other functions. */
static bool list_within(wp_unit *unit, Dwarf_Die *parent, int depth) // NOLINT(misc-no-recursion)
{
    Dwarf_Die child;
    for (int end = depth > NESTING_LIMIT || dwarf_child(parent, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_subprogram && !add_function(unit, &child)) ||
            (tag != DW_TAG_inlined_subroutine && !list_within(unit, &child, depth + 1)))
            return false;
    }
    return true;
}

static void list_functions(wp_unit *unit)
{
    /* With -gsplit-dwarf, the functions are in another file. */
    Dwarf_Die split = {0};
    uint8_t type = 0;
    dwarf_cu_info(unit->die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    if (!list_within(unit, type == DW_UT_skeleton && split.addr ? &split : unit->die, 0))
        unit->functions.count = unit->originals.count = 0;
    wp_ranges_sort(&unit->functions);
    wp_ranges_sort(&unit->originals);
    unit->is_listed = true;
}

bool wp_unit_function_at(wp_unit *unit, Dwarf_Addr address, Dwarf_Die *function)
{
    if (!unit->is_listed)
        list_functions(unit);
    const wp_code_range *range = wp_ranges_find(&unit->functions, address);
    return range && dwarf_die_addr_die(dwarf_cu_getdwarf(unit->die->cu), range->item, function);
}

/* A block that only declares something has no addresses, but those within it may. */
static bool find_inlined(Dwarf_Die scope, Dwarf_Addr address, // NOLINT(misc-no-recursion)
                         Dwarf_Die *function, int depth)
{
    Dwarf_Die child;
    for (int end = depth > NESTING_LIMIT || dwarf_child(&scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
            *function = child;
            return true;
        }
        if (tag == DW_TAG_lexical_block && find_inlined(child, address, function, depth + 1))
            return true;
    }
    return false;
}

bool wp_step_into_inlined(Dwarf_Die *function, Dwarf_Addr address)
{
    return find_inlined(*function, address, function, 0);
}

bool wp_unit_innermost_at(wp_unit *unit, Dwarf_Addr address, Dwarf_Die *function)
{
    if (!wp_unit_function_at(unit, address, function))
        return false;
    for (int depth = 0; depth < NESTING_LIMIT && wp_step_into_inlined(function, address);)
        depth++;
    return true;
}

bool wp_is_nameless_body(Dwarf_Die *function)
{
    const char *name = wp_linkage_name_of(function);
    name = name ? name : dwarf_diename(function);
    return name && *name == '.';
}

static int line_in_file(Dwarf_Line *row, const char *file)
{
    const char *source = ends_sequence(row) ? NULL : dwarf_linesrc(row, NULL, NULL);
    int line;
    return source && strcmp(source, file) == 0 && dwarf_lineno(row, &line) == 0 ? line : 0;
}

bool wp_unit_find_lender(const wp_unit *unit, const Dwarf_Die *holder, Dwarf_Addr address,
                         Dwarf_Die *lender)
{
    /* Each try takes time, and GCC repeats a line's row only a few times. */
    enum { MOST_ROWS = 4 };
    Dwarf_Lines *rows;
    size_t count;
    Dwarf_Line *own = dwarf_getsrc_die(unit->die, address);
    const char *file = own ? dwarf_linesrc(own, NULL, NULL) : NULL;
    if (!file || dwarf_getsrclines(unit->die, &rows, &count) != 0)
        return false;
    for (int i = 0; i < MOST_ROWS && (count = count_rows_before(rows, count, address + 1)); i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, count - 1);
        if (line_in_file(row, file) != line_in_file(own, file))
            return false;
        *lender = *holder;
        if (wp_step_into_inlined(lender, address_of(row)))
            return true;
        address = address_of(row) - 1;
    }
    return false;
}

static int declared_line(Dwarf_Die *function)
{
    int line;
    return dwarf_decl_line(function, &line) == 0 ? line : 0;
}

typedef struct {
    Dwarf_Die function;
    int line;
    bool is_one_of_several;
} starter;

static void consider(starter *best, Dwarf_Die *function, int line, int construct)
{
    if (wp_is_nameless_body(function)) {
        if (line > best->line && declared_line(function) < construct)
            *best = (starter){*function, line};
    } else if (line > best->line || wp_is_nameless_body(&best->function)) {
        *best = (starter){*function, line};
    } else if (wp_original_of(function).addr != wp_original_of(&best->function).addr) {
        best->is_one_of_several = true;
    }
}

/* Whatever starts a construct has the last line with code up to the construct's own. */
static starter find_starter(wp_unit *unit, Dwarf_Die *body, int reach)
{
    Dwarf_Lines *rows;
    size_t count;
    starter best = {0};
    int construct = declared_line(body);
    const char *file = wp_declared_file(body);
    if (!file || dwarf_getsrclines(unit->die, &rows, &count) != 0)
        return best;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        int line = line_in_file(row, file);
        Dwarf_Die function;
        if (line > 0 && line >= best.line && line <= construct && construct - line <= reach &&
            address_of(dwarf_onesrcline(rows, i + 1)) != address_of(row) &&
            wp_unit_innermost_at(unit, address_of(row), &function))
            consider(&best, &function, line, construct);
    }
    return best;
}

/* A construct may lie within another. */
bool wp_unit_find_author(wp_unit *unit, Dwarf_Die *body, bool *is_one_of_several)
{
    /* Each row that is tried takes time, and one near the construct will nearly always do. */
    enum { NEAR_LINES = 2 };
    while (wp_is_nameless_body(body)) {
        starter found = find_starter(unit, body, NEAR_LINES);
        if (!found.line && !(found = find_starter(unit, body, INT_MAX)).line)
            return false;
        *body = found.function;
        *is_one_of_several = found.is_one_of_several;
    }
    return true;
}

Dwarf_Addr wp_unit_own_code(const wp_unit *unit, Dwarf_Die *function)
{
    const wp_code_range *own =
        wp_ranges_find(&unit->originals, (uintptr_t)wp_original_of(function).addr);
    return own ? (uintptr_t)own->item : 0;
}
