/* A trace as an OTF2 archive, DIRECTORY/traces.otf2. */
#pragma once

#include "format/trace/reader.h"

#ifdef WP_HAVE_OTF2
/* The directory must not exist, and is removed again after a failure. */
bool wp_export_otf2(const char *directory, wp_trace_reading *reading, wp_error *error);
#else
static inline bool wp_export_otf2(const char *directory, wp_trace_reading *reading, wp_error *error)
{
    (void)directory, (void)reading;
    return wp_fail(error, "this wattpath was built without OTF2 3 (libopen-trace-format2-dev)");
}
#endif
