#include "model/history.h"

#include <stdlib.h>

enum { MOMENT_LIMIT = 1024 };

static void thin(wp_history *history)
{
    wp_history_row *moments = history->moments.items;
    for (size_t i = 0; i < MOMENT_LIMIT / 2; i++) {
        free(moments[2 * i + 1].threads);
        moments[i] = moments[2 * i];
    }
    history->moments.count = MOMENT_LIMIT / 2;
    history->spacing_ns = moments[MOMENT_LIMIT / 2 - 1].time_ns / (MOMENT_LIMIT / 2);
}

wp_progress *wp_history_add(wp_history *history, int64_t now_ns, size_t thread_count, bool is_last)
{
    size_t count = history->moments.count;
    if (count && !is_last &&
        now_ns - history->moments.items[count - 1].time_ns < history->spacing_ns)
        return NULL;
    if (count == MOMENT_LIMIT)
        thin(history);
    wp_progress *row = calloc(thread_count + 1, sizeof *row);
    wp_history_row *moment = row ? WP_ARRAY_ADD(history->moments) : NULL;
    if (!moment) {
        history->exhausted = true;
        free(row);
        return NULL;
    }
    *moment = (wp_history_row){now_ns, thread_count, row};
    return row;
}

bool wp_history_replay(const wp_history *history, const wp_curve *curve, int64_t origin_ns,
                       wp_account *account)
{
    double before_j = wp_curve_joules(curve, origin_ns);
    for (size_t i = 0; i < history->moments.count; i++) {
        const wp_history_row *moment = &history->moments.items[i];
        for (size_t k = 0; k < moment->thread_count; k++) {
            if (k == account->shares.count &&
                !wp_account_join(account, k, true, moment->threads[k], moment->time_ns))
                return false;
            account->shares.items[k].progress = moment->threads[k];
        }
        wp_account_admit(account);
        double until_j = wp_curve_joules(curve, origin_ns + moment->time_ns);
        wp_account_settle(account, moment->time_ns, until_j - before_j);
        before_j = until_j;
    }
    return true;
}

void wp_history_release(wp_history *history)
{
    for (size_t i = 0; i < history->moments.count; i++)
        free(history->moments.items[i].threads);
    free(history->moments.items);
    *history = (wp_history){0};
}
