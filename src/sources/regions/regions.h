/* The named regions that the program has begun and ended. They outlast a change of ledger. */
#pragma once

#include "job/source.h"

extern const wp_source wp_regions_source;

/* The name need not end in a zero. */
void wp_region_mark(const char *name, size_t length, int begins);

/* A ledger has started to record. Opens in it the regions that have begun already. */
void wp_regions_resume(void);

/* Once all chains are known, for the regions that are still open. */
void wp_regions_settle(void);
