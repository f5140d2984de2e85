#include "centre/yield.h"

#include "os/futex.h"
#include "os/segment.h"

#include <stdlib.h>

#define VARIABLE "WATTPATH_RUN_YIELD"

_Atomic uint32_t *wp_yield_open(void)
{
    wp_segment *segment = wp_segment_create(WP_SEGMENT_ROOT + sizeof(uint32_t), true);
    if (!segment || setenv(VARIABLE, wp_segment_word_of(segment).text, true) != 0)
        return NULL;
    return wp_segment_at(segment, WP_SEGMENT_ROOT);
}

void wp_yield_ask(void)
{
    wp_segment *segment = wp_segment_attach_word(getenv(VARIABLE));
    if (!segment)
        return;
    _Atomic uint32_t *state = wp_segment_at(segment, WP_SEGMENT_ROOT);
    if (atomic_compare_exchange_strong(state, &(uint32_t){WP_YIELD_NOT_ASKED}, WP_YIELD_ASKED)) {
        wp_futex_wake(state);
        wp_futex_await(state, WP_YIELD_ASKED, wp_monotonic_ns() + WP_NS_PER_S);
    }
    wp_segment_detach(segment);
}
