/* What the debug information says of a function, given any copy of it. NULL is "not known". */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Its first declaration, which all copies lead to. After LTO it lies in another unit. */
Dwarf_Die wp_original_of(Dwarf_Die *function);

/* GCC gives none to a function that other files cannot call. */
const char *wp_linkage_name_of(Dwarf_Die *function);

const char *wp_declared_file(Dwarf_Die *function);
const char *wp_calling_file(Dwarf_Die *inlined);
int wp_calling_line(Dwarf_Die *inlined); /* or 0 */
bool wp_is_fortran(Dwarf_Die *function);

/* With its namespaces, classes or module, and without parameters. The caller frees it. */
char *wp_qualified_name_of(Dwarf_Die *function);
