#include "sources/mpi/path/chain_receiver.h"

#include "sources/mpi/path/chain_sender.h"
#include "sources/mpi/peers/remote_queue.h"

#include <stdlib.h>

/* A chain that nobody has claimed yet, or a claim whose chain has not come. */
typedef struct {
    wp_link in_key, in_order;
    uint64_t key;
    wp_peer *peer;
    bool has_come, is_claimed;
    wp_step_id step; /* if anybody waits for it */
    int64_t made_ns;
    wp_chain_message message; /* until it has come: only its window, counter, number and marks */
    wp_deferred posted;
} pairing;

static struct {
    wp_map by_key; /* a list for each, the oldest first */
    wp_list waiting, unclaimed;
    wp_list awaited_peers; /* local ones */
} pairings;

static wp_deferred chain_in(const wp_chain_message *message)
{
    return (wp_deferred){wp_chain_shifted(message->chain, WP_FROM_JOB), message->entered_ns, 0,
                         message->marks};
}

static uint64_t key_from(const wp_peer *peer, uint64_t key)
{
    return wp_hash_word(key, (uint64_t)peer->world_rank);
}

static pairing *pairing_at(wp_link *in_key)
{
    return in_key ? WP_CONTAINER_OF(in_key, pairing, in_key) : NULL;
}

static void count_awaited(wp_peer *peer, int change)
{
    if (!peer->is_local)
        wp_exchange.remote_awaited += (size_t)change;
    else if (!peer->awaited)
        wp_list_append(&pairings.awaited_peers, &peer->awaited_link);
    else if (peer->awaited + change == 0)
        wp_list_remove(&pairings.awaited_peers, &peer->awaited_link);
    peer->awaited += change;
}

static pairing *add_pairing(wp_peer *peer, uint64_t key, const wp_chain_message *message,
                            bool has_come)
{
    pairing *added = malloc(sizeof *added);
    wp_list *same = added ? wp_map_get(&pairings.by_key, key) : NULL;
    if (added && !same)
        same = wp_map_add_new(&pairings.by_key, key, sizeof *same);
    if (!same) {
        free(added);
        wp_lose_message();
        return NULL;
    }
    *added = (pairing){.key = key, .peer = peer, .has_come = has_come, .message = *message};
    wp_list_append(same, &added->in_key);
    wp_list_append(has_come ? &pairings.unclaimed : &pairings.waiting, &added->in_order);
    wp_exchange.kept++;
    if (!has_come) {
        added->step = wp_step_open();
        added->made_ns = wp_job_now_ns();
        count_awaited(peer, 1);
    }
    return added;
}

/* Of one whose chain has come. */
static void remove_pairing(pairing *done)
{
    wp_list *same = wp_map_get(&pairings.by_key, done->key);
    wp_list_remove(same, &done->in_key);
    if (!same->first)
        free(wp_map_remove(&pairings.by_key, done->key));
    wp_list_remove(&pairings.unclaimed, &done->in_order);
    wp_exchange.kept--;
    free(done);
}

static void fulfil(pairing *waiting, const wp_chain_message *message)
{
    waiting->message = *message;
    waiting->has_come = true;
    wp_list_remove(&pairings.waiting, &waiting->in_order);
    wp_list_append(&pairings.unclaimed, &waiting->in_order);
    count_awaited(waiting->peer, -1);
    wp_deferred chain = chain_in(message);
    wp_step_fill(waiting->step, &chain);
    if (!waiting->is_claimed)
        return;
    wp_reply_send(waiting->peer, message, &waiting->posted);
    wp_step_hold(0, waiting->posted.step);
    remove_pairing(waiting);
}

static void fulfil_with_nothing(pairing *waiting, uint8_t marks)
{
    fulfil(waiting, &(wp_chain_message){.window_ns = waiting->message.window_ns, .marks = marks});
}

static bool is_at_most(uint32_t number, uint32_t limit)
{
    return (int32_t)(number - limit) <= 0;
}

static bool is_unfollowed(const wp_peer *peer, uint8_t counter, uint32_t number)
{
    return counter != WP_NO_COUNTER && (peer->announced >> counter & 1) &&
           is_at_most(number, peer->last_unfollowed[counter]);
}

static void take_announcement(wp_peer *peer, const wp_chain_message *message)
{
    peer->announced |= UINT64_C(1) << message->counter;
    peer->last_unfollowed[message->counter] = message->number;
    peer->announced_ns = message->window_ns;
    wp_ceiling_hear(&wp_following.ceiling, message->window_ns, message->chain.useful_ns);
    if (message->window_ns != wp_following.window_ns)
        return;
    for (wp_link *link = peer->awaited ? pairings.waiting.first : NULL, *next; link; link = next) {
        next = link->next;
        pairing *waiting = WP_CONTAINER_OF(link, pairing, in_order);
        if (waiting->peer == peer &&
            is_unfollowed(peer, waiting->message.counter, waiting->message.number))
            fulfil_with_nothing(waiting, waiting->message.marks);
    }
}

/* Of a synchronous send that was received before this rank joined the window. */
static bool is_too_late(const wp_peer *peer, const wp_chain_message *message)
{
    return message->window_ns && message->reply &&
           is_at_most(message->number, (uint32_t)peer->received[message->counter]);
}

static void take_message(wp_peer *peer, const wp_chain_message *message)
{
    wp_exchange.moved++;
    if (message->is_announcement) {
        take_announcement(peer, message);
        return;
    }
    if (message->window_ns < wp_following.window_ns)
        return;
    uint64_t key = key_from(peer, message->key);
    const wp_list *same = wp_map_get(&pairings.by_key, key);
    pairing *oldest = same ? pairing_at(same->first) : NULL;
    if (oldest && !oldest->has_come)
        fulfil(oldest, message);
    else if (message->window_ns == wp_following.window_ns && is_too_late(peer, message))
        wp_reply_send(peer, message, &(wp_deferred){.marks = WP_CHAIN_PARTIAL});
    else
        add_pairing(peer, key, message, true);
}

/* The oldest that no receive has claimed. Claimed ones still wait, so at most a probe's follows. */
static pairing *find_unclaimed(uint64_t key)
{
    const wp_list *same = wp_map_get(&pairings.by_key, key);
    if (!same)
        return NULL;
    pairing *oldest = pairing_at(same->first), *newest = pairing_at(same->last);
    return !oldest->is_claimed ? oldest : !newest->is_claimed ? newest : NULL;
}

/* Reads a local peer's messages up to the one that is due, unless earlier claims are in line for
 * it. */
static bool find_in_queue(wp_peer *peer, uint64_t key, wp_chain_message *message)
{
    while (peer->is_local && wp_local_queue_get(&peer->incoming, message)) {
        if (WP_LIKELY(!message->is_announcement && message->window_ns == wp_following.window_ns &&
                      key_from(peer, message->key) == key && !wp_map_get(&pairings.by_key, key)))
            return true;
        take_message(peer, message);
    }
    return false;
}

/* `posted` is NULL for a probe. `due` says which chain is wanted. */
static wp_deferred claim(wp_peer *peer, const wp_chain_message *due, const wp_deferred *posted)
{
    uint64_t key = key_from(peer, due->key);
    pairing *found = find_unclaimed(key);
    wp_chain_message message;
    if (!found && find_in_queue(peer, key, &message)) {
        if (posted)
            wp_reply_send(peer, &message, posted);
        else
            add_pairing(peer, key, &message, true);
        return chain_in(&message);
    }
    if (!found && !(found = find_unclaimed(key))) {
        if (is_unfollowed(peer, due->counter, due->number))
            return (wp_deferred){.marks = due->marks};
        if (!(found = add_pairing(peer, key, due, false)))
            return (wp_deferred){0};
    }
    wp_deferred chain =
        found->has_come ? chain_in(&found->message) : (wp_deferred){.step = found->step};
    if (posted && found->has_come) {
        wp_reply_send(peer, &found->message, posted);
        remove_pairing(found);
    } else if (posted) {
        found->is_claimed = true;
        found->posted = *posted;
        wp_step_hold(posted->step, 0);
    }
    return chain;
}

static wp_chain_message message_due(wp_channel channel, uint64_t count)
{
    return (wp_chain_message){.key = wp_key_in_window(channel, count),
                              .window_ns = wp_following.window_ns,
                              .number = (uint32_t)count,
                              .counter = channel.counter,
                              .marks = channel.marks};
}

void wp_chain_claim(wp_peer *peer, wp_channel channel, const wp_deferred *posted,
                    wp_deferred *chain)
{
    static const wp_deferred nothing;
    wp_chain_message due = message_due(channel, peer->received[channel.counter]);
    /* Otherwise the announcement would seem to apply again when the numbers wrap. */
    if (channel.counter < WP_COUNTERS && !is_unfollowed(peer, channel.counter, due.number))
        peer->announced &= ~(UINT64_C(1) << channel.counter);
    wp_chain_charge(peer);

    *chain = claim(peer, &due, posted ? posted : &nothing);
}

bool wp_chain_peek(wp_peer *peer, wp_channel channel, wp_deferred *chain)
{
    if (!wp_path_is_followed())
        return false;
    wp_path_spend(WP_LOCAL_CHAIN_COST_NS);
    wp_chain_message due =
        message_due(channel, peer->received[channel.counter] + wp_count_of(channel));
    *chain = claim(peer, &due, NULL);
    return true;
}

wp_deferred wp_reply_expect(wp_peer *peer, wp_reply reply)
{
    if (!reply.number || reply.window_ns != wp_following.window_ns)
        return (wp_deferred){.marks = WP_CHAIN_PARTIAL};
    wp_chain_charge(peer);
    wp_chain_message due = {
        .key = wp_reply_key(reply.number), .window_ns = reply.window_ns, .counter = WP_NO_COUNTER};
    return claim(peer, &due, &(wp_deferred){0});
}

bool wp_exchange_poll_local(void)
{
    uint64_t moved = wp_exchange.moved;
    for (wp_link *link = pairings.awaited_peers.first, *next; link; link = next) {
        next = link->next;
        wp_peer *peer = WP_CONTAINER_OF(link, wp_peer, awaited_link);
        for (wp_chain_message message;
             peer->awaited && wp_local_queue_get(&peer->incoming, &message);)
            take_message(peer, &message);
    }
    return wp_exchange.moved != moved;
}

bool wp_exchange_poll_remote(bool is_thorough)
{
    bool has_come = false;
    while ((is_thorough || wp_exchange.remote_awaited) && wp_remote_receive(take_message))
        has_come = true;
    return has_come;
}

void wp_exchange_drop(int64_t window_ns)
{
    wp_exchange.is_dropping = true;
    while (pairings.waiting.first)
        fulfil_with_nothing(WP_CONTAINER_OF(pairings.waiting.first, pairing, in_order),
                            WP_CHAIN_DROPPED);
    wp_exchange.is_dropping = wp_exchange.has_failed = false;
    for (wp_link *link = pairings.unclaimed.first, *next; link; link = next) {
        next = link->next;
        pairing *unclaimed = WP_CONTAINER_OF(link, pairing, in_order);
        if (unclaimed->message.window_ns < window_ns)
            remove_pairing(unclaimed);
    }
}

/* A message may have come early, from a rank that joined the window before this one. */
static void answer_early_messages(void)
{
    for (wp_link *link = pairings.unclaimed.first, *next; link; link = next) {
        next = link->next;
        pairing *early = WP_CONTAINER_OF(link, pairing, in_order);
        if (early->message.window_ns != wp_following.window_ns ||
            !is_too_late(early->peer, &early->message))
            continue;
        wp_reply_send(early->peer, &early->message, &(wp_deferred){.marks = WP_CHAIN_PARTIAL});
        remove_pairing(early);
    }
}

void wp_exchange_announce(int64_t estimate_ns)
{
    answer_early_messages();
    for (wp_peer *peer = wp_first_peer; peer; peer = peer->next)
        wp_announce_counts(peer, estimate_ns);
}

void wp_exchange_read_queues(void)
{
    for (wp_peer *peer = wp_first_peer; peer; peer = peer->next)
        for (wp_chain_message message;
             peer->is_local && wp_local_queue_get(&peer->incoming, &message);)
            take_message(peer, &message);
}

bool wp_exchange_has_silent_source(int64_t since_ns)
{
    for (const wp_peer *peer = wp_first_peer; peer; peer = peer->next)
        for (int counter = 0; peer->announced_ns < since_ns && counter < WP_COUNTERS; counter++)
            if ((uint32_t)peer->received[counter] != peer->last_unfollowed[counter])
                return true;
    return false;
}

int64_t wp_exchange_oldest_claim_ns(void)
{
    wp_link *oldest = pairings.waiting.first;
    return oldest ? WP_CONTAINER_OF(oldest, pairing, in_order)->made_ns : INT64_MAX;
}

void wp_exchange_give_up(int64_t until_ns)
{
    while (pairings.waiting.first && wp_exchange_oldest_claim_ns() <= until_ns) {
        wp_miss_chain();
        fulfil_with_nothing(WP_CONTAINER_OF(pairings.waiting.first, pairing, in_order), 0);
    }
}
