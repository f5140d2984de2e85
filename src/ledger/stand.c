#include "ledger/stand.h"

#include "base/scoped.h"
#include "ledger/sites.h"

#include <string.h>

/* Code that belongs to no module gets a range of its own, so that it is not searched for again. */
static WP_COLD wp_code_range range_of(const void *caller)
{
    WP_KEEP_ERRNO;
    const wp_code_range unknown = {(uintptr_t)caller, 1, 0};
    wp_loaded_module loaded;
    uint64_t address;
    wp_offset module = wp_locate(wp_recorder.segment, &wp_recorder.first_module, caller, &address);
    if (!module || !wp_module_at((uintptr_t)caller, &loaded))
        return unknown;
    for (const ElfW(Phdr) *part = loaded.headers; part < loaded.headers + loaded.header_count;
         part++)
        if (part->p_type == PT_LOAD && address - part->p_vaddr < part->p_memsz &&
            part->p_vaddr + part->p_memsz <= UINT32_MAX)
            return (wp_code_range){loaded.base + part->p_vaddr, part->p_memsz,
                                   (uint64_t)module << 32 | part->p_vaddr};
    return unknown;
}

static const wp_code_range *find_range(wp_stand *stand, const void *caller)
{
    uint32_t unloads = wp_unloads();
    if (WP_UNLIKELY(stand->ranges_unloads != unloads)) {
        memset(stand->ranges, 0, sizeof stand->ranges);
        stand->ranges_unloads = unloads;
        stand->ranges_added = 0;
    }
    for (size_t i = 0; i < WP_STAND_CODE_RANGES; i++)
        if ((uintptr_t)caller - stand->ranges[i].begin < stand->ranges[i].size)
            return &stand->ranges[i];
    wp_code_range *range = &stand->ranges[stand->ranges_added++ % WP_STAND_CODE_RANGES];
    *range = range_of(caller);
    return range;
}

uint64_t wp_stand_find_place(wp_stand *stand, const void *caller)
{
    const wp_code_range *range = find_range(stand, caller);
    stand->code_begin = range->begin;
    stand->code_place = range->place;
    WP_POKE(stand->code_size, range->size);
    return range->place + ((uintptr_t)caller - range->begin);
}

void wp_stand_restart(wp_stand *stand, bool is_idle)
{
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    wp_stand_leave(stand, clock_ns);
    wp_stand_wait(stand, is_idle ? WP_CONSTRUCT_LAST_IDLE | WP_STAND_WORKER : WP_STAND_NO_KIND,
                  NULL, clock_ns);
    if (!is_idle)
        wp_stand_leave(stand, clock_ns);
}
