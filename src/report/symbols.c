#include "report/symbols.h"

#include "base/files.h"
#include "report/order.h"
#include "results/directory.h"
#include "results/writer.h"

#include <errno.h>
#include <string.h>

#ifdef WP_HAVE_LIBDW
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI names it. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* The places of one module, by address. */
typedef struct {
    wp_summary *summary;
    wp_place **places;
    size_t count;
} module_places;

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes;
    GElf_Addr unused;
    int length = dwfl_module_build_id(module, &bytes, &unused);
    char id[65] = "";
    for (size_t i = 0; (int)i < length && 2 * i + 2 < sizeof id; i++)
        snprintf(&id[2 * i], 3, "%02x", bytes[i]);
    return strcmp(id, wanted) == 0;
}

/* NULL unless the file is the one that ran. Without a build id, only its age can tell. */
static Dwfl_Module *open_module(Dwfl *session, const wp_place_record *place, int64_t started_unix_s)
{
    struct stat status;
    if (stat(place->module, &status) != 0 || !S_ISREG(status.st_mode) ||
        (!*place->build_id && status.st_mtime > started_unix_s))
        return NULL;
    Dwfl_Module *module = dwfl_report_elf(session, place->module, place->module, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    return module && has_build_id(module, place->build_id) ? module : NULL;
}

static bool find_function(wp_names *names, Dwfl_Module *module, wp_place_record *place)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(module, (GElf_Addr)place->address, &offset, &symbol, NULL, NULL, NULL);
    if (!name || offset >= symbol.st_size)
        return true;
    /* Without the prefix, a C function called "f" would come back as "float". */
    char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    name = wp_names_keep(names, demangled ? demangled : name);
    free(demangled);
    if (name)
        place->function = name;
    return name;
}

static size_t first_place_from(const module_places *own, Dwarf_Addr address)
{
    size_t low = 0, high = own->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((Dwarf_Addr)own->places[middle]->record.address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool find_line(wp_names *names, Dwarf_Die *unit, Dwarf_Addr bias, wp_place_record *place)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, (Dwarf_Addr)place->address - bias);
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!file || dwarf_lineno(row, &line) != 0 || line <= 0)
        return true;
    if (!(file = wp_names_keep(names, file)))
        return false;
    place->file = file;
    place->line = line;
    return true;
}

/* Goes through the units, because Clang writes no table that leads from an address to its unit. */
static bool find_lines(const module_places *own, Dwfl_Module *module)
{
    Dwarf_Addr bias, base, low, high;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));)
        for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &low, &high)) > 0;)
            /* The linker leaves the code that it has dropped at address 0. */
            for (size_t i = first_place_from(own, low + bias);
                 low && i < own->count && (Dwarf_Addr)own->places[i]->record.address < high + bias;
                 i++)
                if (!find_line(&own->summary->names, unit, bias, &own->places[i]->record))
                    return false;
    return true;
}

static bool name_module(const module_places *own)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    if (!session)
        return false;
    Dwfl_Module *module =
        open_module(session, &own->places[0]->record, own->summary->run.started_unix_s);
    bool whole = !module || find_lines(own, module);
    for (size_t i = 0; module && whole && i < own->count; i++)
        whole = own->places[i]->named =
            find_function(&own->summary->names, module, &own->places[i]->record);
    dwfl_end(session);
    return whole;
}

static int compare_modules(const wp_place *left, const wp_place *right)
{
    int order = left->named - right->named;
    if (!order)
        order = strcmp(left->record.module, right->record.module);
    return order ? order : strcmp(left->record.build_id, right->record.build_id);
}

static int unnamed_first(const void *a, const void *b)
{
    const wp_place *left = *(wp_place *const *)a, *right = *(wp_place *const *)b;
    int order = compare_modules(left, right);
    return order ? order : WP_ORDER(left->record.address, right->record.address);
}

bool wp_summary_name_places(wp_summary *summary)
{
    /* A report must not wait for the network, or tell a server which programs are in use. */
    unsetenv("DEBUGINFOD_URLS");
    WP_SORT(summary->code.places, unnamed_first);
    wp_place **places = summary->code.places.items;
    size_t count = summary->code.places.count;
    for (size_t first = 0, end = 0; first < count && !places[first]->named; first = end) {
        while (end < count && compare_modules(places[first], places[end]) == 0)
            end++;
        if (!name_module(&(module_places){summary, places + first, end - first}))
            return false;
    }
    wp_places_group_sites(&summary->code);
    return true;
}
#else
bool wp_summary_name_places(wp_summary *summary)
{
    return !summary->code.sites.count ||
           wp_summary_note(summary, "This wattpath was built without libdw, so it cannot turn "
                                    "addresses into functions and lines.");
}
#endif

bool wp_summary_save_places(const wp_summary *summary, const char *directory, wp_error *error)
{
    wp_writer writer;
    wp_writer_begin(&writer, summary->run_id);
    size_t count = 0;
    for (size_t i = 0; i < summary->code.places.count; i++) {
        const wp_place_record *place = &summary->code.places.items[i]->record;
        /* A place without a name may get one later, from a debug package. */
        if (*place->function || place->line) {
            wp_write(&writer, &(wp_record){WP_RECORD_PLACE, .place = *place});
            count++;
        }
    }
    char path[PATH_MAX];
    bool saved = wp_writer_finish(&writer) && wp_directory_places_path(path, directory) &&
                 (!count || wp_replace_file(path, writer.data, writer.size));
    if (!saved)
        wp_fail(error, "cannot write to %s: %s", directory, strerror(errno));
    free(writer.data);
    return saved;
}
