#include "library/module.h"

#include "base/compiler.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t value_of(const wp_loaded_module *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the base to these addresses, except where it cannot write to them. */
static const void *table_of(const wp_loaded_module *module, ElfW(Sxword) tag)
{
    uintptr_t address = value_of(module, tag);
    return (const void *)(address && address < module->base ? module->base + address : address);
}

wp_loaded_module wp_module_of(const struct dl_phdr_info *object)
{
    wp_loaded_module module = {object->dlpi_addr, object->dlpi_name, object->dlpi_phdr,
                               object->dlpi_phnum};
    for (size_t i = 0; i < module.part_count; i++)
        if (module.parts[i].p_type == PT_DYNAMIC)
            module.dynamic = (const void *)(module.base + module.parts[i].p_vaddr);
    module.names = table_of(&module, DT_STRTAB);
    module.symbols = module.names ? table_of(&module, DT_SYMTAB) : NULL;
    return module;
}

static const ElfW(Phdr) *
    part_at(const wp_loaded_module *module, ElfW(Word) type, const void *address)
{
    for (const ElfW(Phdr) *part = module->parts; part < module->parts + module->part_count; part++)
        if (part->p_type == type &&
            (uintptr_t)address - module->base - part->p_vaddr < part->p_memsz)
            return part;
    return NULL;
}

bool wp_module_holds(const wp_loaded_module *module, const void *address)
{
    return part_at(module, PT_LOAD, address);
}

/* A Bloom filter, the buckets and the chains follow it. */
typedef struct {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
} gnu_hash;

static const uint32_t *buckets_of(const gnu_hash *table)
{
    return (const uint32_t *)((const ElfW(Addr) *)(table + 1) + table->filter_words);
}

/* One past the last symbol of the chain that begins with `first`. */
static uint32_t end_of_chain(const gnu_hash *table, uint32_t first)
{
    const uint32_t *chains = buckets_of(table) + table->bucket_count;
    while (first && !(chains[first - table->first_symbol] & 1))
        first++;
    return first ? first + 1 : 0;
}

static uint32_t symbol_count(const wp_loaded_module *module)
{
    const gnu_hash *table = table_of(module, DT_GNU_HASH);
    if (!table) {
        const Elf_Symndx *classic = table_of(module, DT_HASH);
        return classic ? classic[1] : 0;
    }
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++)
        last = WP_MAX(last, buckets_of(table)[i]);
    return last ? end_of_chain(table, last) : table->first_symbol;
}

void *wp_module_symbol(const wp_loaded_module *module, const char *name)
{
    const gnu_hash *table = table_of(module, DT_GNU_HASH);
    if (!module->symbols || (table && !table->bucket_count))
        return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint32_t first = table ? buckets_of(table)[hash % table->bucket_count] : 0;
    uint32_t end = table ? end_of_chain(table, first) : symbol_count(module);
    for (const ElfW(Sym) *symbol = module->symbols + first; symbol < module->symbols + end;
         symbol++)
        if (symbol->st_shndx != SHN_UNDEF && strcmp(module->names + symbol->st_name, name) == 0)
            return (void *)(module->base + symbol->st_value);
    return NULL;
}

/* strncasecmp would follow the program's locale. */
static bool begins_with(const char *name, const char *prefix)
{
    enum { CASE_BIT = 'a' - 'A' };
    while (*prefix && *name && (*name | CASE_BIT) == (*prefix | CASE_BIT))
        name++, prefix++;
    return !*prefix;
}

bool wp_module_mentions(const wp_loaded_module *module, const char *prefix)
{
    for (uint32_t i = module->symbols ? symbol_count(module) : 0; i-- > 0;)
        if (begins_with(module->names + module->symbols[i].st_name, prefix))
            return true;
    return false;
}

const char *wp_module_dependency(const wp_loaded_module *module, size_t position)
{
    for (const ElfW(Dyn) *entry = module->dynamic; module->names && entry->d_tag != DT_NULL;
         entry++)
        if (entry->d_tag == DT_NEEDED && position-- == 0)
            return module->names + entry->d_un.d_val;
    return NULL;
}

bool wp_module_is_named(const wp_loaded_module *module, const char *name)
{
    uintptr_t soname = module->names ? value_of(module, DT_SONAME) : 0;
    return (soname && strcmp(module->names + soname, name) == 0) ||
           strcmp(basename(module->path), basename(name)) == 0;
}

void wp_module_visit_imports(const wp_loaded_module *module, wp_import_visitor *visit,
                             void *context)
{
    static const struct {
        int table, size;
    } tags[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (size_t k = 0; module->symbols && k < WP_COUNT_OF(tags); k++) {
        const ElfW(Rela) *entries = table_of(module, tags[k].table);
        size_t count = entries ? value_of(module, tags[k].size) / sizeof *entries : 0;
        for (const ElfW(Rela) *entry = entries; count-- > 0; entry++)
            if (ELF64_R_SYM(entry->r_info) && !entry->r_addend)
                visit(module->names + module->symbols[ELF64_R_SYM(entry->r_info)].st_name,
                      (void **)(module->base + entry->r_offset), context);
    }
}

void wp_module_bind(const wp_loaded_module *module, void **slot, void *address)
{
    const ElfW(Phdr) *part = part_at(module, PT_LOAD, slot);
    if (!part || !(part->p_flags & PF_W))
        return;
    /* The loader seals a page only if the read-only part reaches its end. */
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    char *page = (char *)((uintptr_t)slot & -page_bytes);
    bool is_sealed = part_at(module, PT_GNU_RELRO, page + page_bytes - 1);
    if (is_sealed && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    atomic_store((_Atomic(void *) *)slot, address);
    if (is_sealed)
        mprotect(page, page_bytes, PROT_READ);
}
