/* A whole source of data, as docs/architecture.md describes one: it counts ticks on any thread. */
#pragma once

#include "job/source.h"
#include "ledger/recorder.h"

WP_RECORD(tick_record, WP_NUMBER(ticks), WP_NUMBER(is_last));
static const wp_record_layout tick_layout = {"ticks", tick_record_fields};

typedef _Atomic int64_t tick_count;
static _Atomic(tick_count *) own_ticks;

static inline void begin_ticks(void)
{
    own_ticks = wp_ledger_add_part(wp_recorder.segment, "ticks", sizeof(tick_count));
}

static inline void tick(void)
{
    tick_count *count = own_ticks;
    if (count && wp_recorder.recording)
        atomic_fetch_add(count, 1);
}

static inline void save_ticks(const wp_rank_view *rank, wp_save *save)
{
    tick_count *count = wp_ledger_part(rank->ledger, "ticks");
    if (count)
        wp_write_own(save->file, &tick_layout, &(tick_record){*count, save->is_last});
}

static const wp_source tick_source = {.begin = begin_ticks, .save_rank = save_ticks};
