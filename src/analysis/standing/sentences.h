/* Where threads stand, in words. The text and the page say the same. */
#pragma once

#include "analysis/standing/circles.h"
#include "analysis/standing/groups.h"

/* "ranks 1-63: MPI_Barrier at app.c:20 in main, for 41 to 42 s". Without MPI it names threads. */
wp_sentence wp_say_stand_group(const wp_stands *stands, const wp_stand_group *group, bool has_mpi);
/* The same, with another name for the function that the group stands in. */
wp_sentence wp_say_stand_group_in(const wp_stands *stands, const wp_stand_group *group,
                                  bool has_mpi, const char *function);

/* Names the first, and counts the others. Empty if there is none. */
wp_sentence wp_say_circles(const wp_circles *circles);
