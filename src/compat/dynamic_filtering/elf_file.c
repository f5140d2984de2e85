#include "compat/dynamic_filtering/elf_file.h"

#include "base/compiler.h"
#include "code/image.h"
#include "code/loaded.h"
#include "compat/dynamic_filtering/substrate.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct {
    wp_image image;
    int descriptor;
    Elf *elf;
} image_file;

/* False also if the file has been replaced since it was loaded. Close it in any case. */
static bool open_file(image_file *file, uintptr_t address)
{
    *file = (image_file){.descriptor = -1};
    wp_loaded_file loaded;
    if (!wp_image_at(address, &file->image) || !wp_loaded_file_at((const void *)address, &loaded) ||
        elf_version(EV_CURRENT) == EV_NONE)
        return false;
    file->descriptor =
        open(*file->image.name ? loaded.path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    const Elf64_Phdr *parts = elf64_getphdr(file->elf);
    size_t count;
    return parts && elf_getphdrnum(file->elf, &count) == 0 && count == file->image.part_count &&
           memcmp(parts, file->image.parts, count * sizeof *parts) == 0;
}

static void close_file(const image_file *file)
{
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
}

static Elf_Scn *find_section(const image_file *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(file->elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

void *wp_program_function(const char *name)
{
    image_file file;
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *symbols = open_file(&file, getauxval(AT_ENTRY))
                            ? elf_getdata(find_section(&file, ".symtab", &header), NULL)
                            : NULL;
    void *function = NULL;
    for (int i = 0; symbols && !function && gelf_getsym(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *own = elf_strptr(file.elf, header.sh_link, symbol.st_name);
        if (own && strcmp(own, name) == 0)
            function = (void *)(file.image.base + symbol.st_value);
    }
    close_file(&file);
    return function;
}

void wp_filter_handle_variables(uintptr_t code, uint32_t handle)
{
    image_file file;
    GElf_Shdr header;
    if (open_file(&file, code) && find_section(&file, ".scorep.region.handles", &header) &&
        (wp_image_access(&file.image, file.image.base + header.sh_addr, header.sh_size) & PF_W)) {
        _Atomic uint32_t *variables = (_Atomic uint32_t *)(file.image.base + header.sh_addr);
        for (size_t i = 0; i < header.sh_size / sizeof *variables; i++)
            if (WP_PEEK(variables[i]) == handle)
                WP_POKE(variables[i], WP_FILTERED_HANDLE);
    }
    close_file(&file);
}
