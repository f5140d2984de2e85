/* A summary in the layout of OTF-CPT's report, whose labels the users' scripts look for. */
#pragma once

#include "analysis/summary.h"
#include "compat/eecpt/options.h"

#include <stdio.h>

typedef struct {
    const wp_summary *summary;
    const wp_eecpt_options *options;
    bool mpi_unobserved; /* the summary is that of one rank, which saw nothing of the others */
    int rank;            /* that rank, or -1 */
} wp_eecpt_report;

/* Numbers follow the calling thread's locale. */
void wp_eecpt_print_report(FILE *stream, const void *report);

/*
 * Sends the report where data_path says, and leaves the name of that place in `path`. If it cannot
 * go there, it goes to standard error behind a warning.
 */
void wp_eecpt_save_report(const wp_eecpt_report *report, char path[PATH_MAX]);
