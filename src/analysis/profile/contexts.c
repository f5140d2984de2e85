#include "analysis/profile/contexts.h"

#include "analysis/parts/lists.h"

/* Each context gets a copy of the workers' stacks, so this bounds the tree. */
enum { CONTEXT_LIMIT = 32 };

static int by_code(const void *a, const void *b)
{
    return WP_ORDER(((const wp_context *)a)->code, ((const wp_context *)b)->code);
}

static int by_node(const void *a, const void *b)
{
    int order = by_code(a, b);
    return order ? order : WP_ORDER(((const wp_context *)a)->node, ((const wp_context *)b)->node);
}

static int heaviest_first(const void *a, const void *b)
{
    const wp_context *left = a, *right = b;
    return left->code == right->code && left->weight != right->weight
               ? WP_ORDER(right->weight, left->weight)
               : by_node(a, b);
}

static void join_equals(wp_contexts *contexts)
{
    WP_SORT(*contexts, by_node);
    size_t kept = 0;
    for (size_t i = 0; i < contexts->count; i++)
        if (kept && by_node(&contexts->items[kept - 1], &contexts->items[i]) == 0)
            contexts->items[kept - 1].weight += contexts->items[i].weight;
        else if (contexts->items[i].weight > 0)
            contexts->items[kept++] = contexts->items[i];
    contexts->count = kept;
}

void wp_contexts_finish(wp_contexts *contexts)
{
    join_equals(contexts);
    WP_SORT(*contexts, heaviest_first);
    wp_context *items = contexts->items;
    size_t kept = 0;
    for (size_t next = 0; next < contexts->count;) {
        size_t first = kept;
        double sum = 0;
        for (uint64_t code = items[next].code; next < contexts->count && items[next].code == code;
             next++)
            if (kept - first < CONTEXT_LIMIT) {
                sum += items[next].weight;
                items[kept++] = items[next];
            }
        for (size_t i = first; i < kept; i++)
            items[i].weight /= sum;
    }
    contexts->count = kept;
}

const wp_context *wp_contexts_find(const wp_contexts *contexts, uint64_t code, size_t *count)
{
    const wp_context *first = contexts->count ? bsearch(&(wp_context){code}, contexts->items,
                                                        contexts->count, sizeof *first, by_code)
                                              : NULL;
    *count = 0;
    if (!first)
        return NULL;
    while (first > contexts->items && first[-1].code == code)
        first--;
    while (first + *count < contexts->items + contexts->count && first[*count].code == code)
        ++*count;
    return first;
}
