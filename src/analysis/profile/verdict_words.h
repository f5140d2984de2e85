/* The verdict and the functions of a profile, in words that the text, JSON and the page share. */
#pragma once

#include "analysis/summary.h"

/* What stands around a function's name: "near " and its module, or its file and line. */
typedef struct {
    const char *before;
    wp_sentence after;
} wp_hotspot_frame;

wp_hotspot_frame wp_frame_hotspot(const wp_hotspot *function, const wp_hot_line *line);

/* "assemble (fem.c:212)", in `length` bytes if shortening the name can do that. */
wp_sentence wp_say_hotspot(const wp_hotspot *function, const wp_hot_line *line, size_t length);

/* These are for a profile with a verdict. */
double wp_verdict_share(const wp_summary *summary);

/* Who ran what, and then what changing it can save. The output shortens the names. */
typedef wp_sentence wp_hotspot_namer(const wp_summary *summary, const wp_hotspot *function,
                                     const wp_hot_line *line);
wp_sentence wp_say_verdict(const wp_summary *summary, wp_hotspot_namer *name);

/* From the cause's table, unless the verdict has found a more exact meaning. They go together. */
const char *wp_loss_meaning(const wp_summary *summary, wp_cause cause);
const char *wp_loss_advice(const wp_summary *summary, wp_cause cause);
