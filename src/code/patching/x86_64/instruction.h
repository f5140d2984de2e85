/* One instruction of a loaded module. */
#pragma once

#include "code/module.h"

#include <Zydis/Zydis.h>

typedef struct {
    uintptr_t address;
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} wp_instruction;

/* False unless a whole instruction lies there, in code that can be read. */
bool wp_instruction_decode(wp_instruction *instruction, const wp_loaded_module *module,
                           uintptr_t address);

/* The address that an operand names, if that does not depend on any register's value; or 0. */
uintptr_t wp_operand_address(const wp_instruction *instruction, size_t index);

/* Where a call or jump ends up, past any GOT entry or PLT stub; 0 if a register decides. */
uintptr_t wp_instruction_destination(const wp_instruction *instruction,
                                     const wp_loaded_module *module);

/* The same for a jump straight to `address`. */
uintptr_t wp_past_stub(const wp_loaded_module *module, uintptr_t address);
