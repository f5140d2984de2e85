/*
 * Ranks of which each waits for the next, and the last for the first. A wait counts only if it has
 * lasted a second, and names one rank and nothing else: of several requests, nobody knows which are
 * still open.
 */
#pragma once

#include "analysis/standing/stands.h"

/* Its lowest rank comes first. */
typedef WP_ARRAY(int64_t) wp_circle;
typedef WP_ARRAY(wp_circle) wp_circles;

/* In the order of their first ranks. False for want of memory. Release them in either case. */
bool wp_circles_find(wp_circles *circles, const wp_stands *stands);
void wp_circles_release(wp_circles *circles);
