#include "sources/openmp/unstarted.h"

#include <stdlib.h>

struct wp_unstarted_entry {
    wp_link link;
    wp_unstarted *holder;
    wp_clause *clauses;
};

wp_unstarted_entry *wp_unstarted_add(wp_unstarted *tasks, wp_clause *clauses)
{
    wp_unstarted_entry *entry = WP_KEEPING_ERRNO(malloc(sizeof *entry));
    if (!entry)
        return NULL;
    entry->holder = tasks;
    entry->clauses = clauses;
    wp_spin_lock(&tasks->busy);
    wp_list_append(&tasks->entries, &entry->link);
    wp_spin_unlock(&tasks->busy);
    return entry;
}

void wp_unstarted_remove(wp_unstarted_entry *entry)
{
    wp_spin_lock(&entry->holder->busy);
    wp_list_remove(&entry->holder->entries, &entry->link);
    wp_spin_unlock(&entry->holder->busy);
    free(entry);
}

void wp_unstarted_release(wp_unstarted *tasks, wp_dependence_pools *pools)
{
    for (wp_link *link = tasks->entries.first, *next; link; link = next) {
        wp_unstarted_entry *entry = WP_CONTAINER_OF(link, wp_unstarted_entry, link);
        next = link->next;
        wp_dependences_release(pools, entry->clauses);
        wp_unstarted_remove(entry);
    }
}
