/* The function that holds an address, and those that are inlined there. */
#include "code/symbols/declarations.h"
#include "code/symbols/demangle.h"
#include "code/symbols/open_file.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* Keeps a damaged file from using up the memory. */
enum { DEPTH_LIMIT = 200 };

/* Lower is better. The C library has `write`, `__write`, `__libc_write` and more for one code. */
static size_t obscurity(const wp_code_range *alias)
{
    enum { UNDERSCORE = 1 << 16, LOCAL = 1 << 24 };
    return (alias->rank ? 0 : LOCAL) + UNDERSCORE * strspn(alias->symbol, "_") +
           strcspn(alias->symbol, "@");
}

static const char *public_alias(const wp_symbol_file *file, const wp_code_range *last)
{
    const wp_code_range *best = last;
    for (const wp_code_range *alias = last;
         alias > file->functions.items && (--alias)->begin == last->begin;)
        if (obscurity(alias) < obscurity(best))
            best = alias;
    return best->symbol;
}

static char *name_symbol(const char *symbol)
{
    char *unversioned = strndup(symbol, strcspn(symbol, "@"));
    char *name = unversioned ? wp_demangle_original(unversioned) : NULL;
    free(unversioned);
    return name;
}

static const char *name_main_program(const wp_unit *unit)
{
    Dwarf_Die child;
    for (int end = dwarf_child(unit->die, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_hasattr(&child, DW_AT_main_subprogram) && dwarf_tag(&child) == DW_TAG_subprogram)
            return dwarf_diename(&child);
    return NULL;
}

/* Takes over the name. Only an external routine, which has no module, has gained an underscore. */
static char *as_in_fortran_source(char *name, const wp_unit *unit)
{
    size_t length = strlen(name);
    if (strcmp(name, "MAIN__") == 0) {
        const char *program = name_main_program(unit);
        if (!program)
            return name;
        free(name);
        return strdup(program);
    }
    if (length > 1 && name[length - 1] == '_' && !strchr(name, ':'))
        name[length - 1] = '\0';
    return name;
}

/* Any of these may be NULL, but a function comes with its unit. */
typedef struct {
    wp_unit *unit;
    Dwarf_Die *function;
    const wp_code_range *symbol;
} origin;

static char *work_out_name(const wp_symbol_file *file, const origin *of)
{
    char *name = NULL;
    if (of->function && wp_is_nameless_body(of->function))
        name = wp_file_name_author(file, of->unit, *of->function);
    if (!name && of->symbol)
        name = name_symbol(public_alias(file, of->symbol));
    if (!name && of->function)
        name = wp_file_name_function(file, of->unit, of->function);
    if (name && of->function && wp_is_fortran(of->function))
        return as_in_fortran_source(name, of->unit);
    return name ? name : strdup("");
}

/* Working a name out can take a pass over its whole unit. NULL for want of memory. */
static const char *name_of(wp_symbol_file *file, const origin *of)
{
    uint64_t key =
        of->symbol ? (uintptr_t)of->symbol : (uintptr_t)wp_original_of(of->function).addr;
    char *name = wp_map_get(&file->scope_names, key);
    if (name || !(name = work_out_name(file, of)) || wp_map_put(&file->scope_names, key, name))
        return name;
    free(name);
    return NULL;
}

static const char *compilers_name(const origin *of)
{
    if (of->symbol)
        return of->symbol->symbol;
    const char *name = wp_linkage_name_of(of->function);
    name = name ? name : dwarf_diename(of->function);
    return name ? name : "";
}

static bool add_scope(wp_symbol_file *file, const origin *of)
{
    const char *raw = compilers_name(of), *name = name_of(file, of);
    bool is_body = strstr(raw, "._omp_fn.") || strstr(raw, ".omp_");
    bool is_part = strstr(raw, ".part.") || strstr(raw, ".cold");
    return name && WP_ARRAY_PUSH(file->scopes, (wp_scope){name, "", 0, is_body, is_part});
}

static void put_line(wp_symbol_file *file, const char *source, int line)
{
    wp_scope *scope = &file->scopes.items[file->scopes.count - 1];
    if (source && line > 0) {
        scope->source = source;
        scope->line = line;
    }
}

/* Leaves the innermost in `function`. */
static bool add_inlined(wp_symbol_file *file, wp_unit *unit, Dwarf_Die *function, uint64_t address)
{
    while (file->scopes.count < DEPTH_LIMIT &&
           wp_step_into_inlined(function, address - file->bias)) {
        put_line(file, wp_calling_file(function), wp_calling_line(function));
        if (!add_scope(file, &(origin){unit, function}))
            return false;
    }
    return true;
}

bool wp_symbol_file_find_scopes(wp_symbol_file *file, uint64_t address, bool by_symbol_only,
                                wp_scopes *found)
{
    *found = (wp_scopes){0};
    file->scopes.count = 0;
    if (!wp_file_list(file, !by_symbol_only))
        return false;
    Dwarf_Die function;
    wp_unit *unit = wp_file_unit_at(file, address);
    bool is_described = unit && wp_unit_function_at(unit, address - file->bias, &function);
    const wp_code_range *symbol = wp_ranges_find(&file->functions, address);
    bool is_nearest = !symbol && !is_described;
    if (is_nearest && !(symbol = wp_ranges_nearest(&file->functions, address)))
        return true;
    if (!add_scope(file, &(origin){unit, is_described ? &function : NULL, symbol}) ||
        (is_described && !add_inlined(file, unit, &function, address)))
        return false;
    wp_symbol row = WP_NO_SYMBOL;
    wp_file_find_source(file, address, false, is_described ? &function : NULL, &row);
    put_line(file, row.source, row.line);
    *found =
        (wp_scopes){file->scopes.items, file->scopes.count, symbol ? symbol->begin : 0, is_nearest};
    return true;
}
