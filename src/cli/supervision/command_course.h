/*
 * What a command has used over time, for the stretches in which none of its jobs measures itself:
 * the launcher's start, and the steps of a script between them.
 */
#pragma once

#include "energy/meter.h"
#include "format/results/record.h"

typedef struct {
    int64_t end_ns;
    wp_energy_basis_kind basis;
    double processor_j, seen_j;
} wp_course_point;

/* All zeros is empty; free(course.points.items) releases it. */
typedef struct {
    WP_ARRAY(wp_course_point) points;
    int64_t spacing_ns;
} wp_command_course;

/* After a sample that has ended a period. */
void wp_command_course_add(wp_command_course *course, const wp_meter *meter);

/* `meter` has finished, or is NULL. It gives the last two fields of `command`. */
bool wp_command_course_save(const wp_command_course *course, const wp_meter *meter,
                            wp_command_record command, const char *directory, wp_error *error);
