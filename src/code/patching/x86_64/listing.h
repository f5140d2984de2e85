/* One machine function, decoded, and reduced to what decides the first argument of its hooks. */
#pragma once

#include "base/pages.h"
#include "code/module.h"
#include "code/patching/patcher.h"

/* A cell is a general register, by its number in the encoding, or a slot in the stack frame. */
enum {
    WP_REGISTER_COUNT = 16,
    WP_CELL_LIMIT = 64,
    WP_NO_CELL = -1,
    WP_FIRST_ARGUMENT = 7,
    WP_CALLER_SAVED = 0x0fc7
};

typedef enum {
    WP_FLOW_NEXT,
    WP_FLOW_PADDING, /* like NEXT, but nothing leads here unless a jump or its neighbour does */
    WP_FLOW_BRANCH,  /* to `target`, or the next */
    WP_FLOW_JUMP,    /* to `target` */
    WP_FLOW_SWITCH,  /* to any step that is_case */
    WP_FLOW_END
} wp_flow;

typedef enum { WP_MOVE_NONE, WP_MOVE_CONSTANT, WP_MOVE_COPY, WP_MOVE_PERHAPS } wp_move;

/* Bytes of the stack frame, relative to rsp or rbp. */
typedef struct {
    int32_t offset;
    uint8_t base, size; /* no size, no slot */
} wp_argument_slot;

typedef struct {
    uintptr_t address;
    uintptr_t operand;  /* the constant that it moves, or the address that it jumps to */
    uint64_t clobbered; /* one bit for each cell */
    wp_argument_slot loaded, stored;
    uint32_t target; /* a step */
    int8_t to, from; /* cells */
    uint8_t flow, move;
    bool is_target, is_case;
    /* For the call of a hook: where a byte goes to remove it, and which. */
    bool is_hook;
    uint8_t patch_offset, patch_byte;
} wp_step;

/* A compiler may split off a function's cold code. */
typedef struct {
    uintptr_t begin, end;
    size_t first_step, end_step;
} wp_piece;

typedef struct {
    wp_loaded_module module;
    wp_piece pieces[4];
    size_t piece_count;
    WP_ARRAY(wp_step) steps;
    WP_ARRAY(uintptr_t) tables; /* addresses at which a switch may have its jump table */
    wp_argument_slot slots[WP_CELL_LIMIT - WP_REGISTER_COUNT];
    size_t slot_count;
} wp_listing;

/* Release it after a failure too. */
bool wp_listing_decode(wp_listing *listing, const wp_patcher *patcher, uintptr_t code);
void wp_listing_release(wp_listing *listing);
