#include "code/patching/x86_64/arguments.h"

#include <string.h>

enum { STATE_LIMIT_BYTES = 64 << 20 };

/*
 * What a cell can hold. No choice at all means that it is as the unwinder has restored it: at a
 * landing pad, a cell that survives calls has what it had before, and adds no choice of its own.
 */
enum { ANYTHING = WP_CHOICE_LIMIT + 1 };

typedef struct {
    size_t count;
    uintptr_t choices[WP_CHOICE_LIMIT];
} value;

typedef struct {
    size_t first_step;
    bool reached, changed;
} block;

typedef struct {
    const wp_listing *listing;
    size_t cell_count, block_count;
    block *blocks;
    uint32_t *block_of_step;
    /* At the start of each block; then that of all switches together; then one to work on. */
    value *states;
    bool switched;
} analysis;

static value *state_of(const analysis *self, size_t index)
{
    return self->states + index * self->cell_count;
}

static bool widen(value *known, const value *more)
{
    size_t before = known->count;
    if (more->count == ANYTHING)
        known->count = ANYTHING;
    for (size_t i = 0; known->count != ANYTHING && i < more->count; i++) {
        size_t k = 0;
        while (k < known->count && known->choices[k] != more->choices[i])
            k++;
        if (k == known->count && known->count++ < WP_CHOICE_LIMIT)
            known->choices[k] = more->choices[i];
    }
    return known->count != before;
}

static bool merge(const analysis *self, size_t index, const value *state)
{
    bool changed = false;
    for (size_t cell = 0; cell < self->cell_count; cell++)
        changed |= widen(&state_of(self, index)[cell], &state[cell]);
    return changed;
}

static void flow_into(const analysis *self, size_t index, const value *state)
{
    block *next = &self->blocks[index];
    next->changed |= merge(self, index, state) || !next->reached;
    next->reached = true;
}

static void flow_into_cases(analysis *self, const value *state)
{
    if (!merge(self, self->block_count, state) && self->switched)
        return;
    self->switched = true;
    for (size_t i = 0; i < self->block_count; i++)
        if (self->listing->steps.items[self->blocks[i].first_step].is_case)
            flow_into(self, i, state);
}

static void clobber(value *state, uint64_t cells)
{
    for (; cells; cells &= cells - 1)
        state[__builtin_ctzll(cells)].count = ANYTHING;
}

static void execute(const wp_step *step, value *state)
{
    bool moves = step->move != WP_MOVE_NONE && step->to != WP_NO_CELL;
    value result = {ANYTHING};
    if (step->move == WP_MOVE_CONSTANT)
        result = (value){1, {step->operand}};
    else if (moves && step->from != WP_NO_CELL && state[step->from].count)
        result = state[step->from];
    if (moves && step->move == WP_MOVE_PERHAPS)
        widen(&result, state[step->to].count ? &state[step->to] : &(value){ANYTHING});
    clobber(state, step->clobbered);
    if (moves)
        state[step->to] = result;
}

static bool falls_through(const wp_step *step)
{
    return step->flow <= WP_FLOW_BRANCH;
}

static void run_block(analysis *self, size_t index, wp_hook_visitor *visit, void *context)
{
    value *state = state_of(self, self->block_count + 1);
    memcpy(state, state_of(self, index), self->cell_count * sizeof *state);
    self->blocks[index].changed = false;
    for (size_t i = self->blocks[index].first_step;; i++) {
        const wp_step *step = &self->listing->steps.items[i];
        const value *argument = &state[WP_FIRST_ARGUMENT];
        if (visit && step->is_hook && argument->count && argument->count != ANYTHING)
            visit(context, step, argument->choices, argument->count);
        execute(step, state);
        if (step->flow == WP_FLOW_BRANCH || step->flow == WP_FLOW_JUMP)
            flow_into(self, self->block_of_step[step->target], state);
        if (step->flow == WP_FLOW_SWITCH)
            flow_into_cases(self, state);
        if (!falls_through(step))
            return;
        if (self->block_of_step[i + 1] != index) {
            flow_into(self, index + 1, state);
            return;
        }
    }
}

static void settle(analysis *self)
{
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < self->block_count; i++)
            if (self->blocks[i].changed) {
                run_block(self, i, NULL, NULL);
                again = true;
            }
    }
}

static void enter_from_outside(const analysis *self, size_t index)
{
    clobber(state_of(self, index), WP_CALLER_SAVED);
    self->blocks[index].reached = self->blocks[index].changed = true;
}

/* The entry first, then the landing pads, and last whatever loops only they are the start of. */
static void reach_all(analysis *self)
{
    enter_from_outside(self, 0);
    settle(self);
    for (int targets_too = 0; targets_too < 2; targets_too++) {
        for (size_t i = 0; i < self->block_count; i++)
            if (!self->blocks[i].reached &&
                (targets_too || !self->listing->steps.items[self->blocks[i].first_step].is_target))
                enter_from_outside(self, i);
        settle(self);
    }
}

static void find_blocks(analysis *self)
{
    bool is_cut_off = true;
    for (size_t i = 0; i < self->listing->steps.count; i++) {
        const wp_step *step = &self->listing->steps.items[i];
        if (!i || step->is_target || (is_cut_off && step->flow != WP_FLOW_PADDING)) {
            self->blocks[self->block_count++].first_step = i;
            is_cut_off = false;
        }
        self->block_of_step[i] = (uint32_t)(self->block_count - 1);
        is_cut_off |= !falls_through(step);
    }
}

bool wp_visit_known_hooks(const wp_listing *listing, wp_hook_visitor *visit, void *context)
{
    size_t step_count = listing->steps.count, state_bytes = 0;
    analysis self = {listing, WP_REGISTER_COUNT + listing->slot_count,
                     .blocks = wp_pages_take(step_count * sizeof(block)),
                     .block_of_step = wp_pages_take(step_count * sizeof(uint32_t))};
    if (self.blocks && self.block_of_step) {
        find_blocks(&self);
        state_bytes = (self.block_count + 2) * self.cell_count * sizeof(value);
        self.states = state_bytes <= STATE_LIMIT_BYTES ? wp_pages_take(state_bytes) : NULL;
    }
    bool possible = self.states != NULL;
    if (possible)
        reach_all(&self);
    for (size_t i = 0; possible && i < self.block_count; i++)
        run_block(&self, i, visit, context);
    wp_pages_give_back(self.states, state_bytes);
    wp_pages_give_back(self.block_of_step, step_count * sizeof(uint32_t));
    wp_pages_give_back(self.blocks, step_count * sizeof(block));
    return possible;
}
