/*
 * Code addresses in a form that means the same in every process, and after the program has ended:
 * a module, and the address as the module's file has it.
 */
#pragma once

#include "base/map.h"
#include "code/module.h"
#include "os/segment.h"

/* A program or library, in a shared segment. It is listed once, however often it is loaded. */
typedef struct {
    wp_offset next;
    uint64_t stamp; /* see wp_file_stamp */
    uint64_t key;   /* see wp_module_key; 0 without a build id, where only the file can tell */
    char build_id[WP_BUILD_ID_SIZE];
    char path[];
} wp_module;

/*
 * The module that holds `code`, in the segment's list that begins at `first`. It is added if it is
 * new. 0 if there is none, or no room; otherwise this sets `address`. Any thread may call, even
 * within malloc, but see wp_module_at. It may change errno.
 */
wp_offset wp_locate(wp_segment *segment, _Atomic wp_offset *first, const void *code,
                    uint64_t *address);

/* Tells a module from others, and from another build of itself, wherever it is loaded. */
uint64_t wp_module_key(const wp_loaded_module *module);

/*
 * The same for a point in the code: equal whenever its library is loaded again, and different for
 * another library at that address. It takes no system call, but see wp_module_at.
 */
uint64_t wp_code_key(const void *code);

/* What is summed over the ranks of a node. The text lies in a rank's segment. */
typedef struct {
    const char *path, *build_id; /* empty for an address in no module */
    uint64_t address;
    int kind; /* keeps several sums for one address apart */
} wp_sum_key;

/*
 * The sum for an address in a module, which may be NULL. A sum has `size` bytes: a wp_sum_key, and
 * then the caller's figures, at first zero. Release them with free. NULL for want of memory.
 */
void *wp_sum_at(wp_map *sums, size_t size, const wp_module *module, uint64_t address, int kind);
