/* The runs in some trees of results, in which no joule is counted twice. */
#pragma once

#include "analysis/jobs/run.h"

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_listed_run) runs;
    size_t links_left; /* to folders that were not searched */
    wp_run_texts texts;
} wp_run_list;

/* `roots` ends with NULL. It reads on several threads. False for want of memory. */
bool wp_run_list_read(wp_run_list *list, char *const *roots);

/* Call it after a failure too. */
void wp_run_list_release(wp_run_list *list);
