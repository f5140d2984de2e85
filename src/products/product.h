/* Each folder here defines the product of one preloaded library. */
#pragma once

#include "job/source.h"

extern const wp_product wp_this_product;
