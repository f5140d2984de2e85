#include "code/elf/elf_file.h"

#include "code/loaded.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

/* NULL unless the file still has the module's program headers. */
static Elf *open_file(const wp_loaded_module *module)
{
    wp_loaded_file file;
    if (!wp_loaded_file_at(module->dynamic, &file) || elf_version(EV_CURRENT) == EV_NONE)
        return NULL;
    int descriptor = open(*module->path ? file.path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const Elf64_Phdr *headers = elf_cntl(elf, ELF_C_FDREAD) == 0 ? elf64_getphdr(elf) : NULL;
    close(descriptor);
    size_t count;
    if (headers && elf_getphdrnum(elf, &count) == 0 && count == module->header_count &&
        memcmp(headers, module->headers, count * sizeof *headers) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

void *wp_elf_function(const wp_loaded_module *module, const char *name)
{
    Elf *elf = open_file(module);
    GElf_Shdr header = {0};
    GElf_Sym symbol;
    Elf_Data *symbols = elf_getdata(find_section(elf, ".symtab", &header), NULL);
    void *function = NULL;
    for (int i = 0; symbols && !function && gelf_getsym(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *own = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (own && strcmp(own, name) == 0)
            function = (void *)(module->base + symbol.st_value);
    }
    elf_end(elf);
    return function;
}

void *wp_elf_section(const wp_loaded_module *module, const char *name, size_t *size)
{
    Elf *elf = open_file(module);
    GElf_Shdr header = {0};
    bool is_found = find_section(elf, name, &header);
    elf_end(elf);
    *size = header.sh_size;
    return is_found ? (void *)(module->base + header.sh_addr) : NULL;
}
