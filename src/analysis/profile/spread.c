#include "analysis/profile/spread.h"

#include "analysis/profile/libraries.h"

#include <stdlib.h>

/* Of a caller's excess: what makes one callee stand for it, and the least that is worth naming. */
#define MOST_EXCESS (2.0 / 3)
#define LEAST_EXCESS 0.05
/* Of the caller's ratio of excess to time. Below it lies a helper that balanced code calls too. */
#define LEAST_RATIO 0.75

/* Recursion could lead in a circle. */
enum { MOST_DEPTH = 16 };

/* For each node of the tree, the nearest function of the program above it, or NULL. */
typedef const wp_hotspot *caller_of_node;

typedef struct {
    const wp_hotspot *largest[WP_VERDICT_PARTS];
    size_t count;
    double excess_seconds; /* of all, listed or not */
} callees;

static bool is_of_program(const wp_hotspot *function)
{
    return !function->is_stand_in && !function->is_nearest && !wp_is_library_code(function);
}

static caller_of_node *find_callers(const wp_profile *profile)
{
    const wp_stack_node *nodes = profile->tree.items;
    caller_of_node *callers = calloc(profile->tree.count, sizeof(caller_of_node));
    for (size_t i = 0; callers && i < profile->tree.count; i++) {
        size_t above = nodes[i].caller;
        if (above != WP_NO_CALLER)
            callers[i] =
                is_of_program(nodes[above].function) ? nodes[above].function : callers[above];
    }
    return callers;
}

static bool shares_imbalance(const wp_hotspot *callee, const wp_hotspot *caller)
{
    return callee != caller && callee->excess_seconds > 0 && is_of_program(callee) &&
           callee->excess_seconds / callee->path_seconds >=
               LEAST_RATIO * caller->excess_seconds / caller->path_seconds;
}

static void add_callee(callees *found, const wp_hotspot *callee)
{
    found->excess_seconds += callee->excess_seconds;
    size_t at = found->count;
    for (; at && found->largest[at - 1]->excess_seconds < callee->excess_seconds; at--)
        if (at < WP_VERDICT_PARTS)
            found->largest[at] = found->largest[at - 1];
    if (at < WP_VERDICT_PARTS)
        found->largest[at] = callee;
    found->count = WP_MIN(found->count + 1, WP_VERDICT_PARTS);
}

static bool find_callees(const wp_profile *profile, const caller_of_node *callers,
                         const wp_hotspot *caller, callees *found)
{
    wp_map seen = {0};
    bool whole = true;
    *found = (callees){0};
    for (size_t i = 0; whole && i < profile->tree.count; i++) {
        const wp_hotspot *callee = profile->tree.items[i].function;
        if (!callers[i] || callers[i] != caller || wp_map_get(&seen, (uintptr_t)callee) ||
            !shares_imbalance(callee, caller))
            continue;
        whole = wp_map_put(&seen, (uintptr_t)callee, found);
        add_callee(found, callee);
    }
    wp_map_clear(&seen, NULL);
    return whole;
}

static bool has_one_main_callee(const wp_hotspot *caller, const callees *found)
{
    return found->count &&
           found->largest[0]->excess_seconds >= MOST_EXCESS * caller->excess_seconds;
}

/* Passes the functions that only hand the work on. NULL for want of memory. */
static const wp_hotspot *descend(const wp_profile *profile, const caller_of_node *callers,
                                 const wp_hotspot *function)
{
    for (int depth = 0; depth < MOST_DEPTH; depth++) {
        callees below;
        if (!find_callees(profile, callers, function, &below))
            return NULL;
        if (!has_one_main_callee(function, &below))
            break;
        function = below.largest[0];
    }
    return function;
}

static void add_part(wp_spread *spread, const wp_hotspot *part)
{
    for (size_t i = 0; i < spread->count; i++)
        if (spread->parts[i] == part)
            return;
    if (part != spread->caller)
        spread->parts[spread->count++] = part;
}

bool wp_find_spread(const wp_profile *profile, const wp_hotspot *caller, wp_spread *spread)
{
    *spread = (wp_spread){caller};
    caller_of_node *callers = find_callers(profile);
    callees found;
    bool whole = callers && find_callees(profile, callers, caller, &found);
    bool is_spread = whole && !has_one_main_callee(caller, &found) &&
                     found.excess_seconds > caller->excess_seconds / 2;
    for (size_t i = 0; is_spread && whole && i < found.count; i++) {
        if (i && found.largest[i]->excess_seconds < LEAST_EXCESS * caller->excess_seconds)
            break;
        const wp_hotspot *part = descend(profile, callers, found.largest[i]);
        if ((whole = part))
            add_part(spread, part);
    }
    free(callers);
    return whole;
}
