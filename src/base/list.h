/* An intrusive, doubly linked list. All zeros is an empty list. */
#pragma once

#include "base/compiler.h"

typedef struct wp_link {
    struct wp_link *previous, *next;
} wp_link;

typedef struct {
    wp_link *first, *last;
} wp_list;

/* Inserts behind `position`, or at the front if that is NULL. */
WP_INLINE void wp_list_insert(wp_list *list, wp_link *position, wp_link *link)
{
    link->previous = position;
    link->next = position ? position->next : list->first;
    *(link->next ? &link->next->previous : &list->last) = link;
    *(position ? &position->next : &list->first) = link;
}

WP_INLINE void wp_list_append(wp_list *list, wp_link *link)
{
    wp_list_insert(list, list->last, link);
}

WP_INLINE void wp_list_remove(wp_list *list, wp_link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

/* Removes the first, and returns it. NULL if the list is empty. */
WP_INLINE wp_link *wp_list_pop(wp_list *list)
{
    wp_link *first = list->first;
    if (first) {
        list->first = first->next;
        *(first->next ? &first->next->previous : &list->last) = NULL;
    }
    return first;
}
