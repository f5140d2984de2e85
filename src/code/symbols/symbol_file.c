#include "code/symbol_file.h"

#include "base/array.h"
#include "code/module.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* A function, or a range of a unit. libdw's own search takes time in step with the file's size. */
typedef struct {
    uint64_t begin, end;
    int rank; /* among those that begin at one address, the last wins */
    const char *symbol;
    Dwarf_Die *unit;
} code_range;

typedef WP_ARRAY(code_range) code_ranges;

struct wp_symbol_file {
    Dwfl *session;
    Dwfl_Module *module;
    code_ranges functions, units;
    bool has_functions, has_units;
    Dwarf_Addr bias;
    char *symbol, *name;
};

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
    free(file->units.items);
    free(file->symbol);
    free(file->name);
    free(file);
}

static int in_order(const void *a, const void *b)
{
    const code_range *left = a, *right = b;
    if (left->begin != right->begin)
        return left->begin < right->begin ? -1 : 1;
    if (left->rank != right->rank || !left->symbol)
        return left->rank - right->rank;
    return strcmp(left->symbol, right->symbol);
}

static void sort_ranges(code_ranges *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(code_range), in_order);
}

static const code_range *find_range(const code_ranges *list, uint64_t address)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].begin <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < list->items[low - 1].end ? &list->items[low - 1] : NULL;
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
                           (code_range){address, address + WP_MAX(symbol.st_size, 1),
                                        (binding != STB_LOCAL) + (binding == STB_GLOBAL),
                                        .symbol = name}))
            return false;
    }
    sort_ranges(&file->functions);
    return file->has_functions = true;
}

/* Goes through the units, because Clang writes no table that leads from an address to its unit. */
static bool list_units(wp_symbol_file *file)
{
    Dwarf_Addr base, low, high;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(file->module, unit, &file->bias));)
        for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &low, &high)) > 0;)
            /* The linker leaves the code that it has dropped at address 0. */
            if (low && low < high &&
                !WP_ARRAY_PUSH(file->units,
                               (code_range){low + file->bias, high + file->bias, .unit = unit}))
                return false;
    sort_ranges(&file->units);
    return file->has_units = true;
}

/* NULL if the symbol is its own name. */
static char *demangle(const char *symbol)
{
    /* Without the prefix, a C function called "f" would come back as "float". */
    if (strncmp(symbol, "_Z", 2) == 0)
        return __cxa_demangle(symbol, NULL, NULL, NULL);
    static const char mark[] = "_MOD_";
    const char *end = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, mark) : NULL;
    char *name;
    return end && asprintf(&name, "%.*s::%s", (int)(end - symbol - 2), symbol + 2,
                           end + strlen(mark)) >= 0
               ? name
               : NULL;
}

static bool find_function(wp_symbol_file *file, uint64_t address, wp_symbol *found)
{
    const code_range *function = find_range(&file->functions, address);
    if (!function)
        return true;
    free(file->symbol);
    free(file->name);
    file->symbol = strndup(function->symbol, strcspn(function->symbol, "@"));
    file->name = file->symbol ? demangle(file->symbol) : NULL;
    if (!file->symbol)
        return false;
    found->symbol = file->symbol;
    found->name = file->name ? file->name : file->symbol;
    return true;
}

static void find_source(const wp_symbol_file *file, uint64_t address, wp_symbol *found)
{
    const code_range *range = find_range(&file->units, address);
    Dwarf_Line *row = range ? dwarf_getsrc_die(range->unit, address - file->bias) : NULL;
    const char *source = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!source || dwarf_lineno(row, &line) != 0 || line <= 0)
        return;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(range->unit, DW_AT_comp_dir, &attribute));
    found->source = source;
    found->directory = directory ? directory : "";
    found->line = line;
}

bool wp_symbol_file_look_up(wp_symbol_file *file, uint64_t address, bool with_source,
                            wp_symbol *found)
{
    *found = (wp_symbol){"", "", "", ""};
    if (with_source && !file->has_units && !list_units(file))
        return false;
    if (with_source)
        find_source(file, address, found);
    return (file->has_functions || list_functions(file)) && find_function(file, address, found);
}
