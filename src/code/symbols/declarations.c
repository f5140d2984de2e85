#include "code/symbols/declarations.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Dwarf_Die wp_original_of(Dwarf_Die *function)
{
    enum { LINK_LIMIT = 16 };
    Dwarf_Die original = *function, next;
    Dwarf_Attribute link;
    for (int i = 0; i < LINK_LIMIT &&
                    (dwarf_attr(&original, DW_AT_abstract_origin, &link) ||
                     dwarf_attr(&original, DW_AT_specification, &link)) &&
                    dwarf_formref_die(&link, &next);
         i++)
        original = next;
    return original;
}

const char *wp_linkage_name_of(Dwarf_Die *function)
{
    Dwarf_Attribute name;
    return dwarf_attr_integrate(function, DW_AT_linkage_name, &name) ||
                   dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &name)
               ? dwarf_formstring(&name)
               : NULL;
}

/* dwarf_decl_file takes file 0 for none, but in Clang's DWARF 5 it is the unit's own. */
static const char *file_in(Dwarf_Die *function, unsigned attribute)
{
    Dwarf_Attribute file;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    return dwarf_formudata(dwarf_attr_integrate(function, attribute, &file), &index) == 0 &&
                   dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
                   dwarf_getsrcfiles(&unit, &files, NULL) == 0
               ? dwarf_filesrc(files, index, NULL, NULL)
               : NULL;
}

const char *wp_declared_file(Dwarf_Die *function)
{
    return file_in(function, DW_AT_decl_file);
}

const char *wp_calling_file(Dwarf_Die *inlined)
{
    return file_in(inlined, DW_AT_call_file);
}

int wp_calling_line(Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
    return (int)line;
}

bool wp_is_fortran(Dwarf_Die *function)
{
    enum { FORTRAN_2018 = 0x2d };
    Dwarf_Die original = wp_original_of(function), unit;
    int language = dwarf_diecu(&original, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == FORTRAN_2018;
}

/* Goes to the child that is `wanted`, or holds it. The file has entries in their tree's order. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *wanted)
{
    Dwarf_Die child, next;
    if (dwarf_child(scope, &child) != 0)
        return false;
    while (dwarf_siblingof(&child, &next) == 0 && next.addr <= wanted->addr)
        child = next;
    *scope = child;
    return true;
}

/* NULL for a scope that is no part of a name. An internal Fortran routine's has none at all. */
static const char *name_of_scope(Dwarf_Die scope, const Dwarf_Die *function, bool is_fortran)
{
    int tag = dwarf_tag(&scope);
    const char *name = dwarf_diename(&scope);
    if (is_fortran)
        return tag == DW_TAG_module && step_towards(&scope, function) &&
                       scope.addr == function->addr
                   ? name
                   : NULL;
    if (name || tag == DW_TAG_lexical_block)
        return name && *name != '.' ? name : NULL;
    return tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
}

char *wp_qualified_name_of(Dwarf_Die *function)
{
    Dwarf_Die original = wp_original_of(function), scope;
    const char *name = dwarf_diename(function);
    bool is_fortran = wp_is_fortran(function);
    /* As the program is called where it is not inlined. */
    if (is_fortran && dwarf_hasattr_integrate(function, DW_AT_main_subprogram))
        return strdup("MAIN__");
    char *text;
    size_t size;
    FILE *stream =
        name && dwarf_diecu(&original, &scope, NULL, NULL) ? open_memstream(&text, &size) : NULL;
    if (!stream)
        return NULL;
    while (step_towards(&scope, &original) && scope.addr != original.addr) {
        const char *part = name_of_scope(scope, &original, is_fortran);
        if (part)
            fprintf(stream, "%s::", part);
    }
    fputs(name, stream);
    fclose(stream);
    return text;
}
