#include "adapters/openmp/audit/elf_symbols.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION_NUMBER_MASK = 0x7fff };

/* NOLINTNEXTLINE: the linker defines it, as the header of the file that this code is in. */
extern const ElfW(Ehdr) __ehdr_start;

/* The bytes at an offset in a section, or NULL if they do not all lie inside it. */
static const void *inside(const wp_elf *elf, const ElfW(Shdr) * section, size_t offset, size_t size)
{
    bool fits = section && offset <= section->sh_size && size <= section->sh_size - offset;
    return fits && (section->sh_offset + offset) % (size < 4 ? size : 4) == 0
               ? elf->bytes + section->sh_offset + offset
               : NULL;
}

static const char *name_at(const wp_elf *elf, size_t offset)
{
    const char *name = inside(elf, elf->names, offset, 1);
    return name && memchr(name, '\0', elf->names->sh_size - offset) ? name : "";
}

static bool lies_in_file(const wp_elf *elf, size_t offset, size_t size)
{
    return offset <= elf->size && size <= elf->size - offset;
}

static bool find_sections(wp_elf *elf)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)elf->bytes;
    if (memcmp(header->e_ident, __ehdr_start.e_ident, EI_VERSION) != 0 ||
        header->e_machine != __ehdr_start.e_machine || header->e_shoff % sizeof(size_t) ||
        !lies_in_file(elf, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return false;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(elf->bytes + header->e_shoff);
    for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++) {
        if (!lies_in_file(elf, section->sh_offset, section->sh_size))
            continue;
        if (section->sh_type == SHT_DYNSYM && section->sh_offset % sizeof(size_t) == 0)
            elf->symbols = section;
        else if (section->sh_type == SHT_GNU_versym)
            elf->versions = section;
        else if (section->sh_type == SHT_GNU_verneed)
            elf->needed = section;
        else if (section->sh_type == SHT_GNU_verdef)
            elf->defined = section;
    }
    if (!elf->symbols || elf->symbols->sh_link >= header->e_shnum)
        return false;
    elf->names = &sections[elf->symbols->sh_link];
    return lies_in_file(elf, elf->names->sh_offset, elf->names->sh_size);
}

bool wp_elf_open(wp_elf *elf, const char *path)
{
    *elf = (wp_elf){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat status;
    void *bytes = fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof(ElfW(Ehdr))
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;
    *elf = (wp_elf){.bytes = bytes, .size = (size_t)status.st_size};
    if (find_sections(elf))
        return true;
    wp_elf_close(elf);
    return false;
}

void wp_elf_close(wp_elf *elf)
{
    if (elf->bytes)
        munmap((void *)elf->bytes, elf->size);
    *elf = (wp_elf){0};
}

static void name_defined_version(const wp_elf *elf, unsigned number, wp_elf_symbol *symbol)
{
    const ElfW(Verdef) * version;
    for (size_t at = 0; (version = inside(elf, elf->defined, at, sizeof *version));
         at += version->vd_next) {
        const ElfW(Verdaux) *name = inside(elf, elf->defined, at + version->vd_aux, sizeof *name);
        if (name && version->vd_ndx == number)
            symbol->version = name_at(elf, name->vda_name);
        if (!version->vd_next)
            return;
    }
}

static void name_needed_version(const wp_elf *elf, unsigned number, wp_elf_symbol *symbol)
{
    const ElfW(Verneed) * library;
    for (size_t at = 0; (library = inside(elf, elf->needed, at, sizeof *library));
         at += library->vn_next) {
        const ElfW(Vernaux) * version;
        for (size_t next = at + library->vn_aux;
             (version = inside(elf, elf->needed, next, sizeof *version));
             next += version->vna_next) {
            if ((version->vna_other & VERSION_NUMBER_MASK) == number) {
                symbol->version = name_at(elf, version->vna_name);
                symbol->library = name_at(elf, library->vn_file);
                return;
            }
            if (!version->vna_next)
                break;
        }
        if (!library->vn_next)
            return;
    }
}

static const ElfW(Sym) * next_entry(const wp_elf *elf, bool defined, size_t *cursor)
{
    const ElfW(Sym) * entry;
    while ((entry = inside(elf, elf->symbols, ++*cursor * sizeof *entry, sizeof *entry)))
        if ((entry->st_shndx != SHN_UNDEF) == defined)
            break;
    return entry;
}

static wp_elf_symbol describe(const wp_elf *elf, const ElfW(Sym) * entry, size_t index)
{
    wp_elf_symbol symbol = {name_at(elf, entry->st_name), "", "", entry->st_shndx != SHN_UNDEF,
                            ELF64_ST_BIND(entry->st_info) == STB_WEAK};
    const ElfW(Versym) *word = inside(elf, elf->versions, index * sizeof *word, sizeof *word);
    unsigned number = word ? *word & VERSION_NUMBER_MASK : 0;
    if (number > VER_NDX_GLOBAL)
        (symbol.defined ? name_defined_version : name_needed_version)(elf, number, &symbol);
    return symbol;
}

bool wp_elf_next_import(const wp_elf *elf, size_t *cursor, wp_elf_symbol *symbol)
{
    const ElfW(Sym) *entry = next_entry(elf, false, cursor);
    if (entry)
        *symbol = describe(elf, entry, *cursor);
    return entry;
}

bool wp_elf_defines(const wp_elf *elf, const char *name, const char *version)
{
    size_t cursor = 0;
    for (const ElfW(Sym) * entry; (entry = next_entry(elf, true, &cursor));)
        if (strcmp(name_at(elf, entry->st_name), name) == 0 &&
            (!*version || strcmp(describe(elf, entry, cursor).version, version) == 0))
            return true;
    return false;
}
