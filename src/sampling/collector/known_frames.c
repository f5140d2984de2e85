#include "sampling/collector/known_frames.h"

#include "base/hash.h"

typedef struct {
    wp_return frame;
    uint64_t next_slot, generation;
} entry;

static entry table[2048];
static uint64_t generation = 1;

static entry *entry_for(wp_return frame)
{
    return &table[(wp_hash_word(frame.address, frame.slot << 20) >> 32) % WP_COUNT_OF(table)];
}

void wp_known_frames_add(wp_return frame, uint64_t next_slot)
{
    *entry_for(frame) = (entry){frame, next_slot, generation};
}

size_t wp_known_frames_follow(const wp_stack_view *stack, wp_return frame, uint64_t *addresses,
                              size_t limit)
{
    for (size_t count = 0; count < limit;) {
        const entry *known = entry_for(frame);
        if (known->generation != generation || known->frame.address != frame.address ||
            known->frame.slot != frame.slot)
            return 0;
        addresses[count++] = frame.address;
        if (!known->next_slot)
            return count;
        frame.slot = known->next_slot;
        if (!wp_stack_view_read(stack, frame.slot, &frame.address))
            return 0;
    }
    return 0;
}

void wp_known_frames_forget(void)
{
    generation++;
}
