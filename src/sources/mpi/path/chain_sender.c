#include "sources/mpi/path/chain_sender.h"

#include "ledger/overhead.h"

wp_exchange_state wp_exchange;

static void put(wp_peer *peer, const wp_chain_message *message)
{
    wp_exchange.moved++;
    if (!(peer->is_local ? wp_local_queue_put(&peer->outgoing, message)
                         : wp_remote_put(peer, message)))
        wp_lose_message();
    else if (peer->is_local)
        wp_add_effort(wp_this_thread, WP_EFFORT_MESSAGE);
}

typedef struct {
    wp_peer *peer;
    uint64_t key;
    uint32_t number, reply;
    uint8_t counter;
} address;

static void send_known(const wp_deferred *known, const void *data)
{
    const address *to = data;
    if (wp_exchange.is_dropping)
        return;
    uint8_t marks = known->marks & (WP_CHAIN_PARTIAL | WP_CHAIN_DROPPED) ? WP_CHAIN_PARTIAL : 0;
    put(to->peer, &(wp_chain_message){to->key, wp_following.window_ns, known->entered_ns,
                                      to->number, to->reply, to->counter, marks, false,
                                      wp_chain_shifted(known->chain, WP_TO_JOB)});
}

void wp_chain_message_of(wp_peer *peer, wp_channel channel, uint32_t reply,
                         const wp_deferred *chain)
{
    uint64_t count = peer->sent[channel.counter];
    address to = {peer, wp_key_in_window(channel, count), (uint32_t)count, reply, channel.counter};
    wp_chain_charge(peer);
    WP_WHEN_KNOWN(chain, send_known, &to);
}

wp_reply wp_reply_ask(void)
{
    static uint32_t last_number;
    wp_following.ceiling.is_unknown = true;
    if (!wp_path_is_followed())
        return (wp_reply){0};
    last_number += last_number == UINT32_MAX ? 2 : 1;
    return (wp_reply){last_number, wp_following.window_ns};
}

void wp_reply_send(wp_peer *peer, const wp_chain_message *message, const wp_deferred *posted)
{
    if (WP_LIKELY(!message->reply))
        return;
    address to = {peer, wp_reply_key(message->reply), 0, 0, WP_NO_COUNTER};
    wp_chain_charge(peer);
    WP_WHEN_KNOWN(posted, send_known, &to);
}

void wp_announce_counts(wp_peer *peer, int64_t estimate_ns)
{
    wp_chain_message message = {.window_ns = wp_following.window_ns,
                                .is_announcement = true,
                                .chain.useful_ns = estimate_ns};
    if (peer->unannounced)
        wp_chain_charge(peer);
    for (; peer->unannounced; peer->unannounced &= peer->unannounced - 1) {
        message.counter = (uint8_t)__builtin_ctzll(peer->unannounced);
        message.number = (uint32_t)peer->sent[message.counter];
        wp_path_spend(WP_LOCAL_CHAIN_COST_NS / 2);
        put(peer, &message);
    }
}
