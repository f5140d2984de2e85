#include "base/loaded.h"

#include "base/text.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* The path in a line of /proc/self/maps, if the line is about this address. */
static bool take_path(const char *line, uintptr_t address, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    char *rest;
    if (address < strtoull(line, &rest, 16) || address >= strtoull(rest + 1, &rest, 16) ||
        !(rest = strchr(rest, '/')))
        return false;
    char *mark = strstr(rest, deleted);
    if (mark && !mark[sizeof deleted - 1])
        *mark = '\0';
    wp_copy_text(path, PATH_MAX, rest);
    return true;
}

/* It allocates nothing, since a function's hook may get here from within malloc. */
static bool find_mapped_path(uintptr_t address, char path[PATH_MAX])
{
    int descriptor = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char text[PATH_MAX + 256];
    size_t size = 0;
    bool found = false;
    for (ssize_t got; !found && (got = read(descriptor, text + size, sizeof text - size)) > 0;) {
        char *line = text, *end = text + size + got;
        for (char *next; !found && (next = memchr(line, '\n', (size_t)(end - line)));
             line = next + 1) {
            *next = '\0';
            found = take_path(line, address, path);
        }
        size = (size_t)(end - line);
        memmove(text, line, size);
    }
    close(descriptor);
    return found;
}

/* A relative name is from a working directory that the program may have left since. */
static bool find_path(const struct dl_phdr_info *object, char path[PATH_MAX])
{
    const char *name = object->dlpi_name;
    for (size_t i = 0; *name && *name != '/' && i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            return find_mapped_path(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr, path);
    return realpath(*name ? name : "/proc/self/exe", path);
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
    if (!find_path(object, file->path))
        wp_copy_text(file->path, sizeof file->path, object->dlpi_name);
    return 1;
}

bool wp_loaded_file_at(const void *address, wp_loaded_file *file)
{
    return dl_iterate_phdr(examine, &(search){(uintptr_t)address, file});
}
