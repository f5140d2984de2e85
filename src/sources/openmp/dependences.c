#include "sources/openmp/dependences.h"

typedef struct {
    wp_block block;
    const void *address;
    _Atomic size_t references; /* from clauses, and one from the parent's map */
    wp_shared_point finished[WP_ACCESS_KINDS];
} variable;

struct wp_clause {
    wp_block block;
    wp_clause *next;
    variable *variable;
    wp_access access;
};

static bool list_variable(wp_map *map, variable *named)
{
    return WP_KEEPING_ERRNO(wp_map_put(map, (uintptr_t)named->address, named));
}

static void drop_reference(wp_dependence_pools *pools, variable *named)
{
    if (atomic_fetch_sub(&named->references, 1) == 1)
        wp_pool_give(&pools->variables, &named->block);
}

static variable *find_variable(wp_dependence_pools *pools, wp_map *map, const void *address)
{
    variable *found = wp_map_get(map, (uintptr_t)address);
    if (found || !(found = wp_pool_take(&pools->variables, sizeof *found)))
        return found;
    found->address = address;
    WP_POKE(found->references, 1);
    for (int access = 0; access < WP_ACCESS_KINDS; access++)
        wp_shared_point_reset(&found->finished[access]);
    if (list_variable(map, found))
        return found;
    drop_reference(pools, found);
    return NULL;
}

bool wp_dependences_add(wp_dependence_pools *pools, wp_variables *variables, wp_clause **clauses,
                        const void *address, wp_access access)
{
    variable *named = find_variable(pools, &variables->by_address, address);
    wp_clause *clause = named ? wp_pool_take(&pools->clauses, sizeof *clause) : NULL;
    if (!clause)
        return false;
    atomic_fetch_add_explicit(&named->references, 1, memory_order_relaxed);
    clause->next = *clauses;
    clause->variable = named;
    clause->access = access;
    *clauses = clause;
    return true;
}

void wp_dependences_await(const wp_clause *clauses, wp_sync_point *ready)
{
    /* No task that conflicts with this one runs now, so nothing adds to what is read. */
    for (const wp_clause *clause = clauses; clause; clause = clause->next)
        for (wp_access other = 0; other < WP_ACCESS_KINDS; other++)
            if (other != clause->access || other == WP_ACCESS_WRITE)
                wp_sync_point_merge(ready, &clause->variable->finished[other].latest);
}

void wp_dependences_finish(const wp_clause *clauses, const wp_sync_point *end)
{
    for (const wp_clause *clause = clauses; clause; clause = clause->next)
        wp_shared_point_add(&clause->variable->finished[clause->access], end);
}

void wp_dependences_release(wp_dependence_pools *pools, wp_clause *clauses)
{
    for (wp_clause *next; clauses; clauses = next) {
        next = clauses->next;
        drop_reference(pools, clauses->variable);
        wp_pool_give(&pools->clauses, &clauses->block);
    }
}

static bool is_covered(const variable *idle, const wp_sync_point *now)
{
    for (int access = 0; access < WP_ACCESS_KINDS; access++)
        if (!wp_sync_point_covers(now, &idle->finished[access].latest))
            return false;
    return true;
}

bool wp_dependences_sweep(wp_dependence_pools *pools, wp_variables *variables,
                          const wp_sync_point *now)
{
    wp_map kept = {0};
    size_t cursor = 0, idle = 0;
    bool exact = true;
    for (variable *named; (named = wp_map_next(&variables->by_address, &cursor));) {
        bool is_idle = atomic_load(&named->references) == 1;
        if (is_idle && is_covered(named, now)) {
            drop_reference(pools, named);
        } else if ((is_idle && ++idle > WP_IDLE_VARIABLE_LIMIT) || !list_variable(&kept, named)) {
            drop_reference(pools, named);
            exact = false;
        }
    }
    wp_map_clear(&variables->by_address, NULL);
    *variables = (wp_variables){kept, kept.count};
    return exact;
}

void wp_dependences_forget(wp_dependence_pools *pools, wp_variables *variables)
{
    size_t cursor = 0;
    for (variable *named; (named = wp_map_next(&variables->by_address, &cursor));)
        drop_reference(pools, named);
    wp_map_clear(&variables->by_address, NULL);
    variables->kept = 0;
}
