/*
 * The steps by which the ranks of a job get ready. Each is collective: either every rank is ready
 * afterwards, or none is and one of them has said why.
 */
#pragma once

#include "job/node.h"

typedef struct {
    wp_node *node; /* on a node's first rank, if anybody will read the ledgers */
    wp_run_record run;
    bool sees_directory; /* this rank can save its node's file itself */
    bool chose_directory;
    bool is_later_job;    /* its directory is a job-N of its own */
    const char *own_note; /* it would be wrong for a job that follows; or NULL */
} wp_setup;

/* Agrees on the settings, and opens the ledger and the node. */
bool wp_setup_ledger(wp_setup *setup, bool warns);

/* Of those that are ignored, if that step did not. */
void wp_warn_of_settings(void);

bool wp_setup_directory(wp_setup *setup);
