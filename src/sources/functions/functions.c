#include "sources/functions/functions.h"

#include "base/hash.h"
#include "base/pages.h"
#include "base/scoped.h"
#include "code/patching/patcher.h"
#include "sources/functions/names.h"

#include <pthread.h>

/* A module while it is loaded. Another may take its dynamic table's address, but not its key. */
typedef struct {
    const void *dynamic;
    uint64_t key;
    wp_offset listed;
} module_in_memory;

/* The loader calls the program under its own lock, so that one is always taken before this. */
static struct {
    pthread_mutex_t lock;
    wp_map by_address, by_place;
    WP_ARRAY(module_in_memory) loaded;
    _Atomic wp_offset first_module;
    wp_function *last;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

static wp_function *find_loaded(uintptr_t address)
{
    pthread_mutex_lock(&known.lock);
    wp_function *function = wp_map_get(&known.by_address, address);
    bool is_loaded = function && WP_PEEK(function->loaded_address) == address;
    pthread_mutex_unlock(&known.lock);
    return is_loaded ? function : NULL;
}

/* Remembered, since wp_locate takes more stack than a signal handler should spare each time. */
static wp_offset find_module(const wp_loaded_module *module, uintptr_t code)
{
    pthread_mutex_lock(&known.lock);
    wp_offset listed = 0;
    for (size_t i = 0; i < known.loaded.count; i++)
        if (known.loaded.items[i].dynamic == module->dynamic)
            listed = known.loaded.items[i].listed;
    pthread_mutex_unlock(&known.lock);
    if (listed)
        return listed;
    listed = wp_locate(wp_profile.segment, &known.first_module, (const void *)code, &(uint64_t){0});
    module_in_memory found = {module->dynamic, wp_module_key(module), listed};
    pthread_mutex_lock(&known.lock);
    if (listed && !WP_PAGED_PUSH(known.loaded, found))
        listed = 0;
    pthread_mutex_unlock(&known.lock);
    return listed;
}

/* A library that is loaded again has the same functions, at other addresses. */
static wp_function *find_or_add(wp_offset module, uint64_t address)
{
    uint64_t key = wp_hash_word(wp_hash_word(WP_HASH_SEED, module), address);
    wp_function *function;
    for (; (function = wp_map_get(&known.by_place, key)); key++)
        if (function->module == module && function->address == address)
            return function;
    function = wp_profile_allocate(sizeof *function);
    if (!function || !wp_paged_map_put(&known.by_place, key, function))
        return NULL;
    function->module = module;
    function->address = address;
    function->number = known.last ? known.last->number + 1 : 0;
    wp_names_describe(function);
    atomic_store(known.last ? &known.last->next
                            : &wp_function_ledger_in(wp_profile.segment)->first_function,
                 wp_profile_offset(function));
    return known.last = function;
}

static void set_address(wp_function *function, uintptr_t address)
{
    atomic_store(&function->loaded_address, address);
    atomic_store(&function->live_address, address);
    if (atomic_load(&function->marks) & (WP_FUNCTION_SHORT | WP_FUNCTION_EXCLUDED))
        atomic_store(&function->live_address, 0);
}

/* Adds it if it is new. NULL for want of memory. */
static wp_function *function_at(uintptr_t address)
{
    wp_function *function = find_loaded(address);
    if (function)
        return function;

    wp_loaded_module module;
    wp_offset listed = wp_module_at(address, &module) ? find_module(&module, address) : 0;
    WP_HOLD(&known.lock);
    function = find_or_add(listed, listed ? address - module.base : address);
    if (!function || !wp_paged_map_put(&known.by_address, address, function))
        return NULL;
    set_address(function, address);
    return function;
}

static wp_function_tally *add_tally(wp_profiled_thread *self, uintptr_t address)
{
    wp_function *function = function_at(address);
    wp_function_tally *tally = function ? wp_map_get(&self->tallies, (uintptr_t)function) : NULL;
    if (function && !tally) {
        if (!(tally = wp_profile_allocate(sizeof *tally)) ||
            !wp_paged_map_put(&self->tallies, (uintptr_t)function, tally))
            return NULL;
        tally->function = wp_profile_offset(function);
        tally->next = WP_PEEK(self->shared->first_tally);
        atomic_store(&self->shared->first_tally, wp_profile_offset(tally));
    }
    return tally && wp_paged_map_put(&self->tallies, address, tally) ? tally : NULL;
}

wp_function_tally *wp_find_function_tally(wp_profiled_thread *self, uintptr_t address)
{
    wp_function_tally *tally = wp_map_get(&self->tallies, address);
    if (tally && WP_PEEK(wp_function_of(tally)->loaded_address) == address)
        return tally;
    wp_signal_block block;
    if (!wp_profile_begin_growth(&block))
        return NULL;
    tally = add_tally(self, address);
    wp_profile_end_growth(&block, tally);
    return tally;
}

void wp_function_judge(wp_function_tally *tally)
{
    wp_function *function = wp_function_of(tally);
    if (function->is_wanted || !WP_PEEK(wp_profile.policy.threshold)) {
        tally->batch = (wp_batch){.size = INT32_MAX};
    } else if (wp_policy_judge(&wp_profile.policy, &function->evidence, &tally->batch)) {
        atomic_fetch_or(&function->marks, WP_FUNCTION_SHORT);
        atomic_store(&function->live_address, 0);
    }
}

static bool is_off(uintptr_t address)
{
    const wp_function *function = find_loaded(address);
    return function && wp_function_is_filtered(function);
}

bool wp_function_unhook(wp_function *function, uintptr_t code, wp_function_hook *enter,
                        wp_function_hook *leave)
{
    static const uint32_t marks[] = {[WP_PATCH_UNREADABLE] = WP_FUNCTION_UNVERIFIED,
                                     [WP_PATCH_FORBIDDEN] = WP_FUNCTION_UNWRITABLE,
                                     [WP_PATCH_UNSUPPORTED] = WP_FUNCTION_UNSUPPORTED};
    wp_patcher patcher = {{(uintptr_t)enter, (uintptr_t)leave}, is_off};
    wp_patch_outcome outcome = wp_patch_around(&patcher, code);
    if (marks[outcome])
        atomic_fetch_or(&function->marks, marks[outcome]);
    return outcome != WP_PATCH_LATER;
}

static void forget_module(size_t index)
{
    wp_offset gone = known.loaded.items[index].listed;
    known.loaded.items[index] = known.loaded.items[--known.loaded.count];
    size_t cursor = 0;
    for (wp_function *function; (function = wp_map_next(&known.by_place, &cursor));)
        if (function->module == gone)
            set_address(function, 0);
}

static bool is_module(const wp_loaded_module *module, void *context)
{
    const module_in_memory *wanted = context;
    return module->dynamic == wanted->dynamic && wp_module_key(module) == wanted->key;
}

/*
 * Within the loader's walk, so that a module cannot come back between being missed and forgotten.
 * From the end, as forgetting one moves the last into its place.
 */
static bool forget_unloaded_modules(const wp_loaded_module *program, void *unused)
{
    (void)program, (void)unused;
    WP_HOLD(&known.lock);
    for (size_t i = known.loaded.count; i-- > 0;)
        if (!wp_find_module(is_module, &known.loaded.items[i]))
            forget_module(i);
    return true;
}

void wp_forget_unloaded_functions(void)
{
    if (atomic_load(&wp_profile.stage) != WP_PROFILE_ON)
        return;
    wp_signal_block block;
    wp_block_signals(&block);
    wp_find_module(forget_unloaded_modules, NULL);
    wp_restore_signals(&block);
}
