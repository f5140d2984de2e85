/* The metrics that a node's counters offer, under MERIC's names. */
#pragma once

#include "energy/sensors/list.h"

enum { WP_MERIC_SPELLINGS = 4, WP_MERIC_NAME_SIZE = WP_COUNTER_NAME_SIZE + 16 };

typedef struct {
    size_t counter;
    int sign;
} wp_meric_term;

typedef struct {
    /* DOMAIN:COUNTER. Those that it lacks are empty. */
    char names[WP_MERIC_SPELLINGS][WP_MERIC_NAME_SIZE];
    WP_ARRAY(wp_meric_term) terms; /* none for the model */
    bool is_total;
} wp_meric_offer;

typedef WP_ARRAY(wp_meric_offer) wp_meric_catalogue;

void wp_meric_catalogue_make(wp_meric_catalogue *catalogue, const wp_sensors *sensors);
void wp_meric_catalogue_release(wp_meric_catalogue *catalogue);

/* The offer's name that the token stands for, or NULL. */
const char *wp_meric_match(const wp_meric_offer *offer, const char *token);
