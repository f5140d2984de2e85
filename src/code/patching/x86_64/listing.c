#include "code/patching/x86_64/listing.h"

#include "code/patching/x86_64/instruction.h"

#include <string.h>

enum { PIECE_LIMIT_BYTES = 1 << 20 };

enum {
    OPCODE_RETURN = 0xc3,
    OPCODE_TEST_CONSTANT = 0xa9, /* as long as a direct call, whose distance is the constant */
    OPCODE_TEST_MEMORY = 0x85,   /* as long as a call through memory, and reads that memory */
    MODRM_JUMP_THROUGH_GOT = 0x25
};

/* The unwinder's own search, which libgcc exports but does not declare. */
typedef struct {
    void *text, *data, *function;
} frame_bases;
const void *_Unwind_Find_FDE(void *address, frame_bases *bases);

static bool find_piece(uintptr_t code, wp_piece *piece)
{
    frame_bases bases;
    const char *entry = _Unwind_Find_FDE((void *)code, &bases);
    struct {
        uint32_t length, common_entry;
        int32_t begin;
        uint32_t size;
    } head;
    if (!entry)
        return false;
    memcpy(&head, entry, sizeof head);
    *piece = (wp_piece){(uintptr_t)bases.function, (uintptr_t)bases.function + head.size};
    /* If the start reads as the unwinder has read it, the size has this encoding too. */
    return (uintptr_t)entry + offsetof(__typeof__(head), begin) + (uintptr_t)head.begin ==
               piece->begin &&
           head.size <= PIECE_LIMIT_BYTES;
}

static const wp_piece *piece_of(const wp_listing *listing, uintptr_t address)
{
    for (size_t i = 0; i < listing->piece_count; i++)
        if (address >= listing->pieces[i].begin && address < listing->pieces[i].end)
            return &listing->pieces[i];
    return NULL;
}

static void add_piece(wp_listing *listing, uintptr_t code)
{
    if (!piece_of(listing, code) && listing->piece_count < WP_COUNT_OF(listing->pieces) &&
        find_piece(code, &listing->pieces[listing->piece_count]))
        listing->piece_count++;
}

static wp_step *step_at(const wp_listing *listing, uintptr_t address)
{
    const wp_piece *piece = piece_of(listing, address);
    for (size_t low = piece ? piece->first_step : 0, high = piece ? piece->end_step : 0;
         low < high;) {
        size_t middle = low + (high - low) / 2;
        wp_step *step = &listing->steps.items[middle];
        if (step->address == address)
            return step;
        if (step->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static int8_t cell_of_register(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole)
                                                                : (int8_t)WP_NO_CELL;
}

static int8_t cell_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? cell_of_register(operand->reg.value)
                                                        : (int8_t)WP_NO_CELL;
}

static wp_argument_slot slot_of(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index ||
        (operand->mem.base != ZYDIS_REGISTER_RSP && operand->mem.base != ZYDIS_REGISTER_RBP))
        return (wp_argument_slot){0};
    return (wp_argument_slot){(int32_t)operand->mem.disp.value,
                              (uint8_t)cell_of_register(operand->mem.base),
                              (uint8_t)WP_MIN(operand->size / 8, UINT8_MAX)};
}

static void note_writes(wp_step *step, const wp_instruction *instruction)
{
    for (size_t i = 0; i < instruction->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        int8_t cell = cell_of(operand);
        if (cell >= 0)
            step->clobbered |= UINT64_C(1) << cell;
        else if (i < instruction->is.operand_count_visible)
            step->stored = slot_of(operand);
    }
}

/* The ways in which a compiler brings a function's address to where it is needed. */
static void note_move(wp_step *step, const wp_instruction *instruction,
                      const wp_loaded_module *module)
{
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];
    bool is_address = instruction->is.mnemonic == ZYDIS_MNEMONIC_LEA;
    bool is_conditional = instruction->is.meta.category == ZYDIS_CATEGORY_CMOV;
    if ((instruction->is.mnemonic != ZYDIS_MNEMONIC_MOV && !is_address && !is_conditional) ||
        to->size < (cell_of(to) == WP_NO_CELL ? 64 : 32))
        return;
    step->to = cell_of(to);
    if (is_address) {
        step->operand = wp_operand_address(instruction, 1);
    } else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        step->operand = to->size == 32 ? (uint32_t)from->imm.value.u : from->imm.value.u;
    } else if (is_conditional || to->size == 32 ||
               !wp_module_read(module, wp_operand_address(instruction, 1), &step->operand,
                               sizeof step->operand)) {
        step->move = is_conditional ? WP_MOVE_PERHAPS : WP_MOVE_COPY;
        step->from = cell_of(from);
        step->loaded = slot_of(from);
    }
    if (step->operand)
        step->move = WP_MOVE_CONSTANT;
}

static bool is_hook(const wp_patcher *patcher, uintptr_t address)
{
    return address && (address == patcher->hooks[0] || address == patcher->hooks[1]);
}

static void note_hook(wp_step *step, const wp_instruction *instruction, bool is_call)
{
    const ZydisDecodedInstruction *is = &instruction->is;
    bool is_direct = instruction->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    uint8_t distance_bits = is_direct ? is->raw.imm[0].size : is->raw.disp.size;
    /* The linker pads a call with 0x67 when it takes out the GOT. Other prefixes are not known. */
    bool is_plain = !is->raw.prefix_count || (is_call && is_direct && is->raw.prefix_count == 1 &&
                                              is->raw.prefixes[0].value == 0x67);
    step->is_hook = is_plain && distance_bits == 32 && (is->attributes & ZYDIS_ATTRIB_IS_RELATIVE);
    step->patch_offset = is->raw.prefix_count;
    step->patch_byte = is_direct ? OPCODE_TEST_CONSTANT : OPCODE_TEST_MEMORY;
    if (!is_call)
        step->patch_byte = OPCODE_RETURN;
}

static void note_flow(wp_listing *listing, const wp_patcher *patcher, wp_step *step,
                      const wp_instruction *instruction)
{
    ZydisInstructionCategory category = instruction->is.meta.category;
    ZydisMnemonic mnemonic = instruction->is.mnemonic;
    bool is_call = category == ZYDIS_CATEGORY_CALL, is_jump = mnemonic == ZYDIS_MNEMONIC_JMP;
    if (mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_INT3)
        step->flow = WP_FLOW_PADDING;
    if (category == ZYDIS_CATEGORY_RET || mnemonic == ZYDIS_MNEMONIC_UD2)
        step->flow = WP_FLOW_END;
    if (!is_call && !is_jump && category != ZYDIS_CATEGORY_COND_BR)
        return;
    uintptr_t destination = wp_instruction_destination(instruction, &listing->module);
    if ((is_call || is_jump) && is_hook(patcher, destination))
        note_hook(step, instruction, is_call);
    if (is_call) {
        step->clobbered |= WP_CALLER_SAVED;
        return;
    }
    uintptr_t named = wp_operand_address(instruction, 0);
    if (!named) {
        step->flow = is_jump ? WP_FLOW_SWITCH : WP_FLOW_NEXT;
        return;
    }
    if (named == destination && !is_hook(patcher, named))
        add_piece(listing, named);
    step->operand = named;
    if (piece_of(listing, named))
        step->flow = is_jump ? WP_FLOW_JUMP : WP_FLOW_BRANCH;
    else
        step->flow = is_jump ? WP_FLOW_END : WP_FLOW_NEXT;
}

static bool note_table(wp_listing *listing, const wp_instruction *instruction)
{
    for (size_t i = 0; i < instruction->is.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        uintptr_t address = operand->mem.base ? wp_operand_address(instruction, i)
                                              : (uintptr_t)operand->mem.disp.value;
        if (wp_module_access(&listing->module, address, sizeof(int32_t)) &&
            !WP_PAGED_PUSH(listing->tables, address))
            return false;
    }
    return true;
}

/* A tail jump that has become a return still has the rest of its bytes behind it. */
static size_t length_of_return(const wp_listing *listing, const wp_patcher *patcher,
                               uintptr_t address)
{
    const wp_loaded_module *module = &listing->module;
    int32_t distance;
    uint8_t modrm;
    uintptr_t pointer;
    if (wp_module_read(module, address + 1, &distance, sizeof distance)) {
        uintptr_t named = address + 5 + (uintptr_t)distance;
        if (is_hook(patcher, named) || is_hook(patcher, wp_past_stub(module, named)))
            return 5;
    }
    return wp_module_read(module, address + 1, &modrm, 1) && modrm == MODRM_JUMP_THROUGH_GOT &&
                   wp_module_read(module, address + 2, &distance, sizeof distance) &&
                   wp_module_read(module, address + 6 + (uintptr_t)distance, &pointer,
                                  sizeof pointer) &&
                   is_hook(patcher, pointer)
               ? 6
               : 1;
}

static int8_t cell_of_slot(const wp_listing *listing, wp_argument_slot slot)
{
    for (size_t i = 0; slot.size == sizeof(uintptr_t) && i < listing->slot_count; i++)
        if (listing->slots[i].base == slot.base && listing->slots[i].offset == slot.offset)
            return (int8_t)(WP_REGISTER_COUNT + i);
    return WP_NO_CELL;
}

/* Only the slots from which a hook gets its argument become cells. */
static void watch_slot(wp_listing *listing, wp_argument_slot slot)
{
    if (slot.size == sizeof(uintptr_t) && cell_of_slot(listing, slot) == WP_NO_CELL &&
        listing->slot_count < WP_COUNT_OF(listing->slots))
        listing->slots[listing->slot_count++] = slot;
}

static bool decode_piece(wp_listing *listing, const wp_patcher *patcher, wp_piece *piece)
{
    piece->first_step = listing->steps.count;
    wp_argument_slot sources[WP_REGISTER_COUNT] = {0};
    uintptr_t address = piece->begin;
    while (address < piece->end) {
        wp_instruction instruction;
        wp_step *step = WP_PAGED_ADD(listing->steps);
        if (!step || !wp_instruction_decode(&instruction, &listing->module, address) ||
            !note_table(listing, &instruction))
            return false;
        *step = (wp_step){address, .to = WP_NO_CELL, .from = WP_NO_CELL};
        note_writes(step, &instruction);
        note_move(step, &instruction, &listing->module);
        note_flow(listing, patcher, step, &instruction);
        if (step->is_hook)
            watch_slot(listing, sources[WP_FIRST_ARGUMENT]);
        if (step->to != WP_NO_CELL)
            sources[step->to] = step->from != WP_NO_CELL ? sources[step->from] : step->loaded;
        bool is_return = instruction.is.length == 1 && instruction.is.opcode == OPCODE_RETURN;
        address += is_return ? length_of_return(listing, patcher, address) : instruction.is.length;
    }
    piece->end_step = listing->steps.count;
    if (address != piece->end || piece->end_step == piece->first_step)
        return false;
    /* A piece can end with a call that does not return. */
    wp_step *last = &listing->steps.items[piece->end_step - 1];
    if (last->flow == WP_FLOW_BRANCH)
        last->flow = WP_FLOW_JUMP;
    else if (last->flow == WP_FLOW_NEXT || last->flow == WP_FLOW_PADDING)
        last->flow = WP_FLOW_END;
    return true;
}

static void resolve_slots(const wp_listing *listing, wp_step *step)
{
    if (step->loaded.size)
        step->from = cell_of_slot(listing, step->loaded);
    if (!step->stored.size)
        return;
    step->to = cell_of_slot(listing, step->stored);
    for (size_t i = 0; i < listing->slot_count; i++) {
        int64_t ahead = (int64_t)listing->slots[i].offset - step->stored.offset;
        if (listing->slots[i].base == step->stored.base && ahead > -listing->slots[i].size &&
            ahead < step->stored.size)
            step->clobbered |= UINT64_C(1) << (WP_REGISTER_COUNT + i);
    }
}

static bool mark_case(const wp_listing *listing, uintptr_t address)
{
    wp_step *step = step_at(listing, address);
    if (step)
        step->is_case = step->is_target = true;
    /* An impossible case may point just past the code. */
    return step || piece_of(listing, address - 1);
}

/* Reads on for as long as the entries fit. A case too many can only leave a hook in place. */
static void mark_cases(const wp_listing *listing, uintptr_t table)
{
    int32_t distance;
    for (uintptr_t entry = table;
         wp_module_read(&listing->module, entry, &distance, sizeof distance) &&
         mark_case(listing, table + (uintptr_t)distance);)
        entry += sizeof distance;
    uintptr_t address;
    for (uintptr_t entry = table;
         wp_module_read(&listing->module, entry, &address, sizeof address) &&
         mark_case(listing, address);)
        entry += sizeof address;
}

static bool link_steps(wp_listing *listing)
{
    bool switches = false;
    for (size_t i = 0; i < listing->steps.count; i++) {
        wp_step *step = &listing->steps.items[i];
        resolve_slots(listing, step);
        switches |= step->flow == WP_FLOW_SWITCH;
        if (step->flow != WP_FLOW_JUMP && step->flow != WP_FLOW_BRANCH)
            continue;
        /* A jump into the middle of an instruction means that the listing is not what runs. */
        wp_step *target = step_at(listing, step->operand);
        if (!target)
            return false;
        target->is_target = true;
        step->target = (uint32_t)(target - listing->steps.items);
    }
    for (size_t i = 0; switches && i < listing->tables.count; i++)
        mark_cases(listing, listing->tables.items[i]);
    return true;
}

bool wp_listing_decode(wp_listing *listing, const wp_patcher *patcher, uintptr_t code)
{
    *listing = (wp_listing){0};
    if (!wp_module_at(code, &listing->module))
        return false;
    add_piece(listing, code);
    for (size_t i = 0; i < listing->piece_count; i++)
        if (!decode_piece(listing, patcher, &listing->pieces[i]))
            return false;
    return listing->piece_count && link_steps(listing);
}

void wp_listing_release(wp_listing *listing)
{
    WP_PAGED_RELEASE(listing->steps);
    WP_PAGED_RELEASE(listing->tables);
}
