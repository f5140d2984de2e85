#include "model/history.h"

#include "base/compiler.h"

#include <stdlib.h>

enum { MOMENT_LIMIT = 1024, LEAST_MOMENTS = 16 };

static void thin(wp_history *history)
{
    wp_history_row *moments = history->moments.items;
    size_t kept = 0;
    for (size_t i = 0; i < history->moments.count; i++) {
        if (i % 2 == 0) {
            moments[kept++] = moments[i];
            continue;
        }
        history->bytes -= moments[i].bytes;
        free(moments[i].figures);
    }
    history->moments.count = kept;
    history->spacing_ns = moments[kept - 1].time_ns / (int64_t)WP_MAX(kept, 1);
}

void *wp_history_add(wp_history *history, int64_t now_ns, size_t bytes, bool is_last)
{
    size_t count = history->moments.count;
    wp_history_row *last = count ? &history->moments.items[count - 1] : NULL;
    /* A row that was too close, but might have been the last, must not crowd out the early ones. */
    if (count > 1 && last->time_ns - last[-1].time_ns < history->spacing_ns) {
        history->bytes -= last->bytes;
        free(last->figures);
        history->moments.count = --count;
        last--;
    }
    if (last && !is_last && now_ns - last->time_ns < history->spacing_ns)
        return NULL;
    bool is_too_large =
        count >= LEAST_MOMENTS && history->byte_limit && history->bytes > history->byte_limit;
    history->is_coarse |= is_too_large;
    if (count == MOMENT_LIMIT || is_too_large)
        thin(history);
    void *row = calloc(bytes + 1, 1);
    if (!row || !WP_ADD_COPY(history->moments, (wp_history_row){now_ns, bytes, row})) {
        history->exhausted = true;
        free(row);
        return NULL;
    }
    history->bytes += bytes;
    return row;
}

bool wp_history_replay(const wp_history *history, const wp_curve *curve, int64_t origin_ns,
                       wp_account *account)
{
    double before_j = wp_curve_joules(curve, origin_ns);
    for (size_t i = 0; i < history->moments.count; i++) {
        const wp_history_row *moment = &history->moments.items[i];
        const wp_progress *threads = moment->figures;
        for (size_t k = 0; k < moment->bytes / sizeof *threads; k++) {
            if (k == account->shares.count &&
                !wp_account_join(account, k, true, threads[k], moment->time_ns))
                return false;
            account->shares.items[k].progress = threads[k];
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
        free(history->moments.items[i].figures);
    free(history->moments.items);
    *history = (wp_history){0};
}
