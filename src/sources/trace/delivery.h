/* Carries the traces of nodes that do not see the results directory to rank 0, which does. */
#pragma once

#include "format/trace/file.h"
#include "job/job.h"

/*
 * Collective over the nodes' first ranks. `scratch` is this node's file if it lies elsewhere, and
 * otherwise NULL. Returns 0, or the errno value with which this rank failed to read or write one.
 */
int wp_trace_deliver(const wp_job *job, wp_trace_file *scratch);
