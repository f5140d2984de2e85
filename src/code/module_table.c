#include "code/module_table.h"

#include "base/hash.h"
#include "base/scoped.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef DLFO_STRUCT_HAS_EH_DBASE
enum { IS_NEEDED = false, MOST_MODULES = 1 };
#else
enum { IS_NEEDED = true, MOST_MODULES = 2048 };
#endif

typedef struct {
    struct dl_phdr_info module;
    uintptr_t begin, end;
    uint64_t headers_hash;
} entry;

/* It is written only under the loader's lock. */
static struct {
    atomic_uint version; /* odd meanwhile */
    unsigned long long changes;
    size_t count, count_at_start;
    entry entries[MOST_MODULES];
} table;

static uint64_t hash_headers(const struct dl_phdr_info *module)
{
    uint64_t hash = WP_HASH_SEED;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        hash = wp_hash_word(wp_hash_word(hash, module->dlpi_phdr[i].p_vaddr),
                            module->dlpi_phdr[i].p_memsz);
    return hash;
}

static int add(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    entry added = {*module, UINTPTR_MAX, 0, hash_headers(module)};
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        if (header->p_type != PT_LOAD)
            continue;
        added.begin = WP_MIN(added.begin, module->dlpi_addr + header->p_vaddr);
        added.end = WP_MAX(added.end, module->dlpi_addr + header->p_vaddr + header->p_memsz);
    }
    table.entries[table.count++] = added;
    return table.count == MOST_MODULES;
}

/* The loader's lock is recursive, and this keeps it from the first module to the last. */
static int copy_list(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (table.changes == program->dlpi_adds + program->dlpi_subs)
        return 1;
    table.changes = program->dlpi_adds + program->dlpi_subs;
    atomic_fetch_or(&table.version, 1);
    atomic_thread_fence(memory_order_release);
    table.count = 0;
    dl_iterate_phdr(add, NULL);
    if (!table.count_at_start)
        table.count_at_start = table.count;
    atomic_fetch_add(&table.version, 1);
    return 1;
}

void wp_module_table_refresh(void)
{
    if (IS_NEEDED)
        dl_iterate_phdr(copy_list, NULL);
}

/* The kernel compares the word and wakes nobody. A missing page is an error there, not a signal. */
static bool is_readable(const void *word)
{
    WP_KEEP_ERRNO;
    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0) >= 0 ||
           errno == EAGAIN;
}

/* Not every dlclose is seen, and other code may have taken the module's place. */
static bool is_still_loaded(const entry *known)
{
    const ElfW(Phdr) *first = known->module.dlpi_phdr;
    return is_readable(first) && is_readable(first + known->module.dlpi_phnum - 1) &&
           hash_headers(&known->module) == known->headers_hash;
}

/* The kernel leaves gaps between the segments of the loader, into which other modules may fit. */
static bool has_segment_at(const struct dl_phdr_info *module, uintptr_t address)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        if (header->p_type == PT_LOAD &&
            address - module->dlpi_addr - header->p_vaddr < header->p_memsz)
            return true;
    }
    return false;
}

bool wp_module_table_find(uintptr_t address, struct dl_phdr_info *module)
{
    unsigned version = atomic_load(&table.version);
    for (size_t i = 0, count = version % 2 ? 0 : table.count; i < count; i++) {
        if (address < table.entries[i].begin || address >= table.entries[i].end)
            continue;
        entry known = table.entries[i];
        bool stays = i < table.count_at_start;
        atomic_thread_fence(memory_order_acquire);
        if (WP_PEEK(table.version) != version)
            return false;
        if ((stays || is_still_loaded(&known)) && has_segment_at(&known.module, address)) {
            *module = known.module;
            return true;
        }
    }
    return false;
}
