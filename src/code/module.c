#include "code/module.h"

#include "base/compiler.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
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

static bool has_version(const wp_loaded_module *module, const ElfW(Sym) * symbol,
                        const char *wanted)
{
    enum { HIDDEN = 0x8000 };
    const ElfW(Versym) *versions = table_of(module, DT_VERSYM);
    unsigned number = versions ? versions[symbol - module->symbols] : VER_NDX_GLOBAL;
    if (!wanted || number <= VER_NDX_GLOBAL)
        return !(number & HIDDEN);
    const char *next = table_of(module, DT_VERDEF);
    for (size_t left = value_of(module, DT_VERDEFNUM); left > 0; left--) {
        const ElfW(Verdef) *version = (const void *)next;
        const ElfW(Verdaux) *label = (const void *)(next + version->vd_aux);
        if (version->vd_ndx == (number & ~HIDDEN))
            return strcmp(module->names + label->vda_name, wanted) == 0;
        next += version->vd_next;
    }
    return false;
}

void *wp_module_symbol(const wp_loaded_module *module, const char *name)
{
    return wp_module_versioned_symbol(module, name, NULL);
}

void *wp_module_versioned_symbol(const wp_loaded_module *module, const char *name,
                                 const char *version)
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
        if (symbol->st_shndx != SHN_UNDEF && strcmp(module->names + symbol->st_name, name) == 0 &&
            has_version(module, symbol, version))
            return (void *)(module->base + symbol->st_value);
    return NULL;
}

bool wp_module_is_wattpath(const wp_loaded_module *module)
{
    return module && wp_module_symbol(module, "wp_recorder");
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

typedef struct {
    const char *name;
    bool is_found;
} search;

static void compare_import(const char *name, void **slot, void *context)
{
    (void)slot;
    search *wanted = context;
    wanted->is_found |= strcmp(name, wanted->name) == 0;
}

bool wp_module_imports(const wp_loaded_module *module, const char *name)
{
    search wanted = {name};
    wp_module_visit_imports(module, compare_import, &wanted);
    return wanted.is_found;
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

bool wp_module_depends_on(const wp_loaded_module *module, const wp_loaded_module *library)
{
    const char *name;
    for (size_t i = 0; (name = wp_module_dependency(module, i)); i++)
        if (wp_module_is_named(library, name))
            return true;
    return false;
}

static void visit_imports(const wp_loaded_module *module, bool only_weak, wp_import_visitor *visit,
                          void *context)
{
    static const struct {
        int table, size;
    } tags[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (size_t k = 0; module->symbols && k < WP_COUNT_OF(tags); k++) {
        const ElfW(Rela) *entries = table_of(module, tags[k].table);
        size_t count = entries ? value_of(module, tags[k].size) / sizeof *entries : 0;
        /* The relative ones come first, and have no symbol. */
        size_t first = tags[k].table == DT_RELA ? value_of(module, DT_RELACOUNT) : 0;
        for (size_t i = first; i < count; i++) {
            const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(entries[i].r_info)];
            if (symbol != module->symbols && !entries[i].r_addend &&
                (!only_weak ||
                 (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF)))
                visit(module->names + symbol->st_name,
                      (void **)(module->base + entries[i].r_offset), context);
        }
    }
}

void wp_module_visit_imports(const wp_loaded_module *module, wp_import_visitor *visit,
                             void *context)
{
    visit_imports(module, false, visit, context);
}

void wp_module_visit_weak_imports(const wp_loaded_module *module, wp_import_visitor *visit,
                                  void *context)
{
    visit_imports(module, true, visit, context);
}

/* Adds 0 to the word, in the kernel, where a read-only page is an error and not a signal. */
static bool is_writable(void *word)
{
    int waiters = 0;
    return syscall(SYS_futex, &waiters, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

bool wp_module_bind(const wp_loaded_module *module, void **slot, void *address)
{
    const ElfW(Phdr) *part = part_at(module, PT_LOAD, slot);
    if (!part || !(part->p_flags & PF_W))
        return true;
    /* The loader seals a page only if the read-only part reaches its end. */
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    char *page = (char *)((uintptr_t)slot & -page_bytes);
    bool is_sealed = part_at(module, PT_GNU_RELRO, page + page_bytes - 1);
    /* Another thread is still relocating the module, and may seal the page at any time. */
    if (is_sealed && is_writable(slot)) {
        errno = EBUSY;
        return false;
    }
    if (is_sealed && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    atomic_store((_Atomic(void *) *)slot, address);
    if (is_sealed)
        mprotect(page, page_bytes, PROT_READ);
    return true;
}

static bool has_string(const char *start, const char *end, const char *text)
{
    return start < end && memmem(start, (size_t)(end - start), text, strlen(text) + 1);
}

bool wp_module_has_text(const wp_loaded_module *module, const char *text)
{
    const char *names = module->names, *end_of_names = names + value_of(module, DT_STRSZ);
    /* A linker that keeps the headers apart from the code does so with the constants too. */
    ElfW(Word) skipped = PF_W;
    for (const ElfW(Phdr) *part = module->parts; part < module->parts + module->part_count;
         part++) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_R) || (part->p_flags & skipped))
            continue;
        skipped |= part->p_offset == 0 && !(part->p_flags & PF_X) ? PF_X : 0;
        const char *start = (const char *)(module->base + part->p_vaddr);
        const char *end = start + part->p_filesz;
        if (names >= start && names < end
                ? has_string(start, names, text) || has_string(end_of_names, end, text)
                : has_string(start, end, text))
            return true;
    }
    return false;
}
