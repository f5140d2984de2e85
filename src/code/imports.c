#include "code/imports.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const char *symbol;
    void *gate;
    int cause;
} redirection;

static bool fails_to_redirect(const wp_loaded_module *module, void *context)
{
    redirection *wanted = context;
    for (wp_import import = {0}; wp_module_next_import(module, &import);)
        if (strcmp(import.name, wanted->symbol) == 0 &&
            !wp_module_bind(module, import.slot, wanted->gate) && errno != EBUSY)
            wanted->cause = errno;
    return wanted->cause;
}

bool wp_redirect_imports(const char *symbol, void *gate, wp_error *error)
{
    redirection wanted = {symbol, gate};
    return !wp_find_module(fails_to_redirect, &wanted) ||
           wp_fail(error, "cannot redirect %s: %s", symbol, strerror(wanted.cause));
}

/* The loader adds the module's base to the offset, and the sum may wrap around. */
static void redirect(ElfW(Sym) * symbol, uintptr_t offset)
{
#if defined(__powerpc64__)
    /* The module's own calls would skip the instructions in which the gate finds its data. */
    symbol->st_other &= ~STO_PPC64_LOCAL_MASK;
#endif
    atomic_store((_Atomic ElfW(Addr) *)&symbol->st_value, offset);
}

void wp_redirect_definitions(const wp_loaded_module *module, wp_gate_finder *gate_of, void *context)
{
    ElfW(Sym) *first = (ElfW(Sym) *)module->symbols, *end = first + wp_module_symbol_count(module);
    unsigned access =
        wp_module_access(module, (uintptr_t)first, (size_t)(end - first) * sizeof *end);
    char *page = (char *)((uintptr_t)first & -(uintptr_t)getpagesize());
    size_t length = (size_t)((char *)end - page);
    int protection = PROT_READ | (access & PF_X ? PROT_EXEC : 0);
    if (!access || mprotect(page, length, protection | PROT_WRITE) != 0)
        return;
    for (ElfW(Sym) *symbol = first; symbol < end; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        void *function = (void *)(module->base + symbol->st_value);
        void *gate = gate_of(module->names + symbol->st_name, function, context);
        if (gate)
            redirect(symbol, (uintptr_t)gate - module->base);
    }
    if (!(access & PF_W))
        mprotect(page, length, protection);
}

static bool needs(const wp_loaded_module *module, void *symbol)
{
    return wp_module_imports(module, symbol) && !wp_module_symbol(module, symbol);
}

bool wp_is_imported(const char *symbol)
{
    return wp_find_module(needs, (void *)symbol);
}
