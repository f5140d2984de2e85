/* The regions of an OTF2 export: one for each call or function, and each construct at each place.
 */
#pragma once

#include "output/export/labels.h"

#include <otf2/otf2.h>

/* The kinds of name. Those of scopes and waits are their wp_trace_role. */
enum { WP_LABEL_TEAM = WP_TRACE_ROLE_COUNT, WP_LABEL_CALL, WP_LABEL_TRANSFER, WP_LABEL_COLLECTIVE };

typedef struct {
    uint32_t number;
    const wp_label *name, *place; /* the second may be NULL */
    OTF2_CollectiveOp operation;  /* or OTF2_UNDEFINED_TYPE */
    bool blocks;                  /* that collective makes no request */
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
} wp_otf2_region;

/* All zeros is empty. */
typedef struct {
    wp_labels names, places;
    wp_map by_key;
    WP_ARRAY(wp_otf2_region *) list;
} wp_otf2_regions;

/* `name` is one of `names`. NULL for want of memory, which a NULL name is too. */
const wp_otf2_region *wp_otf2_region_of(wp_otf2_regions *self, const wp_label *name,
                                        const wp_place_record *at);

OTF2_RegionRole wp_otf2_role_of(OTF2_CollectiveOp operation);

void wp_otf2_regions_release(wp_otf2_regions *self);
