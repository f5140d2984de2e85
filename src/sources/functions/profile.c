#include "sources/functions/profile.h"

wp_profile_state wp_profile;

void *wp_profile_allocate(size_t size)
{
    wp_offset offset = wp_segment_allocate(wp_profile.segment, size);
    if (!offset)
        atomic_store(&wp_function_ledger_in(wp_profile.segment)->overflowed, true);
    return wp_segment_at(wp_profile.segment, offset);
}

bool wp_profile_begin_growth(wp_signal_block *block)
{
    if (WP_PEEK(wp_function_ledger_in(wp_profile.segment)->overflowed))
        return false;
    wp_block_signals(block);
    return true;
}

bool wp_profile_end_growth(const wp_signal_block *block, bool has_succeeded)
{
    if (!has_succeeded)
        atomic_store(&wp_function_ledger_in(wp_profile.segment)->overflowed, true);
    wp_restore_signals(block);
    return has_succeeded;
}
