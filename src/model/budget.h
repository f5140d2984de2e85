/*
 * What following the critical path may cost a rank, and when it can afford to follow it again. All
 * times are by the job's clock, which starts at 0.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t spent_ns;
    bool is_unlimited;
    bool has_paused; /* the path has not been followed without a break */
} wp_budget;

/* What is left; negative if the rank has spent too much. */
int64_t wp_budget_left_ns(const wp_budget *budget, int64_t now_ns);

/* The first window, which began with the job, is over. */
void wp_budget_pause(wp_budget *budget, int64_t now_ns);

/*
 * When to begin a window that needs `cost_ns`. The time is random, so that no rhythm of the program
 * can match it, yet ranks in about the same state choose the same.
 */
int64_t wp_budget_next_window_ns(const wp_budget *budget, int64_t now_ns, int64_t cost_ns);
