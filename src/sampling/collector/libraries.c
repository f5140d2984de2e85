#include "sampling/collector/libraries.h"

#include "sampling/collector/known_frames.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static struct {
    wp_segment *segment;
    wp_session *session;
    char own_folder[PATH_MAX]; /* lib/, in which wattpath/ lies */
    Dwfl *modules;
    /* What `modules` holds is right for this span, until the process lists another change. */
    uint32_t changes;
    int64_t from_ns, until_ns;
    wp_map is_own; /* by file */
} libraries;

static wp_sampled_file *file_at(wp_offset offset)
{
    return (void *)((char *)libraries.segment + offset);
}

static bool is_vdso(const wp_sampled_file *file)
{
    return strncmp(file->path, WP_VDSO_PREFIX, strlen(WP_VDSO_PREFIX)) == 0;
}

/* This process has the same one. */
static Elf *open_vdso(void)
{
    ElfW(Ehdr) *image = (void *)getauxval(AT_SYSINFO_EHDR);
    static _Alignas(ElfW(Ehdr)) char copy[64 << 10];
    size_t size = image ? image->e_shoff + (size_t)image->e_shnum * image->e_shentsize : 0;
    return size && size <= sizeof copy ? elf_memory(memcpy(copy, image, size), size) : NULL;
}

/* Given only a name, libdw checks the file's build id. */
static int find_elf(Dwfl_Module *module, void **load, const char *name, Dwarf_Addr start,
                    char **path, Elf **elf)
{
    (void)name, (void)start;
    const wp_sampled_file *file = file_at(((const wp_load *)*load)->file);
    if (is_vdso(file)) {
        *elf = open_vdso();
        return -1;
    }
    unsigned char id[WP_BUILD_ID_SIZE / 2];
    size_t length = strlen(file->build_id) / 2;
    for (size_t i = 0; i < length; i++)
        id[i] = (unsigned char)strtoul(
            (char[]){file->build_id[2 * i], file->build_id[2 * i + 1], 0}, NULL, 16);
    /* One that fills the buffer may be longer. */
    if (length && length < sizeof id)
        dwfl_module_report_build_id(module, id, length, 0);
    *path = strdup(file->path);
    return -1;
}

/* The tables for exceptions are enough, and are never in another file. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                             const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)start;
    (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}

Dwfl *wp_libraries_open(wp_segment *segment, wp_session *session)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf, .find_debuginfo = find_no_debuginfo};
    libraries.segment = segment;
    libraries.session = session;
    if (!realpath("/proc/self/exe", libraries.own_folder))
        return NULL;
    dirname(dirname(libraries.own_folder));
    return libraries.modules = dwfl_begin(&files);
}

static void narrow_span(int64_t change_ns, int64_t time_ns)
{
    if (change_ns <= time_ns)
        libraries.from_ns = WP_MAX(libraries.from_ns, change_ns);
    else
        libraries.until_ns = WP_MIN(libraries.until_ns, change_ns);
}

static void report_load(wp_load *load)
{
    /* libdw keeps a module that comes again with the same name and place. */
    char name[16];
    snprintf(name, sizeof name, "%u", load->file);
    Dwfl_Module *module = dwfl_report_module(libraries.modules, name, load->start, load->end);
    void **data;
    if (module && dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
        *data = load;
}

void wp_libraries_go_to(int64_t time_ns)
{
    uint32_t changes = atomic_load(&libraries.session->load_changes);
    if (changes == libraries.changes && time_ns >= libraries.from_ns &&
        time_ns < libraries.until_ns)
        return;
    libraries.changes = changes;
    libraries.from_ns = 0;
    libraries.until_ns = INT64_MAX;
    wp_known_frames_forget();
    dwfl_report_begin(libraries.modules);
    for (uint32_t i = 0; i < atomic_load(&libraries.session->load_count); i++) {
        wp_load *load = &libraries.session->loads[i];
        int64_t unloaded_ns = atomic_load(&load->unloaded_ns);
        int64_t loaded_ns = atomic_load(&load->loaded_ns);
        narrow_span(loaded_ns, time_ns);
        narrow_span(unloaded_ns, time_ns);
        if (loaded_ns <= time_ns && time_ns < unloaded_ns)
            report_load(load);
    }
    dwfl_report_end(libraries.modules, NULL, NULL);
}

const wp_load *wp_libraries_find(uint64_t address)
{
    Dwfl_Module *module = dwfl_addrmodule(libraries.modules, address);
    void **data;
    if (!module || !dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    const wp_load *load = *data;
    return address >= load->start && address < load->end ? load : NULL;
}

/* Gives whether it is one of wattpath's. */
static bool resolve_path(wp_sampled_file *file)
{
    char path[PATH_MAX];
    if (is_vdso(file) || !realpath(file->path, path))
        snprintf(path, sizeof path, "%s", file->path);
    wp_offset kept = wp_segment_allocate(libraries.segment, strlen(path) + 1);
    if (kept)
        memcpy(wp_segment_at(libraries.segment, kept), path, strlen(path) + 1);
    atomic_store(&file->real_path, kept);
    size_t folder = strlen(libraries.own_folder);
    return strncmp(path, libraries.own_folder, folder) == 0 &&
           (strncmp(path + folder, "/wattpath/", strlen("/wattpath/")) == 0 ||
            strcmp(path + folder, "/libwattpath.so") == 0);
}

bool wp_libraries_is_own(wp_offset offset)
{
    static bool answers[] = {false, true};
    bool *known = wp_map_get(&libraries.is_own, offset);
    if (!known)
        wp_map_put(&libraries.is_own, offset, known = &answers[resolve_path(file_at(offset))]);
    return *known;
}
