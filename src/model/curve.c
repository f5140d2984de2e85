#include "model/curve.h"

#include "base/compiler.h"

#include <math.h>

enum { POINT_LIMIT = 1 << 16 };

static void thin(wp_curve *curve)
{
    wp_curve_point *points = curve->points.items, last = points[curve->points.count - 1];
    size_t kept = curve->points.count / 2;
    for (size_t i = 1; i < kept; i++)
        points[i] = points[2 * i];
    points[kept] = last;
    curve->points.count = kept + 1;
    curve->spacing_ns = (last.time_ns - points[0].time_ns) / (int64_t)kept;
}

static void extend(wp_curve *curve, wp_curve_point next)
{
    if (curve->points.count == (curve->limit ? curve->limit : POINT_LIMIT))
        thin(curve);
    size_t count = curve->points.count;
    wp_curve_point *last = count ? &curve->points.items[count - 1] : NULL;
    bool is_crowded = count > 1 && last->time_ns - last[-1].time_ns < curve->spacing_ns;
    wp_curve_point *point = is_crowded ? last : WP_ARRAY_ADD(curve->points);
    if (point)
        *point = next;
}

void wp_curve_add(wp_curve *curve, int64_t begin_ns, int64_t end_ns, double joules)
{
    if (!curve->points.count)
        extend(curve, (wp_curve_point){begin_ns});
    if (!curve->points.count)
        return;
    wp_curve_point next = curve->points.items[curve->points.count - 1];
    if (end_ns < WP_MAX(begin_ns, next.time_ns))
        return;
    if (begin_ns > next.time_ns) {
        next.gap_ns += begin_ns - next.time_ns;
        next.time_ns = begin_ns;
        extend(curve, next);
    }
    if (isfinite(joules) && joules >= 0)
        next.joules += joules;
    else
        next.gap_ns += end_ns - next.time_ns;
    next.time_ns = end_ns;
    curve->intervals++;
    extend(curve, next);
}

static wp_curve_point point_at(const wp_curve *curve, int64_t time_ns)
{
    if (curve->points.count < 2 || !curve->intervals)
        return (wp_curve_point){time_ns, 0, time_ns};
    const wp_curve_point *low = curve->points.items, *high = low + curve->points.count - 1;
    int64_t reach_ns = 2 * (high->time_ns - low->time_ns) / curve->intervals;
    int64_t known_ns = WP_MIN(WP_MAX(time_ns, low->time_ns - reach_ns), high->time_ns + reach_ns);
    while (high - low > 1) {
        const wp_curve_point *middle = low + (high - low) / 2;
        *(middle->time_ns < known_ns ? &low : &high) = middle;
    }
    double part =
        (double)(known_ns - low->time_ns) / (double)WP_MAX(high->time_ns - low->time_ns, 1);
    return (wp_curve_point){time_ns, low->joules + part * (high->joules - low->joules),
                            low->gap_ns + llround(part * (double)(high->gap_ns - low->gap_ns)) +
                                time_ns - known_ns};
}

double wp_curve_joules(const wp_curve *curve, int64_t time_ns)
{
    return point_at(curve, time_ns).joules;
}

int64_t wp_curve_gap_ns(const wp_curve *curve, int64_t begin_ns, int64_t end_ns)
{
    return point_at(curve, end_ns).gap_ns - point_at(curve, begin_ns).gap_ns;
}
