/* The names of a trace, each numbered and prepared once. All zeros is empty. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "format/trace/records.h"

typedef struct {
    uint32_t number; /* in the order of first use */
    int kind;        /* for the caller; equal names of different kinds are different labels */
    char *text;      /* valid UTF-8 */
    char *json;      /* with its quotes */
    size_t json_length;
    const wp_place_record *place; /* if it names one */
    char given[];
} wp_label;

enum { WP_RECENT_LABEL_BITS = 6 };

typedef struct {
    const char *name;
    uint64_t chunk;
    const wp_label *label;
} wp_recent_label;

typedef struct {
    wp_map by_hash, by_place;
    wp_recent_label recent[1 << WP_RECENT_LABEL_BITS];
    WP_ARRAY(wp_label *) list;
} wp_labels;

/* NULL for want of memory. */
const wp_label *wp_label_of(wp_labels *labels, const char *name, int kind);

/* The same without reading the name again, for one of a record in that wp_trace_position.chunk. */
WP_INLINE const wp_label *wp_label_in(wp_labels *labels, const char *name, int kind, uint64_t chunk)
{
    uint64_t hash = (uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15);
    wp_recent_label *recent = &labels->recent[hash >> (64 - WP_RECENT_LABEL_BITS)];
    if (WP_LIKELY(recent->name == name && recent->chunk == chunk && recent->label &&
                  recent->label->kind == kind))
        return recent->label;
    *recent = (wp_recent_label){name, chunk, wp_label_of(labels, name, kind)};
    return recent->label;
}

/* Such as "lulesh.cc:1143"; without a line its function, which may be "". */
const wp_label *wp_label_of_place(wp_labels *labels, const wp_place_record *place);

/* The report calls the barrier that ends a parallel region by that region's name. */
static inline const char *wp_wait_name(const wp_traced_wait *wait)
{
    if (wait->scope.role != WP_TRACE_OPENMP_PARALLEL)
        return wait->scope.name;
    bool is_open = wait->flags & WP_TRACE_STILL_WAITS && !(wait->flags & WP_TRACE_GOES_IDLE);
    return is_open ? "omp implicit barrier (unfinished)" : "omp implicit barrier";
}

void wp_labels_release(wp_labels *labels);
