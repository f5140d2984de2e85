#include "code/patching/x86_64/instruction.h"

bool wp_instruction_decode(wp_instruction *instruction, const wp_loaded_module *module,
                           uintptr_t address)
{
    /* A copy, so that the decoder sees one state of an instruction that is being patched. */
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = sizeof bytes;
    while (size && !wp_module_read(module, address, bytes, size))
        size--;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    instruction->address = address;
    return size && (wp_module_access(module, address, size) & PF_X) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->is,
                                               instruction->operands));
}

uintptr_t wp_operand_address(const wp_instruction *instruction, size_t index)
{
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS))
        return 0;
    ZyanU64 address;
    return ZYAN_SUCCESS(
               ZydisCalcAbsoluteAddress(&instruction->is, operand, instruction->address, &address))
               ? address
               : 0;
}

static uintptr_t pointer_at(const wp_loaded_module *module, uintptr_t address)
{
    uintptr_t pointer;
    return wp_module_read(module, address, &pointer, sizeof pointer) ? pointer : 0;
}

uintptr_t wp_past_stub(const wp_loaded_module *module, uintptr_t address)
{
    wp_instruction first;
    if (!wp_instruction_decode(&first, module, address) ||
        (first.is.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
         !wp_instruction_decode(&first, module, address + first.is.length)))
        return address;
    bool is_stub = first.is.mnemonic == ZYDIS_MNEMONIC_JMP &&
                   first.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    return is_stub ? pointer_at(module, wp_operand_address(&first, 0)) : address;
}

uintptr_t wp_instruction_destination(const wp_instruction *instruction,
                                     const wp_loaded_module *module)
{
    uintptr_t address = wp_operand_address(instruction, 0);
    return instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY
               ? pointer_at(module, address)
               : wp_past_stub(module, address);
}
