/*
 * Earlier saves of a node's file. Nodes stop saving at different moments, and factors need one
 * moment of them all. So each node keeps its last few scheduled saves under a second name, and also
 * the latest that all nodes have, whose number the first node tells them.
 */
#pragma once

#include "base/array.h"
#include "format/results/directory.h"

enum { WP_RECENT_SAVES = 3 };

/* The numbers of those that a node has, the oldest first. All zeros is none. */
typedef struct {
    int64_t numbers[WP_RECENT_SAVES + 2];
    size_t count;
} wp_kept_saves;

/* The file that the node has just saved becomes save `number` too. Removes those of no more use. */
void wp_saves_keep(wp_kept_saves *kept, const wp_directory *directory, int64_t node, int64_t nodes,
                   int64_t number);

void wp_saves_remove(wp_kept_saves *kept, const wp_directory *directory, int64_t node);

/* Number 0 is the node's latest file. */
bool wp_save_path(char path[PATH_MAX], const char *directory, int64_t node, int64_t number);

typedef WP_ARRAY(int64_t) wp_save_numbers;

/* The saves that all of `nodes` nodes have, the latest first. The caller frees the items. */
wp_save_numbers wp_saves_in_common(const char *directory, int64_t nodes);
