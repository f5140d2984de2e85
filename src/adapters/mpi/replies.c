#include "adapters/mpi/replies.h"

#include <stdlib.h>

enum { OWED_LIMIT = 4096 };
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

static size_t owed_count;
static wp_patience patience = {FULL_PATIENCE_NS, 0};

void wp_reply(wp_peer *sender, wp_envelope envelope, const wp_chain *sent, const wp_chain *posted)
{
    wp_courier_send(sender, wp_reply_key(wp_envelope_key(envelope), sent, wp_mpi.rank), posted);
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
    if (reply.useful_ns > owed->chain_ns) {
        patience.limit_ns = FULL_PATIENCE_NS;
        if (wp_mailings != owed->mailings)
            wp_runtime_miss_clock();
    }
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
