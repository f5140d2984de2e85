/* A function's first instructions move to a page nearby, and a jump takes their place. */
#include "code/patching/patcher.h"

#include "code/patching/x86_64/instruction.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, JUMP_BYTES = 5, ORIGINAL_OFFSET = 16 };

/* Well within the reach of a 32-bit distance. Below the code, as a program's heap grows above. */
static uint8_t *map_near(uintptr_t address)
{
    enum { STEP_BYTES = 1 << 20, REACH_BYTES = 1 << 30 };
    address &= -(uintptr_t)PAGE_BYTES;
    for (uintptr_t distance = STEP_BYTES; distance < WP_MIN(REACH_BYTES, address);
         distance += STEP_BYTES) {
        void *wanted = (void *)(address - distance);
        void *page =
            mmap(wanted, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == wanted)
            return page;
        if (page != MAP_FAILED)
            munmap(page, PAGE_BYTES);
    }
    return NULL;
}

static bool put_distance(uint8_t *place, uintptr_t from, uintptr_t to)
{
    int32_t distance = (int32_t)(to - from);
    memcpy(place, &distance, sizeof distance);
    return from + (uintptr_t)distance == to;
}

static void put_jump(uint8_t bytes[JUMP_BYTES], uintptr_t address, uintptr_t to)
{
    bytes[0] = 0xe9;
    put_distance(bytes + 1, address + JUMP_BYTES, to);
}

static bool move_instruction(uint8_t *copy, const wp_instruction *instruction)
{
    const ZydisDecodedInstruction *is = &instruction->is;
    if (is->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
        return false;
    memcpy(copy, (const void *)instruction->address, is->length);
    return !(is->attributes & ZYDIS_ATTRIB_IS_RELATIVE) ||
           (is->raw.disp.size == 32 &&
            put_distance(copy + is->raw.disp.offset, (uintptr_t)copy,
                         instruction->address + (uintptr_t)is->raw.disp.value));
}

static bool fill_page(uint8_t *page, const wp_loaded_module *module, uintptr_t function, void *gate)
{
    static const uint8_t jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    memcpy(mempcpy(page, jump_through_next_word, sizeof jump_through_next_word), &gate,
           sizeof gate);
    uint8_t *original = page + ORIGINAL_OFFSET;
    size_t moved = 0;
    for (wp_instruction instruction; moved < JUMP_BYTES; moved += instruction.is.length)
        if (!wp_instruction_decode(&instruction, module, function + moved) ||
            !move_instruction(original + moved, &instruction))
            return false;
    put_jump(original + moved, (uintptr_t)original + moved, function + moved);
    return true;
}

bool wp_detour(void *function, void *gate, void **original, wp_error *error)
{
    uintptr_t address = (uintptr_t)function;
    wp_loaded_module module;
    uint8_t *page = wp_module_at(address, &module) ? map_near(address) : NULL, jump[JUMP_BYTES];
    if (!page)
        return wp_fail(error, "there is no free memory near the hooks");
    put_jump(jump, address, (uintptr_t)page);
    *original = page + ORIGINAL_OFFSET;
    if (!fill_page(page, &module, address, gate))
        wp_fail(error, "a hook starts with instructions that cannot be moved");
    else if (mprotect(page, PAGE_BYTES, PROT_READ | PROT_EXEC) != 0 ||
             !wp_module_write_code(&module, address, jump, sizeof jump))
        wp_fail(error, "code cannot be written: %s", strerror(errno));
    else
        return true;
    munmap(page, PAGE_BYTES);
    return false;
}
