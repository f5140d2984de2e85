#include "code/patching/patcher.h"

#include "base/clock.h"
#include "code/patching/x86_64/arguments.h"

/* Patching may take this much CPU time at once, and earns it back as a share of the run. */
#define ALLOWANCE_NS (200 * WP_NS_PER_MS)
enum { RUN_PER_PATCHING = 10 };

static _Atomic bool patching;
static _Atomic int64_t earned_back_ns; /* the moment from which the allowance is whole again */

typedef struct {
    const wp_patcher *patcher;
    const wp_loaded_module *module;
    bool forbidden;
} hook_removal;

static void remove_if_off(void *context, const wp_step *hook, const uintptr_t *functions,
                          size_t count)
{
    hook_removal *self = context;
    for (size_t i = 0; i < count; i++)
        if (self->forbidden || !self->patcher->is_off(functions[i]))
            return;
    self->forbidden = !wp_module_write_code(self->module, hook->address + hook->patch_offset,
                                            &hook->patch_byte, 1);
}

static wp_patch_outcome patch(const wp_patcher *patcher, uintptr_t code)
{
    wp_listing listing;
    hook_removal self = {patcher, &listing.module};
    bool readable = wp_listing_decode(&listing, patcher, code) &&
                    wp_visit_known_hooks(&listing, remove_if_off, &self);
    wp_listing_release(&listing);
    if (!readable)
        return WP_PATCH_UNREADABLE;
    return self.forbidden ? WP_PATCH_FORBIDDEN : WP_PATCH_DONE;
}

wp_patch_outcome wp_patch_around(const wp_patcher *patcher, uintptr_t code)
{
    if (WP_PEEK(patching))
        return WP_PATCH_LATER;
    int64_t now_ns = wp_monotonic_ns();
    if (WP_PEEK(earned_back_ns) - now_ns > ALLOWANCE_NS * RUN_PER_PATCHING ||
        atomic_exchange(&patching, true))
        return WP_PATCH_LATER;
    int64_t began_ns = wp_thread_cpu_ns();
    wp_patch_outcome outcome = patch(patcher, code);
    WP_POKE(earned_back_ns, WP_MAX(WP_PEEK(earned_back_ns), now_ns) +
                                (wp_thread_cpu_ns() - began_ns) * RUN_PER_PATCHING);
    atomic_store(&patching, false);
    return outcome;
}
