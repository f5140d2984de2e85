/* What a list says of a step, a run or a group of runs: figures that can be added, with labels. */
#pragma once

#include "analysis/summary.h"

enum { WP_JOULES_MEASURED = 1, WP_JOULES_APPORTIONED = 2, WP_JOULES_ESTIMATED = 4 };

typedef struct {
    double joules;
    unsigned bases; /* WP_JOULES_* of its terms; 0 if none is known */
    bool at_least;  /* a term is a lower bound, or is not known */
} wp_joule_sum;

/* What limits the figures. A sum has the marks of all its terms. */
typedef enum {
    WP_MARK_PARTIAL, /* it was killed, or is still going */
    WP_MARK_NO_FACTORS,
    WP_MARK_NO_ENERGY,
    WP_MARK_MPI_ALONE, /* OpenMP was not observed */
    WP_MARK_DAMAGED,
    WP_MARK_COUNT
} wp_mark;

extern const struct wp_mark_info {
    const char *key, *name;
} wp_mark_table[WP_MARK_COUNT];

/* A loss is one of the ladder's causes, or one of these. */
enum { WP_LOSS_CPU_WAIT = WP_CAUSE_COUNT, WP_LOSS_STANDSTILL, WP_LOSS_COUNT };

/* All zeros is the sum of nothing. */
typedef struct {
    wp_joule_sum total, wasted;
    double seconds;
    bool has_seconds, seconds_at_least;
    unsigned marks; /* a bit for each wp_mark */

    /* Of the steps that have factors. */
    double thread_seconds, useful_seconds, lost_seconds[WP_LOSS_COUNT];
    unsigned estimated_losses; /* a bit for each whose size or place rests on an estimate */
} wp_tally;

/* One job, with the total that its summary has. */
wp_tally wp_tally_of_job(const wp_summary *job);

/* Results that cannot be read. */
wp_tally wp_tally_of_damage(void);

/* Replaces the total and the seconds. */
void wp_tally_set_whole(wp_tally *tally, const wp_whole *whole);

void wp_tally_add(wp_tally *sum, const wp_tally *more);

static inline bool wp_tally_has(const wp_tally *tally, wp_mark mark)
{
    return tally->marks >> mark & 1;
}

/* Each of these is NAN if it is not known. */
double wp_known_joules(const wp_joule_sum *sum);
double wp_tally_seconds(const wp_tally *tally);
double wp_tally_efficiency(const wp_tally *tally);

/* In a report's words, such as "partly estimated". NULL if the joules are not known. */
const char *wp_joules_basis(const wp_joule_sum *sum);

typedef struct {
    const char *key, *name; /* NULL if no loss is known */
    double share;           /* of the threads' time */
    bool is_estimated;
} wp_main_loss;

/* The loss that took the most thread-seconds. */
wp_main_loss wp_tally_largest_loss(const wp_tally *tally);
