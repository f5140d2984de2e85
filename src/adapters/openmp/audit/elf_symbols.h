/*
 * The dynamic symbols of an ELF file, with their versions. This runs inside the loader, in every
 * process of a job, so it cannot afford to load libelf.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *bytes;
    size_t size;
    const ElfW(Shdr) * symbols, *names, *versions, *needed, *defined;
} wp_elf;

typedef struct {
    const char *name;
    const char *version; /* empty if it has none */
    const char *library; /* that an undefined symbol's version comes from; else empty */
    bool defined, weak;
} wp_elf_symbol;

/* False unless the file is for this machine, and has section headers that lead to its symbols. */
bool wp_elf_open(wp_elf *elf, const char *path);
void wp_elf_close(wp_elf *elf);

/* Steps through the undefined symbols; start with *cursor at 0. */
bool wp_elf_next_import(const wp_elf *elf, size_t *cursor, wp_elf_symbol *symbol);

/* An empty `version` accepts any. */
bool wp_elf_defines(const wp_elf *elf, const char *name, const char *version);
