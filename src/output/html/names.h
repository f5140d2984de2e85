/* The names of sampled functions and their files, in lengths that suit a page. */
#pragma once

#include "analysis/parts/profile.h"

#include <jansson.h>

/* The beginning of a text, with an ellipsis if there is more. */
json_t *wp_page_text(const char *text);
json_t *wp_page_text_within(const char *text, size_t bytes);

/* A function's name for a cell or a bar, without the templates and scopes that make it too long. */
json_t *wp_page_label(const wp_hotspot *function);
