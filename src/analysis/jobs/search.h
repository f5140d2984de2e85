/* Finds the results directories in trees of folders, each once. It follows no link inside a tree.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"

#include <sys/stat.h>

/* A results directory, or a folder that could not be searched. */
typedef struct {
    char *path;
    uint64_t key; /* of wp_folder_key */
    uid_t owner;
    int failure; /* an errno, or 0 */
} wp_found_folder;

/* All zeros is a search that has found nothing. */
typedef struct {
    WP_ARRAY(wp_found_folder) found;

    /* Private. */
    wp_map seen;
    WP_ARRAY(char *) pending;
    WP_ARRAY(uint64_t) linked;
} wp_search;

/* The same for all names of a folder. */
uint64_t wp_folder_key(const struct stat *status);

/* Adds what is new in a tree, whose root may be a link. False for want of memory. */
bool wp_search_tree(wp_search *search, const char *root);

/* How many links in the trees lead to folders outside them. */
size_t wp_search_links_left(const wp_search *search);

void wp_search_release(wp_search *search);
