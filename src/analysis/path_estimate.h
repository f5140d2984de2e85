/* A run in which some rank followed the critical path only in windows, and estimated its length. */
#pragma once

#include "analysis/summary.h"

/*
 * Sets `summary->path`. If a rank has estimated, this replaces the two rungs that rest on it, which
 * must be the longest of any rank so far. False for want of memory.
 */
bool wp_estimate_path(wp_summary *summary);

/* Whether the sum of these losses, and so the factor that they make up, is an estimate. */
bool wp_loss_is_estimated(const wp_summary *summary, wp_cause_set causes);
/* The same for any run. */
bool wp_loss_can_be_estimated(wp_cause_set causes);

/* For each factor, the distance to the further of its bounds. Zero for one that is exact. */
wp_factor_tree wp_uncertainties_in_time(const wp_summary *summary);
wp_factor_tree wp_uncertainties_in_energy(const wp_summary *summary);

/* In percent, without the sign. Only the whole is 100. */
wp_figure wp_say_followed(double share);

wp_sentence wp_say_path_estimate(const wp_summary *summary);
