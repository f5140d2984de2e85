#include "code/symbol_file.h"

#include "code/module.h"
#include "code/symbols/declarations.h"
#include "code/symbols/demangle.h"
#include "code/symbols/open_file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char digits[WP_BUILD_ID_SIZE];
} hexadecimal;

static hexadecimal build_id_of(Dwfl_Module *module)
{
    const unsigned char *bytes;
    GElf_Addr unused;
    int length = dwfl_module_build_id(module, &bytes, &unused);
    hexadecimal id = {""};
    for (size_t i = 0; (int)i < length && 2 * i + 2 < sizeof id.digits; i++)
        snprintf(&id.digits[2 * i], 3, "%02x", bytes[i]);
    return id;
}

/* Debian's packages give the name that the search by build id has in its last part. */
static bool names_build_id(Dwfl_Module *module, const char *link)
{
    hexadecimal id = build_id_of(module);
    size_t length = strlen(id.digits);
    return length > 2 && strncmp(link, id.digits + 2, length - 2) == 0;
}

/* The full search loads an HTTP client, which takes longer than all the rest of a report. */
static int find_if_named(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *path, const char *link, GElf_Word checksum, char **found)
{
    bool named = link && !names_build_id(module, link);
    return (named ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(
        module, data, name, base, path, link, checksum, found);
}

wp_symbol_file *wp_symbol_file_open(const char *path, const char *build_id, bool by_name_too)
{
    static const Dwfl_Callbacks callbacks[] = {
        {.find_elf = dwfl_build_id_find_elf, .find_debuginfo = dwfl_build_id_find_debuginfo},
        {.find_elf = dwfl_build_id_find_elf, .find_debuginfo = find_if_named}};
    wp_symbol_file *file = calloc(1, sizeof *file);
    if (file && (file->session = dwfl_begin(&callbacks[by_name_too]))) {
        file->module = dwfl_report_elf(file->session, path, path, -1, 0, true);
        dwfl_report_end(file->session, NULL, NULL);
    }
    if (file && file->module && strcmp(build_id_of(file->module).digits, build_id) == 0)
        return file;
    wp_symbol_file_close(file);
    return NULL;
}

void wp_symbol_file_close(wp_symbol_file *file)
{
    if (!file)
        return;
    dwfl_end(file->session);
    free(file->functions.items);
    free(file->unit_ranges.items);
    for (size_t i = 0; i < file->units.count; i++) {
        wp_unit_release(file->units.items[i]);
        free(file->units.items[i]);
    }
    free(file->units.items);
    wp_map_clear(&file->scope_names, free);
    free(file->scopes.items);
    free(file->fortran_name);
    free(file->symbol);
    free(file->name);
    free(file);
}

static bool list_functions(wp_symbol_file *file)
{
    for (int i = 1, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !address || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        int binding = GELF_ST_BIND(symbol.st_info);
        /* A program that is not PIE gives a library's function the address of a stub, of size 0. */
        if (!WP_ARRAY_PUSH(file->functions,
                           (wp_code_range){address, address + WP_MAX(symbol.st_size, 1),
                                           (binding != STB_LOCAL) + (binding == STB_GLOBAL),
                                           .symbol = name}))
            return false;
    }
    wp_ranges_sort(&file->functions);
    return file->has_functions = true;
}

/* Goes through the units, because Clang writes no table that leads from an address to its unit. */
static bool list_units(wp_symbol_file *file)
{
    for (Dwarf_Die *die = NULL; (die = dwfl_module_nextcu(file->module, die, &file->bias));) {
        wp_unit *unit = calloc(1, sizeof *unit);
        if (!unit || !WP_ARRAY_PUSH(file->units, unit)) {
            free(unit);
            return false;
        }
        unit->die = die;
        if (!wp_ranges_add(&file->unit_ranges, die, unit))
            return false;
    }
    wp_ranges_sort(&file->unit_ranges);
    return file->has_units = true;
}

bool wp_file_list(wp_symbol_file *file, bool with_units)
{
    return (file->has_functions || list_functions(file)) &&
           (!with_units || file->has_units || list_units(file));
}

wp_unit *wp_file_unit_at(const wp_symbol_file *file, uint64_t address)
{
    const wp_code_range *range = wp_ranges_find(&file->unit_ranges, address - file->bias);
    return range ? range->item : NULL;
}

void wp_file_find_source(const wp_symbol_file *file, uint64_t address, bool is_entry,
                         const Dwarf_Die *holder, wp_symbol *found)
{
    const wp_unit *unit = wp_file_unit_at(file, address);
    Dwarf_Line *row = unit && is_entry ? wp_unit_first_row(unit, address - file->bias) : NULL;
    if (unit && !row)
        row = dwarf_getsrc_die(unit->die, address - file->bias);
    const char *source = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    Dwarf_Die lender;
    if (source && dwarf_lineno(row, &line) == 0 && holder &&
        wp_unit_find_lender(unit, holder, address - file->bias, &lender)) {
        source = wp_calling_file(&lender);
        line = wp_calling_line(&lender);
    }
    if (!source || line <= 0)
        return;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit->die, DW_AT_comp_dir, &attribute));
    found->source = source;
    found->directory = directory ? directory : "";
    found->line = line;
}

/* A symbol comes first, so that all copies of a line get one name. */
char *wp_file_name_function(const wp_symbol_file *file, const wp_unit *unit, Dwarf_Die *function)
{
    const char *symbol = wp_linkage_name_of(function);
    Dwarf_Addr code = symbol ? 0 : wp_unit_own_code(unit, function);
    const wp_code_range *own = code ? wp_ranges_find(&file->functions, code + file->bias) : NULL;
    symbol = own ? own->symbol : symbol;
    return symbol ? wp_demangle_original(symbol) : wp_qualified_name_of(function);
}

static char *name_template(Dwarf_Die *instance)
{
    char *name = wp_qualified_name_of(instance), *end = name;
    int depth = 0;
    for (const char *letter = name; letter && *letter; letter++) {
        depth += *letter == '<';
        if (!depth)
            *end++ = *letter;
        depth -= depth && *letter == '>';
    }
    if (end)
        *end = '\0';
    return name;
}

char *wp_file_name_author(const wp_symbol_file *file, wp_unit *unit, Dwarf_Die body)
{
    bool is_one_of_several = false;
    if (!wp_unit_find_author(unit, &body, &is_one_of_several))
        return NULL;
    return is_one_of_several ? name_template(&body) : wp_file_name_function(file, unit, &body);
}

/* The function in whose source the code stands. False if the debug information does not tell. */
static bool find_holder(const wp_symbol_file *file, uint64_t address, bool is_entry,
                        Dwarf_Die *holder)
{
    wp_unit *unit = wp_file_unit_at(file, address);
    return unit && (is_entry ? wp_unit_function_at
                             : wp_unit_innermost_at)(unit, address - file->bias, holder);
}

/* The name of that function. NULL if the symbol tells as much. */
static char *name_author(const wp_symbol_file *file, uint64_t address, Dwarf_Die function)
{
    wp_unit *unit = wp_file_unit_at(file, address);
    if (wp_is_nameless_body(&function))
        return wp_file_name_author(file, unit, function);
    return dwarf_tag(&function) == DW_TAG_inlined_subroutine
               ? wp_file_name_function(file, unit, &function)
               : NULL;
}

/* An external routine gets an underscore, and an internal one a number. */
static bool may_be_fortran(const char *symbol)
{
    return *symbol && *symbol != '_' && (symbol[strlen(symbol) - 1] == '_' || strchr(symbol, '.'));
}

/* Without debug information, a C function whose name has that form gets one too. */
static char *name_fortran(const wp_symbol_file *file, uint64_t address, const char *symbol)
{
    wp_unit *unit = wp_file_unit_at(file, address);
    Dwarf_Die function;
    if (unit && wp_unit_function_at(unit, address - file->bias, &function)) {
        const char *name = wp_is_fortran(&function) ? dwarf_diename(&function) : NULL;
        return name ? strdup(name) : NULL;
    }
    size_t length = strcspn(symbol, ".");
    return strndup(symbol, length - (length && symbol[length - 1] == '_'));
}

static bool find_names(wp_symbol_file *file, uint64_t address, const char *symbol,
                       const Dwarf_Die *holder, wp_lookup wanted)
{
    free(file->symbol);
    free(file->name);
    free(file->fortran_name);
    file->name = file->fortran_name = NULL;
    if (!(file->symbol = strndup(symbol, strcspn(symbol, "@"))))
        return false;
    if (!(wanted & WP_LOOK_UP_AUTHOR))
        file->name = wp_demangle(file->symbol);
    else if (!holder || !(file->name = name_author(file, address, *holder)))
        file->name = wp_demangle_original(file->symbol);
    if ((wanted & WP_LOOK_UP_FORTRAN) && may_be_fortran(file->symbol) &&
        (file->has_units || list_units(file)))
        file->fortran_name = name_fortran(file, address, file->symbol);
    return file->name;
}

bool wp_symbol_file_look_up(wp_symbol_file *file, uint64_t address, wp_lookup wanted,
                            wp_symbol *found)
{
    *found = WP_NO_SYMBOL;
    if (!wp_file_list(file, wanted & WP_LOOK_UP_CALL))
        return false;
    const wp_code_range *function = wp_ranges_find(&file->functions, address);
    bool is_entry = function && function->begin == address;
    Dwarf_Die die;
    const Dwarf_Die *holder =
        (wanted & WP_LOOK_UP_AUTHOR) && find_holder(file, address, is_entry, &die) ? &die : NULL;
    if (wanted & WP_LOOK_UP_SOURCE)
        wp_file_find_source(file, address, is_entry, is_entry ? NULL : holder, found);
    if (!find_names(file, address, function ? function->symbol : "", holder, wanted))
        return false;
    found->symbol = file->symbol;
    found->name = file->name;
    found->fortran_name = file->fortran_name ? file->fortran_name : "";
    return true;
}
