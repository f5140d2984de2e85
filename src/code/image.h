/* A program or library as it lies in this process's memory. Nothing here allocates. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Valid until it is unloaded. */
typedef struct {
    uintptr_t base;
    const ElfW(Phdr) * parts;
    size_t part_count;
    const char *name; /* as the loader has it; empty for the program */
} wp_image;

/* It takes the loader's lock, so the caller may hold no lock that a hook could wait for. */
bool wp_image_at(uintptr_t address, wp_image *image);

/* The PF_* flags of the segment that holds all of these bytes, or 0. */
unsigned wp_image_access(const wp_image *image, uintptr_t address, size_t size);

/* False unless the image holds all of it. */
bool wp_image_read(const wp_image *image, uintptr_t address, void *data, size_t size);

/* The code stays executable meanwhile. One thread at a time. False, with errno, if forbidden. */
bool wp_image_write_code(const wp_image *image, uintptr_t address, const void *data, size_t size);

/* Whether the address is in the C library, which has empty hooks for programs without a tool. */
bool wp_is_in_c_library(const void *address);
