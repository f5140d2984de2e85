#include "model/attribution.h"

#include "base/compiler.h"

static size_t count_present(const wp_account *account)
{
    size_t present = 0;
    for (size_t i = 0; i < account->shares.count; i++)
        present += account->shares.items[i].present;
    return present;
}

static void credit(wp_share *share, double joules, int64_t useful_ns, int64_t interval_ns)
{
    double useful = interval_ns > 0 ? (double)useful_ns / (double)interval_ns : 0;
    useful = WP_MIN(WP_MAX(useful, 0), 1);
    share->useful_j += useful * joules;
    share->waiting_j += (1 - useful) * joules;
}

bool wp_account_join(wp_account *account, size_t thread, bool present, int64_t useful_ns,
                     int64_t now_ns)
{
    double part = 1 / (double)(count_present(account) + 1);
    wp_share *newcomer = WP_ARRAY_ADD(account->shares);
    if (!newcomer)
        return false;
    /* Its useful time is taken to be the latest that it can have been. */
    int64_t earlier_ns = WP_MAX(useful_ns - (now_ns - account->settled_ns), 0);
    *newcomer = (wp_share){thread, present, useful_ns, .settled_ns = earlier_ns};
    if (!present)
        return true;

    double taken_j = account->unshared_j * part;
    account->unshared_j -= taken_j;
    for (wp_share *other = account->shares.items; other != newcomer; other++) {
        if (!other->present)
            continue;
        taken_j += part * (other->useful_j + other->waiting_j);
        other->useful_j *= 1 - part;
        other->waiting_j *= 1 - part;
    }
    credit(newcomer, taken_j, earlier_ns, account->settled_ns);
    return true;
}

void wp_account_settle(wp_account *account, int64_t now_ns, double joules)
{
    size_t present = count_present(account);
    if (!present)
        account->unshared_j += joules;
    for (size_t i = 0; i < account->shares.count; i++) {
        wp_share *share = &account->shares.items[i];
        if (share->present)
            credit(share, joules / (double)present, share->useful_ns - share->settled_ns,
                   now_ns - account->settled_ns);
        share->settled_ns = share->useful_ns;
    }
    account->settled_ns = now_ns;
}

double wp_account_shared_j(const wp_account *account)
{
    double joules = 0;
    for (size_t i = 0; i < account->shares.count; i++)
        joules += account->shares.items[i].useful_j + account->shares.items[i].waiting_j;
    return joules;
}
