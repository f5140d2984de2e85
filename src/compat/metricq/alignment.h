/* Brings the fast metrics of each source onto this host's clock. */
#pragma once

#include "compat/metricq/options.h"

/* Before the drain. The edges are in Unix nanoseconds. */
void wp_alignment_prepare(wp_sink *sink, const wp_metricq_options *options,
                          const wp_pattern_edges patterns[2]);

/* After it: moves the samples, and says how sure that is, or why it has not. */
void wp_alignment_apply(wp_sink *sink, const wp_metricq_options *options,
                        const wp_pattern_edges patterns[2]);
