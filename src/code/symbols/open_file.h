/* What the two kinds of lookup in a wp_symbol_file share. Addresses are as the file has them. */
#pragma once

#include "base/map.h"
#include "code/symbol_file.h"
#include "code/symbols/unit.h"

#include <elfutils/libdwfl.h>

struct wp_symbol_file {
    Dwfl *session;
    Dwfl_Module *module;
    wp_code_ranges functions, unit_ranges;
    WP_ARRAY(wp_unit *) units;
    bool has_functions, has_units;
    Dwarf_Addr bias;
    char *symbol, *name, *fortran_name;
    WP_ARRAY(wp_scope) scopes;
    wp_map scope_names; /* by the address of a symbol's range, or of a debug entry */
};

/* Lists the functions, and the units if asked, unless that is done. False for want of memory. */
bool wp_file_list(wp_symbol_file *file, bool with_units);

wp_unit *wp_file_unit_at(const wp_symbol_file *file, uint64_t address);

/*
 * Sets the source, directory and line, if they are known. Given the innermost function at the
 * address as `holder`, the line is one of that function.
 */
void wp_file_find_source(const wp_symbol_file *file, uint64_t address, bool is_entry,
                         const Dwarf_Die *holder, wp_symbol *found);

/* The caller frees these names. NULL is "not known". The second is for a nameless body. */
char *wp_file_name_function(const wp_symbol_file *file, const wp_unit *unit, Dwarf_Die *function);
char *wp_file_name_author(const wp_symbol_file *file, wp_unit *unit, Dwarf_Die body);
