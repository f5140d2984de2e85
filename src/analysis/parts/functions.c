#include "analysis/parts/functions.h"

#include "analysis/parts/lists.h"
#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

static void add_waiting(wp_function_summary *function, const wp_function_record *record)
{
    int64_t waiting_ns = WP_MIN(record->waiting_ns, record->exclusive_ns);
    function->useful_seconds += wp_seconds((double)(record->exclusive_ns - waiting_ns));
    function->waiting_seconds += wp_seconds((double)waiting_ns);
    function->idle_seconds += wp_seconds((double)record->idle_ns);
    function->useful_j += (double)record->useful_uj / 1e6;
    function->waiting_j += (double)record->waiting_uj / 1e6;
    function->idle_j += (double)record->idle_uj / 1e6;
}

bool wp_functions_add(wp_functions *functions, wp_places *places, const wp_function_record *record)
{
    const wp_place *place =
        wp_places_find(places, record->module, record->build_id, record->address);
    wp_function_summary *function = wp_map_get(&functions->by_place, (uintptr_t)place);
    if (place && !function)
        function =
            WP_ADD_KEYED(functions->list, &functions->by_place, (uintptr_t)place, sizeof *function);
    if (!function)
        return false;
    function->place = place;
    function->calls += (double)record->calls;
    function->inclusive_seconds += wp_seconds((double)record->inclusive_ns);
    function->exclusive_seconds += wp_seconds((double)record->exclusive_ns);
    function->inclusive_j += (double)record->inclusive_uj / 1e6;
    function->exclusive_j += (double)record->exclusive_uj / 1e6;
    function->marks |= record->marks;
    if (record->waiting_ns == WP_UNKNOWN || record->idle_uj == WP_UNKNOWN)
        functions->lacks_waiting = true;
    else
        add_waiting(function, record);
    return true;
}

static int longest_first(const void *a, const void *b)
{
    const wp_function_summary *left = *(wp_function_summary *const *)a;
    const wp_function_summary *right = *(wp_function_summary *const *)b;
    int order = WP_ORDER(right->exclusive_seconds, left->exclusive_seconds);
    if (!order)
        order = strcmp(left->place->record.module, right->place->record.module);
    return order ? order : WP_ORDER(left->place->record.address, right->place->record.address);
}

static int most_useful_first(const void *a, const void *b)
{
    int order = WP_ORDER((*(wp_function_summary *const *)b)->useful_seconds,
                         (*(wp_function_summary *const *)a)->useful_seconds);
    return order ? order : longest_first(a, b);
}

void wp_functions_finish(wp_functions *functions, bool has_useful)
{
    functions->lacks_waiting |= !has_useful;
    WP_SORT(functions->list, functions->lacks_waiting ? longest_first : most_useful_first);
    for (size_t i = 0; i < functions->list.count; i++) {
        int64_t marks = functions->list.items[i]->marks;
        if (marks & WP_FUNCTION_EXCLUDED)
            functions->excluded_count++;
        else if (marks & WP_FUNCTION_SHORT)
            functions->short_count++;
    }
}

void wp_functions_release(wp_functions *functions)
{
    free(functions->list.items);
    wp_map_clear(&functions->by_place, free);
}

const char *wp_function_name(const wp_function_summary *function, wp_sentence *spare)
{
    const wp_place_record *place = &function->place->record;
    if (*place->function)
        return place->function;
    *spare = (wp_sentence){0};
    wp_say(spare, "%.255s%s0x%" PRIx64, basename(place->module), *place->module ? "+" : "",
           place->address);
    return spare->text;
}

wp_sentence wp_say_remaining_hooks(const wp_functions *functions)
{
    static const struct {
        int64_t mark;
        const char *cause;
    } causes[] = {
        {WP_FUNCTION_UNSUPPORTED, "this wattpath cannot patch code, which takes x86-64 and Zydis"},
        {WP_FUNCTION_UNWRITABLE, "the system does not let the program's code be written"},
        {WP_FUNCTION_UNVERIFIED, "their machine code could not be verified"}};
    wp_sentence words = {0};
    int64_t explained = 0;
    for (size_t k = 0; k < WP_COUNT_OF(causes); explained |= causes[k++].mark) {
        size_t count = 0;
        for (size_t i = 0; i < functions->list.count; i++) {
            int64_t marks = functions->list.items[i]->marks;
            count += (marks & causes[k].mark) && !(marks & explained);
        }
        if (count)
            wp_say(&words,
                   "%sHooks of %zu filtered function%s return early instead of being removed: %s.",
                   *words.text ? " " : "", count, wp_plural(count), causes[k].cause);
    }
    return words;
}
