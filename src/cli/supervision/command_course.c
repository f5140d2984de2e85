#include "cli/supervision/command_course.h"

#include "base/files.h"
#include "energy/job_energy.h"
#include "format/results/directory.h"
#include "format/results/meter_records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { POINT_LIMIT = 4096 };

static wp_course_point point_of(const wp_meter *finished)
{
    wp_job_energy energy = wp_job_energy_of(finished);
    return (wp_course_point){finished->now_ns, finished->basis, energy.processor_j, energy.seen_j};
}

static void thin(wp_command_course *course)
{
    wp_course_point *points = course->points.items;
    course->points.count /= 2;
    for (size_t i = 0; i < course->points.count; i++)
        points[i] = points[2 * i + 1];
    course->spacing_ns = points[course->points.count - 1].end_ns / (int64_t)course->points.count;
}

void wp_command_course_add(wp_command_course *course, const wp_meter *meter)
{
    if (course->points.count == POINT_LIMIT)
        thin(course);
    size_t count = course->points.count;
    if (count && meter->now_ns - course->points.items[count - 1].end_ns < course->spacing_ns)
        return;
    wp_meter *finished = meter->exhausted ? NULL : wp_meter_finish_copy(meter);
    wp_course_point *point = finished ? WP_ARRAY_ADD(course->points) : NULL;
    if (point)
        *point = point_of(finished);
    wp_meter_free_copy(finished);
}

static void write_point(wp_writer *file, wp_course_point point)
{
    wp_write(file, &(wp_record){WP_RECORD_STRETCH,
                                .stretch = {point.end_ns, wp_microjoules(point.processor_j),
                                            wp_microjoules(point.seen_j)}});
}

bool wp_command_course_save(const wp_command_course *course, const wp_meter *meter,
                            wp_command_record command, const char *directory, wp_error *error)
{
    bool has_energy = meter && !meter->exhausted;
    command.basis = has_energy ? meter->basis : WP_BASIS_ESTIMATE;
    command.at_least = has_energy && wp_job_energy_of(meter).at_least;
    wp_writer file;
    wp_writer_begin(&file, wp_directory_run_mark() << 32 | 1);
    wp_write(&file, &(wp_record){WP_RECORD_COMMAND, .command = command});
    /* A slow sensor serves only once it has moved. */
    for (size_t i = 0; has_energy && i < course->points.count; i++)
        if (course->points.items[i].basis == meter->basis)
            write_point(&file, course->points.items[i]);
    if (has_energy)
        write_point(&file, point_of(meter));
    for (size_t i = 0; has_energy && i < meter->sensors.counters.count; i++)
        wp_write_gpu(&file, meter, i);
    char path[PATH_MAX];
    bool saved = (wp_writer_finish(&file) && wp_directory_command_path(path, directory) &&
                  wp_replace_file(path, file.data, file.size)) ||
                 wp_fail(error, "cannot write results to %.900s: %s", directory, strerror(errno));
    free(file.data);
    return saved;
}
