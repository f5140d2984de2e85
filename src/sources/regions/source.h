/* Named regions, as the job sees them. */
#pragma once

#include "job/source.h"

extern const wp_source wp_regions_source;
