#include "filter/imports.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const char *symbol;
    void *gate; /* NULL to only look */
} request;

static const ElfW(Phdr) * part_of(const struct dl_phdr_info *object, ElfW(Word) type)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    const ElfW(Phdr) *part = part_of(object, PT_DYNAMIC);
    for (const ElfW(Dyn) *entry = part ? (const void *)(object->dlpi_addr + part->p_vaddr) : NULL;
         entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the base to these addresses, except where it cannot write to them. */
static const void *dynamic_table(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address && address < object->dlpi_addr ? object->dlpi_addr + address
                                                                 : address);
}

static bool write_slot(const struct dl_phdr_info *object, uintptr_t slot, void *value)
{
    const ElfW(Phdr) *sealed = part_of(object, PT_GNU_RELRO);
    uintptr_t page_mask = -(uintptr_t)getpagesize(), page = slot & page_mask;
    uintptr_t begin = sealed ? object->dlpi_addr + sealed->p_vaddr : 0;
    bool is_sealed =
        sealed && page >= (begin & page_mask) && page < ((begin + sealed->p_memsz) & page_mask);
    if (is_sealed && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    atomic_store((_Atomic(void *) *)slot, value);
    if (is_sealed)
        mprotect((void *)page, 1, PROT_READ);
    return true;
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *context)
{
    static const struct {
        int table, size;
    } tags[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    (void)size;
    const request *wanted = context;
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    /* Such a library has relocations in its code. */
    if (!symbols || !names || (dynamic_value(object, DT_FLAGS) & DF_TEXTREL))
        return 0;
    for (size_t k = 0; k < WP_COUNT_OF(tags); k++) {
        const ElfW(Rela) *entries = dynamic_table(object, tags[k].table);
        size_t count = entries ? dynamic_value(object, tags[k].size) / sizeof *entries : 0;
        /* The relative ones come first, and have no symbol. */
        size_t first = tags[k].table == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0;
        for (size_t i = first; i < count; i++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
            if ((!wanted->gate && symbol->st_shndx != SHN_UNDEF) ||
                strcmp(names + symbol->st_name, wanted->symbol) != 0)
                continue;
            if (!wanted->gate)
                return EEXIST;
            if (!write_slot(object, object->dlpi_addr + entries[i].r_offset, wanted->gate))
                return errno;
        }
    }
    return 0;
}

bool wp_redirect_imports(const char *symbol, void *gate, wp_error *error)
{
    int cause = dl_iterate_phdr(redirect_object, &(request){symbol, gate});
    return !cause || wp_fail(error, "cannot redirect %s: %s", symbol, strerror(cause));
}

bool wp_is_imported(const char *symbol)
{
    return dl_iterate_phdr(redirect_object, &(request){symbol});
}
