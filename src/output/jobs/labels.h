/* The words that the text and the page put beside a row's figures. */
#pragma once

#include "analysis/jobs/groups.h"
#include "analysis/parts/words.h"

/* As in "812.0", or "800_12.0" for a task of an array. Empty outside a scheduler. */
wp_sentence wp_say_job(const wp_listed_run *run);

/* As in "estimated, 3 steps, partial". */
wp_sentence wp_say_run_labels(const wp_listed_run *run);

/* As in "2 partial, 1 damaged". */
wp_sentence wp_say_group_marks(const wp_run_group *group);

/* As in "measured, 2 partial, 1 damaged". */
wp_sentence wp_say_group_labels(const wp_run_group *group);

/* "none" if it is negligible, and "-" if it is not known. An estimate has a "~" in front. */
wp_figure wp_say_largest_loss(const wp_tally *tally);
