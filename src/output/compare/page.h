/* The data of a study's page: as much of its JSON as there is room for, and flame graphs. */
#pragma once

#include "output/compare/study.h"

#include <jansson.h>

/* NULL for want of memory. */
json_t *wp_study_page_data(const wp_study *study);
