/* The jobs that a results directory holds beside its first, in DIR/job-N. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

typedef WP_ARRAY(int) wp_job_numbers;

/*
 * In order, and with gaps where somebody has removed one. The caller frees the items. False for
 * want of memory.
 */
bool wp_find_later_jobs(wp_job_numbers *numbers, const char *base);
