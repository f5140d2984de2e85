#include "adapters/mpi/courier.h"

#include "adapters/mpi/parcels.h"

#include <sched.h>

enum { FORSAKEN_LIMIT = 1 << 18 };

/* What the matcher hands back to `fetch`. */
typedef struct {
    wp_peer *peer; /* NULL stands for all that are far */
    uint64_t key;
    bool is_due;
} errand;

wp_matcher wp_mail_matcher;

static wp_map forsaken; /* for each key, a count in place of the pointer */
static wp_patience far_patience = {100 * WP_NS_PER_MS, 100 * WP_NS_PER_US};

bool wp_patience_lasts(wp_patience *patience, int64_t *deadline_ns)
{
    int64_t now_ns = wp_clock_now_ns(&wp_runtime.clock);
    if (!*deadline_ns)
        *deadline_ns = now_ns + patience->limit_ns;
    if (now_ns >= *deadline_ns) {
        patience->limit_ns = WP_MAX(patience->limit_ns / 2, patience->least_ns);
        return false;
    }
    /* The rank that is awaited may need this core. */
    if (now_ns > *deadline_ns - patience->limit_ns + 20 * WP_NS_PER_US)
        sched_yield();
    return true;
}

void wp_courier_forsake(uint64_t key)
{
    uintptr_t count = (uintptr_t)wp_map_get(&forsaken, key);
    if (forsaken.count < FORSAKEN_LIMIT)
        wp_map_put(&forsaken, key, (void *)(count + 1));
}

static bool drop_if_forsaken(uint64_t key)
{
    uintptr_t count = (uintptr_t)wp_map_get(&forsaken, key);
    if (count > 1)
        wp_map_put(&forsaken, key, (void *)(count - 1));
    else if (count == 1)
        wp_map_remove(&forsaken, key);
    return count > 0;
}

static bool await_parcel(const errand *wanted, wp_mail *mail)
{
    for (int64_t deadline_ns = 0; !wp_parcel_receive(mail);) {
        if (!wanted->is_due)
            return false;
        if (!wp_patience_lasts(&far_patience, &deadline_ns)) {
            /* Otherwise it would be taken for the chain of the next message. */
            wp_courier_forsake(wanted->key);
            return false;
        }
    }
    return true;
}

static __attribute__((noinline)) bool fetch_far(const errand *wanted, wp_mail *mail)
{
    int64_t begin_ns = wp_clock_now_ns(&wp_runtime.clock);
    bool fetched = await_parcel(wanted, mail);
    if (wanted->peer)
        wp_add_timed_effort(begin_ns);
    return fetched;
}

static bool fetch(void *sender, wp_mail *mail)
{
    const errand *wanted = sender;
    do {
        bool is_local = wanted->peer && wanted->peer->is_local;
        if (!(is_local ? wp_mailbox_get(&wanted->peer->inbox, mail) : fetch_far(wanted, mail)))
            return false;
    } while (WP_UNLIKELY(forsaken.count) && drop_if_forsaken(mail->key));
    return true;
}

void wp_courier_send_far(const wp_peer *peer, const wp_mail *mail)
{
    int64_t begin_ns = wp_clock_now_ns(&wp_runtime.clock);
    if (!wp_parcel_send(peer->world_rank, mail))
        wp_runtime_miss_clock();
    wp_add_timed_effort(begin_ns);
}

wp_chain wp_courier_complete(wp_peer *peer, wp_receive *receive)
{
    errand wanted = {peer, wp_envelope_key(receive->envelope), true};
    return wp_matcher_complete(&wp_mail_matcher, receive, &wanted);
}

wp_chain wp_courier_receive(wp_peer *peer, wp_envelope envelope, bool consume)
{
    /* A probe that gave up on a chain would take it from the receive that follows. */
    errand wanted = {peer, wp_envelope_key(envelope), consume};
    return wp_matcher_receive(&wp_mail_matcher, envelope, &wanted, consume);
}

wp_chain wp_courier_collect(wp_peer *peer, uint64_t key)
{
    return wp_matcher_collect(&wp_mail_matcher, key, &(errand){peer, key, true});
}

bool wp_courier_find(wp_peer *peer, uint64_t key, wp_chain *chain)
{
    return wp_matcher_find(&wp_mail_matcher, key, &(errand){peer, key, false}, chain);
}

void wp_courier_start(void)
{
    wp_mail_matcher.fetch = fetch;
    wp_mail_matcher.miss = wp_runtime_miss_clock;
}

void wp_courier_drain(void)
{
    if (wp_peers_are_all_local())
        return;
    /* Looking for a key that no mail has puts all the rest aside. */
    wp_chain unused;
    do
        wp_courier_find(NULL, 0, &unused);
    while (!wp_parcels_are_delivered());
}

void wp_courier_finish(void)
{
    wp_parcels_finish();
    wp_matcher_clear(&wp_mail_matcher);
    wp_map_clear(&forsaken, NULL);
}
