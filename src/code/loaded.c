#include "code/loaded.h"

#include "base/text.h"
#include "code/mappings.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef struct {
    uintptr_t address;
    wp_loaded_file *file;
} search;

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void read_build_id(const ElfW(Phdr) * notes, wp_loaded_file *file)
{
    const unsigned char *start = (const unsigned char *)(file->base + notes->p_vaddr);
    size_t alignment = notes->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(start + at);
        size_t content = round_up(at + sizeof *note + note->n_namesz, alignment);
        at = round_up(content + note->n_descsz, alignment);
        if (at > notes->p_memsz || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 ||
            memcmp(note + 1, "GNU", 4) != 0)
            continue;
        for (size_t i = 0; i < note->n_descsz && 2 * i + 2 < sizeof file->build_id; i++)
            snprintf(&file->build_id[2 * i], 3, "%02x", start[content + i]);
    }
}

static bool take_path(const wp_mapping *mapping, void *context)
{
    const search *wanted = context;
    if (wanted->address < mapping->start || wanted->address >= mapping->end)
        return false;
    wp_copy_text(wanted->file->path, PATH_MAX, mapping->path);
    return true;
}

/* A relative name is from a working directory that the program may have left since. */
static bool find_path(const struct dl_phdr_info *object, wp_loaded_file *file)
{
    const char *name = object->dlpi_name;
    for (size_t i = 0; *name && *name != '/' && i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            return wp_find_mapping(
                take_path, &(search){object->dlpi_addr + object->dlpi_phdr[i].p_vaddr, file});
    return realpath(*name ? name : "/proc/self/exe", file->path);
}

static int examine(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const search *wanted = context;
    const ElfW(Phdr) *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
    bool holds = false;
    for (const ElfW(Phdr) *part = first; part < end; part++)
        holds |= part->p_type == PT_LOAD &&
                 wanted->address - object->dlpi_addr - part->p_vaddr < part->p_memsz;
    if (!holds)
        return 0;

    wp_loaded_file *file = wanted->file;
    file->base = object->dlpi_addr;
    file->build_id[0] = '\0';
    for (const ElfW(Phdr) *part = first; part < end; part++)
        if (part->p_type == PT_NOTE)
            read_build_id(part, file);
    if (!find_path(object, file))
        wp_copy_text(file->path, sizeof file->path, object->dlpi_name);
    return 1;
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE
/* This needs no lock, where dl_iterate_phdr may wait for a thread that waits for the caller. */
static bool describe_holder(const void *address, struct dl_phdr_info *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    if (!*map->l_name)
        *object = (struct dl_phdr_info){map->l_addr, "", (const void *)getauxval(AT_PHDR),
                                        (ElfW(Half))getauxval(AT_PHNUM)};
    /* patchelf may have moved the program headers to where no offset in the file leads. */
    else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff == sizeof *header)
        *object = (struct dl_phdr_info){map->l_addr, map->l_name,
                                        (const void *)((const char *)header + header->e_phoff),
                                        header->e_phnum};
    return object->dlpi_phdr;
}
#else
#define describe_holder(address, object) false
#endif

bool wp_loaded_file_at(const void *address, wp_loaded_file *file)
{
    search wanted = {(uintptr_t)address, file};
    struct dl_phdr_info object = {0};
    return (describe_holder(address, &object) && examine(&object, sizeof object, &wanted)) ||
           dl_iterate_phdr(examine, &wanted);
}
