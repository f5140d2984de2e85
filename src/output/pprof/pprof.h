/* The sampled call stacks in pprof's format, a gzipped protocol buffer. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

#ifdef WP_HAVE_PPROF
bool wp_export_pprof(FILE *stream, const wp_summary *summary, wp_error *error);
#else
static inline bool wp_export_pprof(FILE *stream, const wp_summary *summary, wp_error *error)
{
    (void)stream, (void)summary;
    return wp_fail(error, "this wattpath was built without protobuf-c or zlib (libprotobuf-c-dev, "
                          "protobuf-c-compiler, zlib1g-dev); --folded needs neither");
}
#endif
