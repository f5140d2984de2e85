#include "analysis/profile/figures.h"

#include "analysis/parts/lists.h"

#include <string.h>

/* Ticks are stored in whole microseconds. */
#define ROUNDING 1e-3

/* Of a node with all that it calls. */
typedef struct {
    double kind_seconds[WP_TIME_KINDS], counted_seconds, joules, path_seconds;
    size_t first_callee, next_callee; /* 0 for none, as node 0 is no callee */
} subtree;

static void add_frame(wp_profile *profile, const wp_frame *frame, const wp_frame_layout *layout)
{
    profile->seconds += frame->seconds;
    profile->kind_seconds[frame->kind] += frame->seconds;
    if (layout->is_cut)
        profile->cut_seconds += frame->seconds;
    if (!frame->place && frame->stand_in == WP_FRAME_UNSAMPLED)
        profile->unsampled_seconds += frame->seconds;
}

static void spread_frames(wp_summary *summary, const wp_layout *layout, subtree *sums)
{
    wp_profile *profile = &summary->profile;
    for (size_t i = 0; i < summary->stacks.frames.count; i++) {
        const wp_frame *frame = &summary->stacks.frames.items[i];
        const wp_frame_layout *own = &layout->frames[i];
        add_frame(profile, frame, own);
        for (size_t k = own->first; k < own->first + own->count; k++) {
            const wp_placement *at = &layout->placements.items[k];
            double seconds = at->share * frame->seconds;
            profile->tree.items[at->node].seconds += seconds;
            profile->tree.items[at->node].joules +=
                profile->has_joules ? at->share * frame->joules : 0;
            sums[at->node].kind_seconds[frame->kind] += seconds;
            sums[at->node].counted_seconds += own->is_uncounted ? 0 : seconds;
        }
    }
}

static void note_tick(wp_profile *profile, size_t node, uint64_t tick)
{
    for (; node != WP_NO_CALLER && !profile->tree.items[node].function->path_tick;
         node = profile->tree.items[node].caller)
        ((wp_hotspot *)profile->tree.items[node].function)->path_tick = tick;
}

static void spread_path(wp_profile *profile, const wp_layout *layout, const wp_sampled_path *path)
{
    profile->tree.items[layout->stackless].path_seconds = path->stackless_seconds;
    for (size_t i = 0; i < path->samples.count; i++) {
        const wp_frame_layout *own = &layout->frames[path->samples.items[i].frame];
        for (size_t k = own->first; k < own->first + own->count; k++) {
            const wp_placement *at = &layout->placements.items[k];
            profile->tree.items[at->node].path_seconds +=
                at->share * path->samples.items[i].seconds;
            note_tick(profile, at->node, path->samples.items[i].tick);
        }
    }
    /* The path's samples were stretched to its length, but no code has more on it than in all. */
    for (size_t i = 0; i < profile->tree.count; i++) {
        wp_stack_node *node = &profile->tree.items[i];
        if (i == layout->stackless || node->path_seconds <= node->seconds * (1 + ROUNDING))
            continue;
        profile->tree.items[layout->stackless].path_seconds += node->path_seconds - node->seconds;
        node->path_seconds = node->seconds;
    }
}

static void sum_subtrees(const wp_profile *profile, subtree *sums)
{
    for (size_t i = profile->tree.count; i-- > 0;) {
        const wp_stack_node *node = &profile->tree.items[i];
        sums[i].joules += node->joules;
        sums[i].path_seconds += node->path_seconds;
        if (node->caller == WP_NO_CALLER)
            continue;
        subtree *caller = &sums[node->caller];
        for (int kind = 0; kind < WP_TIME_KINDS; kind++)
            caller->kind_seconds[kind] += sums[i].kind_seconds[kind];
        caller->counted_seconds += sums[i].counted_seconds;
        caller->joules += sums[i].joules;
        caller->path_seconds += sums[i].path_seconds;
        sums[i].next_callee = caller->first_callee;
        caller->first_callee = i;
    }
}

/* A recursive call is in the inclusive figures of the outermost one already. */
static void enter(const wp_stack_node *node, const subtree *sum, size_t depth)
{
    wp_hotspot *function = (wp_hotspot *)node->function;
    function->seconds += node->seconds;
    function->joules += node->joules;
    function->own_path_seconds += node->path_seconds;
    if (function->open_calls++)
        return;
    for (int kind = 0; kind < WP_TIME_KINDS; kind++) {
        function->kind_seconds[kind] += sum->kind_seconds[kind];
        function->inclusive_seconds += sum->kind_seconds[kind];
    }
    function->counted_seconds += sum->counted_seconds;
    function->inclusive_joules += sum->joules;
    function->path_seconds += sum->path_seconds;
    function->path_depth += (double)depth * sum->path_seconds;
}

/* Uses up the lists of callees. */
static void credit_functions(const wp_stack_node *nodes, subtree *sums, size_t root)
{
    size_t depth = 0;
    enter(&nodes[root], &sums[root], depth);
    for (size_t node = root; node != WP_NO_CALLER;) {
        size_t callee = sums[node].first_callee;
        if (callee) {
            sums[node].first_callee = sums[callee].next_callee;
            enter(&nodes[callee], &sums[callee], ++depth);
            node = callee;
        } else {
            ((wp_hotspot *)nodes[node].function)->open_calls--;
            node = nodes[node].caller;
            depth--;
        }
    }
}

double wp_waiting_watts(const wp_summary *summary)
{
    const wp_ladder *time = &summary->thread_seconds, *energy = &summary->joules;
    double seconds = wp_ladder_total(time) - wp_ladder_useful(time);
    double joules = wp_ladder_total(energy) - wp_ladder_useful(energy);
    return seconds > 0 && joules > 0 ? joules / seconds * (double)summary->threads.count : 0;
}

static void find_excess(wp_summary *summary)
{
    double watts = summary->profile.has_excess_joules ? wp_waiting_watts(summary) : 0;
    for (size_t i = 0; i < summary->profile.hotspots.count; i++) {
        wp_hotspot *function = summary->profile.hotspots.items[i];
        double mean = function->counted_seconds / (double)summary->threads.count;
        function->excess_seconds = WP_MAX(function->path_seconds - mean, 0);
        function->excess_joules = function->excess_seconds * watts;
    }
}

bool wp_sum_profile(wp_summary *summary, const wp_layout *layout, const wp_sampled_path *path)
{
    wp_profile *profile = &summary->profile;
    subtree *sums = calloc(profile->tree.count, sizeof *sums);
    if (!sums)
        return false;
    spread_frames(summary, layout, sums);
    spread_path(profile, layout, path);
    sum_subtrees(profile, sums);
    for (size_t i = 0; i < profile->tree.count; i++)
        if (profile->tree.items[i].caller == WP_NO_CALLER)
            credit_functions(profile->tree.items, sums, i);
    free(sums);
    if (profile->has_path)
        find_excess(summary);
    return true;
}

static int costliest_first(const void *a, const void *b)
{
    const wp_hotspot *left = *(wp_hotspot *const *)a, *right = *(wp_hotspot *const *)b;
    int order = WP_ORDER(right->seconds, left->seconds);
    if (!order)
        order = WP_ORDER(right->inclusive_seconds, left->inclusive_seconds);
    if (!order)
        order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->module, right->module);
}

static bool prune_tree(wp_profile *profile)
{
    /* Each is first whether the node stays, and then where it has gone. */
    size_t *moved = calloc(profile->tree.count, sizeof *moved), kept = 0;
    if (!moved)
        return false;
    wp_stack_node *nodes = profile->tree.items;
    for (size_t i = profile->tree.count; i-- > 0;) {
        moved[i] |= nodes[i].seconds > 0 || nodes[i].joules > 0 || nodes[i].path_seconds > 0;
        if (nodes[i].caller != WP_NO_CALLER)
            moved[nodes[i].caller] |= moved[i];
    }
    for (size_t i = 0; i < profile->tree.count; i++) {
        if (!moved[i])
            continue;
        if (nodes[i].caller != WP_NO_CALLER)
            nodes[i].caller = moved[nodes[i].caller];
        moved[i] = kept;
        nodes[kept++] = nodes[i];
    }
    profile->tree.count = kept;
    free(moved);
    return true;
}

bool wp_prune_profile(wp_profile *profile)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->hotspots.count; i++) {
        wp_hotspot *function = profile->hotspots.items[i];
        if (function->inclusive_seconds > 0 || function->inclusive_joules > 0 ||
            function->path_seconds > 0)
            profile->hotspots.items[kept++] = function;
    }
    profile->hotspots.count = kept;
    WP_SORT(profile->hotspots, costliest_first);
    return prune_tree(profile);
}
