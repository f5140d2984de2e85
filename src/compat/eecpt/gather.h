/* Brings the records of all nodes to the first, without files, in O(log nodes) steps. */
#pragma once

#include "analysis/summary.h"
#include "format/results/writer.h"
#include "job/group.h"

/*
 * Collective over the first ranks of the nodes. Adds to the `summary` of the very first, which
 * must hold the run record; only there can it fail. A node whose records are lost is left out.
 */
bool wp_eecpt_gather(const wp_group *leaders, const wp_writer *node_file, wp_summary *summary,
                     wp_error *error);
