#include "adapters/mpi/replies.h"

#include <stdlib.h>

enum {
    OWED_LIMIT = 4096,
    /* After the bell, a rank looks at its receives in this many calls, unless it has very many. */
    ATTENTIVE_CALLS = 64,
    WATCHED_REQUEST_SLOTS = 256
};
#define FULL_PATIENCE_NS (2 * WP_NS_PER_MS)

typedef struct {
    wp_link link;
    wp_peer *receiver;
    uint64_t key;
    wp_thread *thread;
    /* As the send ended. */
    int64_t useful_ns, outside_openmp_ns; /* the thread's stopwatches */
    int64_t chain_ns;
    uint64_t mailings;
} debt;

wp_list wp_owed_replies;
uint64_t wp_mailings;
_Atomic uint32_t wp_bell_heard;

static size_t owed_count;
static wp_patience patience = {FULL_PATIENCE_NS, 0};

/* The lowest bit of a reply says that it was worth waiting for: nothing could hold it up. */
static void send_reply(wp_peer *sender, wp_envelope envelope, const wp_chain *sent, wp_chain posted,
                       bool prompt)
{
    posted.useful_ns = (posted.useful_ns & ~INT64_C(1)) | prompt;
    wp_courier_send(sender, wp_reply_key(wp_envelope_key(envelope), sent, wp_mpi.rank), &posted);
    if (!sender->is_local)
        atomic_fetch_add_explicit(wp_node_bell, 1, memory_order_relaxed);
}

void wp_reply(wp_peer *sender, wp_envelope envelope, const wp_chain *sent, wp_chain posted)
{
    send_reply(sender, envelope, sent, posted, true);
}

wp_chain wp_reply_to_posted(wp_peer *sender, wp_request *request)
{
    wp_chain sent = wp_courier_complete(sender, &request->receive);
    if (WP_UNLIKELY(wp_asks_for_reply(&sent))) {
        send_reply(sender, request->receive.envelope, &sent, request->chain, false);
        request->receive.chain.useful_ns--;
    }
    return sent;
}

static void reply_to_arrived(void)
{
    size_t cursor = 0;
    for (wp_request *request; wp_requests.capacity <= WATCHED_REQUEST_SLOTS &&
                              (request = wp_map_next(&wp_requests, &cursor));) {
        wp_peer *sender = wp_request_sender(request);
        if (sender)
            wp_reply_to_posted(sender, request);
    }
}

void wp_replies_look_around(void)
{
    static uint32_t last_ring, calls;
    WP_LOCKED;
    uint32_t ring = WP_PEEK(*wp_node_bell);
    calls = ring == last_ring ? calls + 1 : 0;
    last_ring = ring;
    if (calls >= ATTENTIVE_CALLS)
        WP_POKE(wp_bell_heard, ring);
    reply_to_arrived();
}

static debt *oldest_debt(void)
{
    return wp_owed_replies.first ? WP_CONTAINER_OF(wp_owed_replies.first, debt, link) : NULL;
}

static void close_debt(debt *owed)
{
    wp_list_remove(&wp_owed_replies, &owed->link);
    owed_count--;
    free(owed);
}

static void write_off(debt *owed)
{
    wp_courier_forsake(owed->key);
    wp_runtime_miss_clock();
    close_debt(owed);
}

static void merge_late(const debt *owed, wp_chain reply, int64_t now_ns)
{
    wp_thread *thread = owed->thread;
    if (reply.useful_ns & 1)
        patience.limit_ns = WP_MIN(2 * patience.limit_ns + 10 * WP_NS_PER_US, FULL_PATIENCE_NS);
    /* Chains that have left since are too short. That matters once it could show in a factor. */
    static int64_t shortfall_ns;
    if (reply.useful_ns > owed->chain_ns && wp_mailings != owed->mailings &&
        (shortfall_ns += reply.useful_ns - owed->chain_ns) > owed->chain_ns / 1000)
        wp_runtime_miss_clock();
    reply.useful_ns += wp_stopwatch_read(&thread->useful, now_ns) - owed->useful_ns;
    reply.outside_openmp_ns +=
        wp_stopwatch_read(&thread->outside_openmp, now_ns) - owed->outside_openmp_ns;
    wp_thread_merge(thread, &reply, now_ns);
}

void wp_replies_settle(wp_thread *thread, int64_t now_ns)
{
    wp_chain reply;
    for (debt *owed; (owed = oldest_debt()) && (!thread || owed->thread == thread) &&
                     wp_courier_find(owed->receiver, owed->key, &reply);) {
        merge_late(owed, reply, now_ns);
        close_debt(owed);
    }
}

void wp_reply_await(wp_call *call, wp_peer *receiver, uint64_t reply_key)
{
    wp_chain reply;
    int64_t deadline_ns = 0;
    do {
        if (wp_courier_find(receiver, reply_key, &reply)) {
            wp_call_await(call, &reply);
            return;
        }
        /* The receiver may be here too, waiting for this rank's reply. */
        reply_to_arrived();
    } while (receiver->world_rank != wp_mpi.rank && wp_patience_lasts(&patience, &deadline_ns));

    if (owed_count >= OWED_LIMIT)
        write_off(oldest_debt());
    debt *owed = malloc(sizeof *owed);
    if (!owed) {
        wp_runtime_miss_clock();
        return;
    }
    int64_t now_ns = wp_now_ns();
    *owed = (debt){
        .receiver = receiver,
        .key = reply_key,
        .thread = call->thread,
        .useful_ns = wp_stopwatch_read(&call->thread->useful, now_ns),
        .outside_openmp_ns = wp_stopwatch_read(&call->thread->outside_openmp, now_ns),
        .chain_ns = wp_call_chain(call).useful_ns,
        .mailings = wp_mailings,
    };
    wp_list_append(&wp_owed_replies, &owed->link);
    owed_count++;
}

void wp_replies_finish(void)
{
    for (wp_replies_settle(NULL, wp_now_ns()); oldest_debt(); wp_replies_settle(NULL, wp_now_ns()))
        write_off(oldest_debt());
}
