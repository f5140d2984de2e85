/* The lines and functions of one unit of debug information. Addresses are as the unit has them. */
#pragma once

#include "code/symbols/ranges.h"

/* Set the first member. */
typedef struct {
    Dwarf_Die *die;
    wp_code_ranges functions; /* listed when they are first needed */
    wp_code_ranges originals; /* each leads from a function of the source to its own code */
    bool is_listed;
} wp_unit;

void wp_unit_release(wp_unit *unit);

/* The row that a function begins with, before those of any code that is inlined there. Or NULL. */
Dwarf_Line *wp_unit_first_row(const wp_unit *unit, Dwarf_Addr entry);

/* The function whose machine code holds the address. False if there is none, or no memory. */
bool wp_unit_function_at(wp_unit *unit, Dwarf_Addr address, Dwarf_Die *function);

/* The same, but where code was inlined into that one, the innermost such function. */
bool wp_unit_innermost_at(wp_unit *unit, Dwarf_Addr address, Dwarf_Die *function);

/* Replaces a function with the one that is inlined right in it at the address, if any is. */
bool wp_step_into_inlined(Dwarf_Die *function, Dwarf_Addr address);

/*
 * GCC gives some code, such as its calls of the OpenMP runtime, the line of the code before. Finds
 * the function that is inlined in `holder` just before the address, if the line is that one's.
 */
bool wp_unit_find_lender(const wp_unit *unit, const Dwarf_Die *holder, Dwarf_Addr address,
                         Dwarf_Die *lender);

/* Whether it is a body that Clang has taken out of an OpenMP construct, under no useful name. */
bool wp_is_nameless_body(Dwarf_Die *function);

/*
 * Replaces such a body with the function that it was written in. False if that is not known.
 * `is_one_of_several` tells that this is one instance of a template, and maybe not the right one.
 */
bool wp_unit_find_author(wp_unit *unit, Dwarf_Die *body, bool *is_one_of_several);

/* An address in a copy of the function that was not inlined, or 0. */
Dwarf_Addr wp_unit_own_code(const wp_unit *unit, Dwarf_Die *function);
