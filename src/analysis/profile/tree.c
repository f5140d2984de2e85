#include "analysis/profile/tree.h"

#include "analysis/parts/lists.h"
#include "analysis/profile/contexts.h"
#include "analysis/profile/hotspots.h"
#include "analysis/profile/libraries.h"

#include <string.h>

typedef struct {
    wp_summary *summary;
    wp_layout *layout;
    wp_hotspot_table functions;
    wp_map nodes;
    bool has_workers;
    wp_contexts contexts; /* of bodies, the nodes that start them; of functions, their own */
} builder;

/* One frame, while it is being placed. */
typedef struct {
    const wp_frame *frame;
    wp_frame_layout *own;
    wp_stack_stage callers_stage;
    bool gives_contexts;
} visit;

static const wp_scope_record *scope_of(const wp_frame *frame, size_t depth)
{
    static const wp_scope_record unknown = {.function = "", .file = ""};
    return frame->place && depth < frame->place->scopes.count ? &frame->place->scopes.items[depth]
                                                              : &unknown;
}

static uint64_t body_key(const wp_frame *frame)
{
    return wp_joint_key(wp_name_key(frame->place->record.module),
                        (uint64_t)scope_of(frame, 0)->entry, 0);
}

static wp_hotspot *function_at(const builder *tree, size_t node)
{
    return node == WP_NO_CALLER ? NULL
                                : (wp_hotspot *)tree->summary->profile.tree.items[node].function;
}

/* Moves `node` to its callee. */
static bool descend(builder *tree, size_t *node, const wp_hotspot *function)
{
    if (!function)
        return false;
    wp_profile *profile = &tree->summary->profile;
    uint64_t key = wp_joint_key(*node, (uintptr_t)function, 0);
    size_t caller = *node;
    if ((*node = wp_index_get(&tree->nodes, key)) != SIZE_MAX)
        return true;
    *node = profile->tree.count;
    return WP_ADD_COPY(profile->tree, (wp_stack_node){caller, function}) &&
           wp_index_put(&tree->nodes, key, *node);
}

/* Whether the scope is only more of the function that has called it. */
static bool continues(const wp_hotspot *caller, const wp_hotspot *function,
                      const wp_scope_record *scope)
{
    if (!caller || caller->is_stand_in)
        return false;
    /* Without debug information, only its caller tells whose a body of Clang's is. */
    if (scope->marks & WP_SCOPE_BODY && *scope->function == '.')
        return true;
    return caller == function &&
           (scope->marks & (WP_SCOPE_BODY | WP_SCOPE_PART) || scope->depth || !*scope->function);
}

static bool add_line(builder *tree, const visit *at, const wp_placement *placement, size_t depth)
{
    bool is_innermost = depth + 1 >= at->frame->place->scopes.count;
    /* The line of a construct is no call. */
    if (scope_of(at->frame, depth + 1)->marks & WP_SCOPE_BODY)
        return true;
    double own = is_innermost ? at->frame->seconds : 0;
    wp_hotspot *function = function_at(tree, placement->node);
    const wp_scope_record *scope = scope_of(at->frame, depth);
    wp_frame_line line = {(size_t)(at->own - tree->layout->frames), function, scope};
    return (!scope->line || WP_ADD_COPY(tree->layout->lines, line)) &&
           wp_hotspot_add_line(&tree->functions, function, scope, placement->share * own,
                               placement->share * (at->own->inclusive_seconds - own));
}

static bool add_context(builder *tree, const visit *at, uint64_t code, size_t node)
{
    return !at->gives_contexts ||
           WP_ADD_COPY(tree->contexts, (wp_context){code, node, at->own->inclusive_seconds});
}

static bool descend_scopes(builder *tree, const visit *at, wp_placement *placement)
{
    const wp_place *place = at->frame->place;
    size_t count = at->own->true_scopes ? at->own->true_scopes : WP_MAX(place->scopes.count, 1);
    for (size_t depth = 0; depth < count; depth++) {
        const wp_hotspot *function = wp_hotspot_at(&tree->functions, place, depth);
        if (!function)
            return false;
        if (!continues(function_at(tree, placement->node), function, scope_of(at->frame, depth)) &&
            !(descend(tree, &placement->node, function) &&
              add_context(tree, at, (uintptr_t)function, placement->node)))
            return false;
        bool calls_false_scope = depth + 1 == count && count < place->scopes.count;
        if (!calls_false_scope && !add_line(tree, at, placement, depth))
            return false;
    }
    return true;
}

static bool is_stand_in(const wp_frame *frame, int stand_in)
{
    return !frame->place && frame->stand_in == stand_in;
}

/* The root of a worker has no node, unless there is time in it. */
static bool descend_stand_in(builder *tree, const wp_frame *frame, wp_placement *placement)
{
    if (!descend(tree, &placement->node,
                 wp_hotspot_standing_in(&tree->functions, frame->stand_in, frame->kind)))
        return false;
    if (!is_stand_in(frame, WP_FRAME_WORKER))
        placement->base = placement->node;
    return true;
}

/* A stripped body has no mark, but the runtime calls nothing else of the program's. */
static bool is_body(const visit *at)
{
    return at->frame->place && at->own->stage == WP_IN_PROGRAM &&
           (at->callers_stage == WP_IN_RUNTIME || scope_of(at->frame, 0)->marks & WP_SCOPE_BODY);
}

/* Frames of start-up code and of the runtime stay out of `base`, and so show only as leaves. */
static bool place_under(builder *tree, const visit *at, wp_placement placement)
{
    if (at->own->stage != WP_IN_RUNTIME || at->callers_stage != WP_IN_RUNTIME)
        placement.node = placement.base;
    if (!at->frame->place) {
        if (!descend_stand_in(tree, at->frame, &placement))
            return false;
    } else {
        if ((is_body(at) && !add_context(tree, at, body_key(at->frame), placement.base)) ||
            !descend_scopes(tree, at, &placement))
            return false;
        if (at->own->stage == WP_IN_PROGRAM)
            placement.base = placement.node;
    }
    at->own->count++;
    return WP_ADD_COPY(tree->layout->placements, placement);
}

static const wp_context *find_contexts(builder *tree, const wp_frame *frame, size_t *count)
{
    const wp_context *found = wp_contexts_find(&tree->contexts, body_key(frame), count);
    if (found || !(scope_of(frame, 0)->marks & WP_SCOPE_BODY))
        return found;
    const wp_hotspot *author = wp_hotspot_at(&tree->functions, frame->place, 0);
    return wp_contexts_find(&tree->contexts, (uintptr_t)author, count);
}

static bool is_start_of_process(const wp_frame *frame)
{
    const char *name = scope_of(frame, 0)->function;
    return strcmp(name, "_start") == 0 || strcmp(name, "__libc_start_main") == 0;
}

static wp_stack_stage stage_of(const wp_frame *frame, wp_stack_stage callers)
{
    if (!frame->place)
        return frame->caller == WP_NO_FRAME && !is_stand_in(frame, WP_FRAME_CUT) ? WP_BEFORE_PROGRAM
                                                                                 : WP_IN_PROGRAM;
    wp_library library = wp_library_of(frame->place->record.module);
    if (is_start_of_process(frame))
        return WP_BEFORE_PROGRAM;
    if (library == WP_LIBRARY_OPENMP)
        return WP_IN_RUNTIME;
    return library == WP_LIBRARY_C || (library && callers == WP_IN_RUNTIME) ? callers
                                                                            : WP_IN_PROGRAM;
}

static bool place_frame(builder *tree, size_t index)
{
    static const wp_frame_layout none = {0};
    const wp_frame *frame = &tree->summary->stacks.frames.items[index];
    wp_frame_layout *own = &tree->layout->frames[index];
    const wp_frame_layout *caller =
        frame->caller == WP_NO_FRAME ? &none : &tree->layout->frames[frame->caller];
    own->first = tree->layout->placements.count;
    own->stage = stage_of(frame, caller->stage);
    visit at = {frame, own, caller->stage,
                tree->has_workers && !own->is_worker && !own->is_uncounted};
    own->body = is_body(&at) ? body_key(frame) : 0;
    own->is_in_team = caller->is_in_team || own->is_worker || is_body(&at);
    own->awaits_graft = is_stand_in(frame, WP_FRAME_WORKER) ||
                        (caller->awaits_graft && own->stage != WP_IN_PROGRAM);

    size_t count = 0;
    const wp_context *contexts = caller->awaits_graft && !own->awaits_graft && frame->place
                                     ? find_contexts(tree, frame, &count)
                                     : NULL;
    if (count > 1)
        tree->layout->apportioned_seconds += own->inclusive_seconds;
    /* In a stripped program, _start has no name, and only its callee shows what it was. */
    if (!contexts && (!caller->count || is_start_of_process(frame)))
        return place_under(tree, &at, (wp_placement){WP_NO_CALLER, WP_NO_CALLER, 1});
    for (size_t i = 0; i < (contexts ? count : caller->count); i++)
        if (!place_under(tree, &at,
                         contexts ? (wp_placement){.base = contexts[i].node, contexts[i].weight}
                                  : tree->layout->placements.items[caller->first + i]))
            return false;
    return true;
}

/* What is known of each frame before any is placed. */
static void survey(builder *tree)
{
    const wp_frame *frames = tree->summary->stacks.frames.items;
    size_t count = tree->summary->stacks.frames.count;
    wp_frame_layout *layouts = tree->layout->frames;
    for (size_t i = 0; i < count; i++) {
        if (frames[i].caller != WP_NO_FRAME)
            layouts[i] = layouts[frames[i].caller];
        layouts[i].is_worker |= is_stand_in(&frames[i], WP_FRAME_WORKER);
        layouts[i].is_uncounted |= is_stand_in(&frames[i], WP_FRAME_UNCOUNTED);
        layouts[i].is_cut |= is_stand_in(&frames[i], WP_FRAME_CUT);
        tree->has_workers |= layouts[i].is_worker;
    }
    for (size_t i = count; i-- > 0;) {
        layouts[i].inclusive_seconds += frames[i].seconds;
        if (frames[i].caller != WP_NO_FRAME)
            layouts[frames[i].caller].inclusive_seconds += layouts[i].inclusive_seconds;
    }
}

/* The frame whose call of libgomp has started the region that this body runs in, or none. */
static size_t find_fork(const wp_frame *frames, const wp_frame *body)
{
    const wp_frame *entry = body;
    while (entry->caller != WP_NO_FRAME && frames[entry->caller].place &&
           wp_library_of(frames[entry->caller].place->record.module) == WP_LIBRARY_OPENMP)
        entry = &frames[entry->caller];
    const char *name = scope_of(entry, 0)->function;
    return strncmp(name, "GOMP_parallel", strlen("GOMP_parallel")) == 0 ? entry->caller
                                                                        : WP_NO_FRAME;
}

/*
 * GCC gives that call the line of whatever came before it, which may be an inlined function. The
 * function that has the body is the one that calls, so any scopes within it are false.
 */
static bool find_true_scopes(builder *tree, const wp_frame *body)
{
    const wp_frame *frames = tree->summary->stacks.frames.items;
    size_t fork = scope_of(body, 0)->marks & WP_SCOPE_BODY ? find_fork(frames, body) : WP_NO_FRAME;
    if (fork == WP_NO_FRAME || !frames[fork].place)
        return true;
    const wp_hotspot *author = wp_hotspot_at(&tree->functions, body->place, 0);
    size_t *count = &tree->layout->frames[fork].true_scopes;
    for (size_t depth = 0; author && depth < frames[fork].place->scopes.count; depth++)
        if (wp_hotspot_at(&tree->functions, frames[fork].place, depth) == author) {
            /* A task of an outer function may run in the region too. */
            *count = WP_MAX(*count, depth + 1);
            break;
        }
    return author;
}

static bool place_frames(builder *tree, bool of_workers)
{
    for (size_t i = 0; i < tree->summary->stacks.frames.count; i++)
        if (tree->layout->frames[i].is_worker == of_workers && !place_frame(tree, i))
            return false;
    return true;
}

bool wp_lay_out_tree(wp_summary *summary, wp_layout *layout)
{
    if (!(layout->frames = calloc(summary->stacks.frames.count + 1, sizeof *layout->frames)))
        return false;
    builder tree = {summary, layout, {summary}};
    survey(&tree);
    bool whole = true;
    for (size_t i = 0; whole && i < summary->stacks.frames.count; i++)
        whole = find_true_scopes(&tree, &summary->stacks.frames.items[i]);
    whole = whole && place_frames(&tree, false);
    wp_contexts_finish(&tree.contexts);
    layout->stackless = WP_NO_CALLER;
    whole = whole && place_frames(&tree, true) &&
            descend(&tree, &layout->stackless,
                    wp_hotspot_standing_in(&tree.functions, WP_FRAME_UNSAMPLED, WP_TIME_COMPUTING));
    wp_hotspot_table_finish(&tree.functions);
    wp_map_clear(&tree.nodes, NULL);
    free(tree.contexts.items);
    return whole;
}

void wp_layout_release(wp_layout *layout)
{
    free(layout->frames);
    free(layout->placements.items);
    free(layout->lines.items);
}
