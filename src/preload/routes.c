#include "preload/routes.h"

#include "base/hash.h"
#include "ledger/unloads.h"
#include "preload/diverted.h"

wp_onward_call wp_onward[WP_CALL_COUNT];

/* Of the wrapper that has gone on to a tool, if any. Unlike a flag, it survives a longjmp. */
static WP_THREAD_LOCAL const void *onward_frame;
static WP_THREAD_LOCAL bool skips_tools;

static bool is_inside(const void *open_frame, const void *frame)
{
    return (uintptr_t)frame < (uintptr_t)open_frame;
}

static WP_COLD bool is_programs_code(const void *caller)
{
    wp_loaded_module module;
    /* Code that was compiled at run time is in no module. */
    return !wp_module_at((uintptr_t)caller, &module) ||
           !(wp_is_mpis_own(&module) || wp_module_is_wattpath(&module) ||
             wp_module_symbol(&module, WP_BACKEND_SYMBOL));
}

bool wp_is_programs_call(wp_origin origin)
{
    enum { KEPT = 512 };
    /* Each is an address with the count of unloads, and the answer for it in one more bit. */
    static _Atomic uintptr_t answers[KEPT];
    const void *caller = origin.caller, *frame = origin.frame;
    const wp_thread *thread = wp_this_thread;
    if (is_inside(onward_frame, frame) || is_inside(wp_open_binding.frame, frame))
        return false;
    /* Within a call, only a program that is known to take these ways may be in a callback. */
    static atomic_bool is_known_way;
    if (thread && is_inside(thread->open_frame, frame) && !WP_PEEK(is_known_way))
        return false;
    uintptr_t key = (uintptr_t)caller << 1 ^ (uintptr_t)wp_unloads() << 48;
    _Atomic uintptr_t *kept = &answers[(wp_hash_word(WP_HASH_SEED, key) >> 32) % KEPT];
    uintptr_t answer = WP_PEEK(*kept);
    if ((answer | 1) != (key | 1)) {
        answer = key | is_programs_code(caller);
        WP_POKE(*kept, answer);
        if (answer & 1)
            WP_POKE(is_known_way, true);
    }
    return answer & 1;
}

void wp_skip_tools(wp_call_id call)
{
    skips_tools = wp_onward[call].next;
}

wp_onward_step wp_onward_begin(wp_call_id call)
{
    wp_onward_step step = {skips_tools ? wp_onward[call].profiled : wp_onward[call].next,
                           onward_frame};
    skips_tools = false;
    /* One above, since a tool that jumps to the MPI makes its call from this same depth. */
    onward_frame = (const char *)__builtin_dwarf_cfa() + 1;
    return step;
}

void wp_onward_end(const void *outer_frame)
{
    onward_frame = outer_frame;
}
