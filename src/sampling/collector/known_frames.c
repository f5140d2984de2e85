#include "sampling/collector/known_frames.h"

#include "base/hash.h"
#include "base/map.h"

typedef struct {
    wp_return frame;
    uint64_t next_slot, generation;
} entry;

static entry table[2048];
static uint64_t generation = 1;
static wp_map sizes; /* by return address */
#define VARIES ((void *)UINTPTR_MAX)

static entry *entry_for(wp_return frame)
{
    return &table[(wp_hash_word(frame.address, frame.slot << 20) >> 32) % WP_COUNT_OF(table)];
}

void wp_known_frames_add(wp_return frame, uint64_t next_slot)
{
    /* An array of varying length may hold an earlier call's return address where this one's was. */
    void *size = (void *)(uintptr_t)(next_slot ? next_slot - frame.slot : 1);
    const void *before = wp_map_get(&sizes, frame.address);
    bool varies = before && before != size;
    generation += varies && before != VARIES;
    if (wp_map_put(&sizes, frame.address, varies ? VARIES : size) && !varies)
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
    wp_map_clear(&sizes, NULL);
}
