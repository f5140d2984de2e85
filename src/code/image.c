#include "code/image.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uintptr_t address;
    wp_image *image;
} search;

static int examine(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const search *wanted = context;
    *wanted->image =
        (wp_image){object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum, object->dlpi_name};
    return wp_image_access(wanted->image, wanted->address, 1) != 0;
}

bool wp_image_at(uintptr_t address, wp_image *image)
{
    return dl_iterate_phdr(examine, &(search){address, image});
}

unsigned wp_image_access(const wp_image *image, uintptr_t address, size_t size)
{
    for (const ElfW(Phdr) *part = image->parts; part < image->parts + image->part_count; part++) {
        uintptr_t offset = address - image->base - part->p_vaddr;
        if (part->p_type == PT_LOAD && offset < part->p_memsz && size <= part->p_memsz - offset)
            return part->p_flags;
    }
    return 0;
}

/* It reads constants that may lie beside a sanitizer's red zones. */
__attribute__((no_sanitize("address", "thread"))) bool
wp_image_read(const wp_image *image, uintptr_t address, void *data, size_t size)
{
    if (!(wp_image_access(image, address, size) & PF_R))
        return false;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = ((const volatile uint8_t *)address)[i];
    return true;
}

bool wp_image_write_code(const wp_image *image, uintptr_t address, const void *data, size_t size)
{
    unsigned access = wp_image_access(image, address, size);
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

bool wp_is_in_c_library(const void *address)
{
    wp_image image;
    return wp_image_at((uintptr_t)address, &image) && strcmp(basename(image.name), LIBC_SO) == 0;
}
