#include "analysis/changes/matching.h"

#include "analysis/parts/lists.h"

#include <string.h>

/* What two costs must share in a pass, beside their kind and their name. */
enum { MODULE = 1, SOURCE = 2, PLACE = 4, WAITS = 8 };

typedef enum {
    ONE_EACH, /* only if each side has one */
    IN_ORDER, /* if both have equally many */
    TOGETHER  /* all that are left, as one */
} pairing;

typedef struct {
    unsigned shared;
    pairing how;
} pass;

/* Each pass gets what those before it have left. */
static const pass by_name[] = {
    {MODULE | SOURCE, ONE_EACH}, {SOURCE, ONE_EACH}, {MODULE, ONE_EACH}, {0, TOGETHER}};

/* A call that is put in front of others shifts their order, but not how often each is made. */
static const pass of_sites[] = {{MODULE | SOURCE | PLACE, ONE_EACH},
                                {MODULE | SOURCE, IN_ORDER},
                                {SOURCE, IN_ORDER},
                                {0, IN_ORDER},
                                {WAITS, ONE_EACH},
                                {0, TOGETHER}};

typedef struct {
    WP_ARRAY(wp_match_member) left;
    wp_match_visitor *visit;
    void *context;
} matcher;

static uint64_t position_of(const wp_cost *cost)
{
    return (uint64_t)(cost->line ? cost->line : cost->address);
}

static uint64_t key_of(const wp_cost *cost, unsigned shared)
{
    /* Only one build has the same code in the same place. */
    uint64_t build = *cost->build_id ? wp_name_key(cost->build_id) : (uintptr_t)cost;
    uint64_t key = wp_joint_key(wp_name_key(cost->kind), wp_name_key(cost->name),
                                2U * cost->is_stand_in + cost->is_unnamed);
    key = wp_joint_key(key, shared & MODULE ? wp_name_key(cost->module) : 0,
                       shared & SOURCE ? wp_name_key(cost->file) : 0);
    key = shared & PLACE ? wp_joint_key(key, build, position_of(cost)) : key;
    return shared & WAITS ? wp_hash_bytes(key, &cost->waits, sizeof cost->waits) : key;
}

static int by_key_and_place(const void *a, const void *b)
{
    const wp_match_member *left = a, *right = b;
    if (left->key != right->key)
        return WP_ORDER(left->key, right->key);
    if (left->side != right->side)
        return WP_ORDER(left->side, right->side);
    int order = strcmp(left->cost->file, right->cost->file);
    if (!order)
        order = WP_ORDER(position_of(left->cost), position_of(right->cost));
    return order ? order : strcmp(left->cost->module, right->cost->module);
}

/* Within one build, two places are two pieces of code, however alike. */
static bool can_pair(const wp_match *group, const pass *rule)
{
    size_t before = group->counts[WP_BEFORE], after = group->counts[WP_AFTER];
    if (!before || !after)
        return false;
    const char *build = group->members[WP_BEFORE]->cost->build_id;
    if (!(rule->shared & PLACE) && *build && build == group->members[WP_AFTER]->cost->build_id)
        return false;
    return rule->how == TOGETHER || (before == after && (rule->how == IN_ORDER || before == 1));
}

static bool visit_group(const matcher *all, const wp_match *group, pairing how)
{
    if (how == TOGETHER)
        return all->visit(all->context, group);
    bool whole = true;
    for (size_t i = 0; whole && i < group->counts[WP_BEFORE]; i++)
        whole = all->visit(
            all->context,
            &(wp_match){{group->members[WP_BEFORE] + i, group->members[WP_AFTER] + i}, {1, 1}});
    return whole;
}

static void drop_matched(matcher *all)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->left.count; i++)
        if (!all->left.items[i].is_matched)
            all->left.items[kept++] = all->left.items[i];
    all->left.count = kept;
}

static bool run_pass(matcher *all, const pass *rule)
{
    wp_match_member *members = all->left.items;
    for (size_t i = 0; i < all->left.count; i++)
        members[i].key = key_of(members[i].cost, rule->shared);
    WP_SORT(all->left, by_key_and_place);
    for (size_t first = 0, end; first < all->left.count; first = end) {
        wp_match group = {{&members[first]}};
        for (end = first; end < all->left.count && members[end].key == members[first].key; end++)
            group.counts[members[end].side]++;
        group.members[WP_AFTER] = &members[first + group.counts[WP_BEFORE]];
        if (!can_pair(&group, rule))
            continue;
        if (!visit_group(all, &group, rule->how))
            return false;
        for (size_t i = first; i < end; i++)
            members[i].is_matched = true;
    }
    drop_matched(all);
    return true;
}

static bool enlist(matcher *all, const wp_costs *costs, wp_side side)
{
    for (size_t i = 0; i < costs->list.count; i++)
        if (!WP_ADD_COPY(all->left, (wp_match_member){costs->list.items[i], side}))
            return false;
    return true;
}

bool wp_match_costs(const wp_costs *before, const wp_costs *after, wp_cost_kind kind,
                    wp_match_visitor *visit, void *context)
{
    matcher all = {.visit = visit, context};
    bool are_sites = kind == WP_COSTS_OF_SITES;
    size_t passes = are_sites ? WP_COUNT_OF(of_sites) : WP_COUNT_OF(by_name);
    bool whole = enlist(&all, before, WP_BEFORE) && enlist(&all, after, WP_AFTER);
    for (size_t i = 0; whole && i < passes; i++)
        whole = run_pass(&all, are_sites ? &of_sites[i] : &by_name[i]);
    for (size_t i = 0; whole && i < all.left.count; i++) {
        wp_match alone = {0};
        alone.members[all.left.items[i].side] = &all.left.items[i];
        alone.counts[all.left.items[i].side] = 1;
        whole = visit(context, &alone);
    }
    free(all.left.items);
    return whole;
}
