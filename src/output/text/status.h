/* What `wattpath status` prints. */
#pragma once

#include "analysis/progress.h"

#include <stdio.h>

void wp_print_status(FILE *stream, const wp_summary *summary, const wp_job_status *status);
