#include "adapters/openmp/dependences.h"

#include <errno.h>

typedef struct {
    wp_block block;
    wp_meeting finished[WP_ACCESS_KINDS];
} variable;

struct wp_clause {
    wp_block block;
    wp_clause *next;
    variable *variable;
    wp_access access;
};

static variable *find_variable(wp_dependence_pools *pools, wp_map *variables, const void *address)
{
    variable *found = wp_map_get(variables, (uintptr_t)address);
    if (found || !(found = wp_pool_take(&pools->variables, sizeof *found)))
        return found;
    for (int access = 0; access < WP_ACCESS_KINDS; access++)
        wp_meeting_reset(&found->finished[access]);
    int saved_errno = errno;
    bool listed = wp_map_put(variables, (uintptr_t)address, found);
    errno = saved_errno;
    if (!listed)
        wp_pool_give(&pools->variables, &found->block);
    return listed ? found : NULL;
}

bool wp_dependences_add(wp_dependence_pools *pools, wp_map *variables, wp_clause **clauses,
                        const void *address, wp_access access)
{
    variable *named = find_variable(pools, variables, address);
    wp_clause *clause = named ? wp_pool_take(&pools->clauses, sizeof *clause) : NULL;
    if (!clause)
        return false;
    clause->next = *clauses;
    clause->variable = named;
    clause->access = access;
    *clauses = clause;
    return true;
}

void wp_dependences_await(const wp_clause *clauses, wp_moment *ready)
{
    /* No task that conflicts with this one runs now, so nothing adds to what is read. */
    for (const wp_clause *clause = clauses; clause; clause = clause->next)
        for (wp_access other = 0; other < WP_ACCESS_KINDS; other++)
            if (other != clause->access || other == WP_ACCESS_WRITE)
                wp_moment_merge(ready, &clause->variable->finished[other].latest);
}

void wp_dependences_finish(const wp_clause *clauses, const wp_moment *end)
{
    for (const wp_clause *clause = clauses; clause; clause = clause->next)
        wp_meeting_add(&clause->variable->finished[clause->access], end);
}

void wp_dependences_release(wp_dependence_pools *pools, wp_clause *clauses)
{
    for (wp_clause *next; clauses; clauses = next) {
        next = clauses->next;
        wp_pool_give(&pools->clauses, &clauses->block);
    }
}

void wp_dependences_forget(wp_dependence_pools *pools, wp_map *variables)
{
    size_t cursor = 0;
    for (variable *named; (named = wp_map_next(variables, &cursor));)
        wp_pool_give(&pools->variables, &named->block);
    wp_map_clear(variables, NULL);
}
