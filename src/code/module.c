#include "code/module.h"

#include "base/compiler.h"
#include "code/module_table.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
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

/* The first program header of a type that follows `header`; for NULL, the very first. */
static const ElfW(Phdr) *
    next_header(const wp_loaded_module *module, ElfW(Word) type, const ElfW(Phdr) * header)
{
    const ElfW(Phdr) *end = module->headers + module->header_count;
    for (header = header ? header + 1 : module->headers; header < end; header++)
        if (header->p_type == type)
            return header;
    return NULL;
}

static wp_loaded_module describe(uintptr_t base, const char *path, const void *headers,
                                 size_t header_count)
{
    wp_loaded_module module = {base, path, headers, header_count};
    const ElfW(Phdr) *dynamic = next_header(&module, PT_DYNAMIC, NULL);
    module.dynamic = dynamic ? (const void *)(base + dynamic->p_vaddr) : NULL;
    module.names = table_of(&module, DT_STRTAB);
    module.symbols = module.names ? table_of(&module, DT_SYMTAB) : NULL;
    return module;
}

typedef struct {
    wp_module_matcher *matches;
    void *context;
    wp_loaded_module latest;
} module_search;

static int try_module(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    module_search *search = context;
    search->latest =
        describe(object->dlpi_addr, object->dlpi_name, object->dlpi_phdr, object->dlpi_phnum);
    return search->matches(&search->latest, search->context);
}

WP_OWN_WORK bool wp_find_module(wp_module_matcher *matches, void *context)
{
    return dl_iterate_phdr(try_module, &(module_search){matches, context});
}

static bool holds(const wp_loaded_module *module, void *address)
{
    return wp_module_holds(module, address);
}

/* dl_iterate_phdr may wait for a thread that waits for the caller. */
#ifdef DLFO_STRUCT_HAS_EH_DBASE
static bool find_without_lock(void *address, wp_loaded_module *module)
{
    struct dl_find_object found;
    if (_dl_find_object(address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    const ElfW(Ehdr) *file = found.dlfo_map_start;
    if (!*map->l_name)
        *module = describe(map->l_addr, "", (const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM));
    /* patchelf may have moved the program headers to where no offset in the file leads. */
    else if (memcmp(file->e_ident, ELFMAG, SELFMAG) == 0 && file->e_phoff == sizeof *file)
        *module = describe(map->l_addr, map->l_name, file + 1, file->e_phnum);
    else
        return false;
    return holds(module, address);
}
#else
static bool find_without_lock(void *address, wp_loaded_module *module)
{
    struct dl_phdr_info found;
    if (!wp_module_table_find((uintptr_t)address, &found))
        return false;
    *module = describe(found.dlpi_addr, found.dlpi_name, found.dlpi_phdr, found.dlpi_phnum);
    return true;
}
#endif

WP_OWN_WORK bool wp_module_at(uintptr_t address, wp_loaded_module *module)
{
    module_search search = {holds, (void *)address};
    bool is_found =
        find_without_lock(search.context, &search.latest) || dl_iterate_phdr(try_module, &search);
    *module = search.latest;
    return is_found;
}

bool wp_is_in_c_library(const void *address)
{
    wp_loaded_module module;
    return wp_module_at((uintptr_t)address, &module) && strcmp(basename(module.path), LIBC_SO) == 0;
}

static const ElfW(Phdr) *
    header_at(const wp_loaded_module *module, ElfW(Word) type, uintptr_t address, size_t size)
{
    for (const ElfW(Phdr) *header = NULL; (header = next_header(module, type, header));) {
        uintptr_t offset = address - module->base - header->p_vaddr;
        if (offset < header->p_memsz && size <= header->p_memsz - offset)
            return header;
    }
    return NULL;
}

bool wp_module_holds(const wp_loaded_module *module, const void *address)
{
    return header_at(module, PT_LOAD, (uintptr_t)address, 1);
}

unsigned wp_module_access(const wp_loaded_module *module, uintptr_t address, size_t size)
{
    const ElfW(Phdr) *header = header_at(module, PT_LOAD, address, size);
    return header ? header->p_flags : 0;
}

/* It reads constants that may lie beside a sanitizer's red zones. */
__attribute__((no_sanitize("address", "thread"))) bool
wp_module_read(const wp_loaded_module *module, uintptr_t address, void *data, size_t size)
{
    if (!(wp_module_access(module, address, size) & PF_R))
        return false;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = ((const volatile uint8_t *)address)[i];
    return true;
}

bool wp_module_write_code(const wp_loaded_module *module, uintptr_t address, const void *data,
                          size_t size)
{
    unsigned access = wp_module_access(module, address, size);
    if (!(access & PF_X)) {
        errno = EFAULT;
        return false;
    }
    uintptr_t page = address & -(uintptr_t)getpagesize();
    size_t length = address + size - page;
    if (mprotect((void *)page, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)address)[i] = ((const uint8_t *)data)[i];
    if (!(access & PF_W))
        mprotect((void *)page, length, PROT_READ | PROT_EXEC);
    return true;
}

static void read_build_id(const unsigned char *notes, size_t size, size_t alignment, char *id)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        at = (content + note->n_descsz + alignment - 1) & -alignment;
        if (at > size || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 ||
            memcmp(note + 1, "GNU", 4) != 0)
            continue;
        size_t digits = WP_MIN(2 * (size_t)note->n_descsz, WP_BUILD_ID_SIZE - 1);
        for (size_t i = 0; i < digits; i++)
            id[i] = "0123456789abcdef"[notes[content + i / 2] >> (i % 2 ? 0 : 4) & 0xf];
        id[digits] = '\0';
    }
}

void wp_module_build_id(const wp_loaded_module *module, char id[WP_BUILD_ID_SIZE])
{
    *id = '\0';
    for (const ElfW(Phdr) *notes = NULL; (notes = next_header(module, PT_NOTE, notes));)
        read_build_id((const void *)(module->base + notes->p_vaddr), notes->p_memsz,
                      notes->p_align == 8 ? 8 : 4, id);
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

uint32_t wp_module_symbol_count(const wp_loaded_module *module)
{
    return module->symbols ? symbol_count(module) : 0;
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

bool wp_module_imports(const wp_loaded_module *module, const char *name)
{
    for (wp_import import = {0}; wp_module_next_import(module, &import);)
        if (strcmp(import.name, name) == 0)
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

bool wp_module_depends_on(const wp_loaded_module *module, const wp_loaded_module *library)
{
    const char *name;
    for (size_t i = 0; (name = wp_module_dependency(module, i)); i++)
        if (wp_module_is_named(library, name))
            return true;
    return false;
}

/* Goes on to the next table that is not empty. */
static bool next_relocations(const wp_loaded_module *module, wp_import *import)
{
    static const int tags[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    while (module->symbols && import->tables_begun < WP_COUNT_OF(tags)) {
        const int *tag = tags[import->tables_begun++];
        const ElfW(Rela) *entries = table_of(module, tag[0]);
        size_t count = entries ? value_of(module, tag[1]) / sizeof *entries : 0;
        /* The relative ones come first, and have no symbol. */
        size_t first = tag[0] == DT_RELA ? value_of(module, DT_RELACOUNT) : 0;
        if (first < count) {
            import->next = entries + first;
            import->end = entries + count;
            return true;
        }
    }
    return false;
}

bool wp_module_next_import(const wp_loaded_module *module, wp_import *import)
{
    while (import->next != import->end || next_relocations(module, import)) {
        const ElfW(Rela) *entry = import->next++;
        const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(entry->r_info)];
        if (symbol == module->symbols || entry->r_addend)
            continue;
        import->name = module->names + symbol->st_name;
        import->slot = (void **)(module->base + entry->r_offset);
        import->is_optional =
            ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF;
        return true;
    }
    return false;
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
    if (!(wp_module_access(module, (uintptr_t)slot, 1) & PF_W))
        return true;
    /* The loader seals a page only if the read-only part reaches its end. */
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    char *page = (char *)((uintptr_t)slot & -page_bytes);
    bool is_sealed = header_at(module, PT_GNU_RELRO, (uintptr_t)page + page_bytes - 1, 1);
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
    for (const ElfW(Phdr) *header = NULL; (header = next_header(module, PT_LOAD, header));) {
        if (!(header->p_flags & PF_R) || (header->p_flags & skipped))
            continue;
        skipped |= header->p_offset == 0 && !(header->p_flags & PF_X) ? PF_X : 0;
        const char *start = (const char *)(module->base + header->p_vaddr);
        const char *end = start + header->p_filesz;
        if (names >= start && names < end
                ? has_string(start, names, text) || has_string(end_of_names, end, text)
                : has_string(start, end, text))
            return true;
    }
    return false;
}
