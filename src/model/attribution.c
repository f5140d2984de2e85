#include "model/attribution.h"

#include "base/compiler.h"

static size_t count_present(const wp_account *account, size_t first)
{
    size_t present = 0;
    for (size_t i = first; i < account->shares.count; i++)
        present += account->shares.items[i].present;
    return present;
}

static double fraction(int64_t part_ns, int64_t whole_ns)
{
    return whole_ns > 0 ? WP_MIN(WP_MAX((double)part_ns / (double)whole_ns, 0), 1) : 0;
}

static void credit(wp_share *share, double joules, double useful)
{
    share->useful_j += useful * joules;
    share->waiting_j += (1 - useful) * joules;
}

bool wp_account_join(wp_account *account, size_t thread, bool present, wp_progress progress,
                     int64_t now_ns)
{
    wp_share *newcomer = WP_ARRAY_ADD(account->shares);
    if (!newcomer)
        return false;
    /* Its useful time is taken to be the latest that it can have been, and its stops earliest. */
    wp_progress earlier = {
        .useful_ns = WP_MAX(progress.useful_ns - (now_ns - account->settled_ns), 0),
        .stopped_ns = WP_MIN(progress.stopped_ns, account->nobody.settled.stopped_ns),
    };
    *newcomer = (wp_share){thread, present, progress, .settled = earlier};
    return true;
}

/* Takes a part of the past from those who were there. Returns its joules. */
static double take_from_admitted(wp_account *account, double part)
{
    double taken_j = account->nobody.waiting_j * part;
    account->nobody.waiting_j -= taken_j;
    for (size_t i = 0; i < account->admitted; i++) {
        wp_share *other = &account->shares.items[i];
        if (!other->present)
            continue;
        taken_j += part * (other->useful_j + other->waiting_j);
        other->useful_j *= 1 - part;
        other->waiting_j *= 1 - part;
        other->standby_j *= 1 - part;
    }
    return taken_j;
}

static void give_to_newcomers(wp_account *account, double each_j)
{
    for (size_t i = account->admitted; i < account->shares.count; i++) {
        wp_share *newcomer = &account->shares.items[i];
        const wp_progress *earlier = &newcomer->settled;
        if (newcomer->present)
            credit(newcomer, each_j,
                   fraction(earlier->useful_ns, account->settled_ns - earlier->stopped_ns));
    }
}

void wp_account_admit(wp_account *account)
{
    double newcomers = (double)count_present(account, account->admitted);
    if (newcomers > 0) {
        double part = newcomers / (double)count_present(account, 0);
        give_to_newcomers(account, take_from_admitted(account, part) / newcomers);
    }
    account->admitted = account->shares.count;
}

static void settle_share(wp_share *share, int64_t interval_ns, double joules)
{
    const wp_progress *now = &share->progress, *before = &share->settled;
    int64_t stopped_ns = now->stopped_ns - before->stopped_ns;
    credit(share, joules * (1 - fraction(stopped_ns, interval_ns)),
           fraction(now->useful_ns - before->useful_ns, interval_ns - stopped_ns));
    share->standby_j += joules * fraction(now->standby_ns - before->standby_ns, interval_ns);
    share->settled = share->progress;
    share->own_j = 0;
}

void wp_account_settle(wp_account *account, int64_t now_ns, double joules)
{
    double own_j = 0;
    for (size_t i = 0; i < account->shares.count; i++)
        own_j += account->shares.items[i].present ? account->shares.items[i].own_j : 0;
    /* The parts are read a moment apart from the whole, so they can come to more than it. */
    double own_scale = own_j > joules ? joules / own_j : 1;
    size_t present = count_present(account, 0);
    double equal_j = present ? WP_MAX(joules - own_j, 0) / (double)present : 0;
    int64_t interval_ns = now_ns - account->settled_ns;
    for (size_t i = 0; i < account->shares.count; i++) {
        wp_share *share = &account->shares.items[i];
        settle_share(share, interval_ns, share->present ? equal_j + own_scale * share->own_j : 0);
    }
    settle_share(&account->nobody, interval_ns, present ? 0 : joules);
    account->settled_ns = now_ns;
}

static void close_share(wp_share *share, int64_t now_ns, int64_t elapsed_ns)
{
    int64_t measured_ns = now_ns - share->progress.stopped_ns;
    int64_t missing_ns = WP_MAX(elapsed_ns - measured_ns, 0);
    int64_t standby_ns = WP_MIN(share->progress.standby_ns, missing_ns);
    share->waiting_j += share->standby_j * fraction(standby_ns, share->progress.standby_ns);
    if (measured_ns + standby_ns > 0)
        share->waiting_j += (share->useful_j + share->waiting_j) *
                            (double)(missing_ns - standby_ns) / (double)(measured_ns + standby_ns);
}

void wp_account_close(wp_account *account, int64_t now_ns, int64_t elapsed_ns)
{
    for (size_t i = 0; i < account->shares.count; i++)
        close_share(&account->shares.items[i], now_ns, elapsed_ns);
    close_share(&account->nobody, now_ns, elapsed_ns);
}

double wp_account_shared_j(const wp_account *account)
{
    double joules = 0;
    for (size_t i = 0; i < account->shares.count; i++)
        joules += account->shares.items[i].useful_j + account->shares.items[i].waiting_j;
    return joules;
}
