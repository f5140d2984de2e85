#include "sources/mpi/calls/races.h"

#include "sources/mpi/path/following.h"

enum { ENVELOPE_BITS = 10 };

/* The last use of an envelope. A race is short, so another envelope may take over its place. */
typedef struct {
    uint64_t key;
    wp_posting posting;
    int64_t sent_by_ns; /* by the job's clock: the message that it received was sent no later */
} last_use;

static last_use *last_use_of(uint64_t key)
{
    static last_use uses[1 << ENVELOPE_BITS];
    last_use *last = &uses[key >> (64 - ENVELOPE_BITS)];
    if (last->key != key)
        *last = (last_use){.key = key};
    return last;
}

/* Requests that one call starts do not race. */
static bool overlaps(last_use *last, wp_posting posting)
{
    wp_posting earlier = last->posting;
    last->posting = (wp_posting){posting.begin_ns, WP_MAX(earlier.end_ns, posting.end_ns)};
    return posting.begin_ns < earlier.end_ns && posting.begin_ns != earlier.begin_ns;
}

void wp_check_send_race(const wp_call *call, const wp_peer *receiver, wp_channel channel)
{
    uint64_t key = wp_hash_word(channel.key, (uint64_t)receiver->world_rank);
    if (overlaps(last_use_of(key), wp_posting_of(call)))
        wp_miss_chain();
}

/* Threads that wait side by side do not race for a message that is sent after one has left. */
static void miss_if_sent_by(const wp_deferred *sent, const void *time_ns)
{
    if (sent->entered_ns && sent->entered_ns <= *(const int64_t *)time_ns)
        wp_miss_chain();
}

void wp_check_receive_race(wp_posting posting, bool is_complete, wp_channel channel,
                           const wp_deferred *sent)
{
    last_use *last = last_use_of(channel.key);
    posting.end_ns = WP_MIN(posting.end_ns, wp_clock_now_ns(&wp_recorder.clock));
    if (overlaps(last, posting))
        WP_WHEN_KNOWN(sent, miss_if_sent_by, &last->sent_by_ns);
    last->sent_by_ns = is_complete ? wp_latest_entry_ns() : INT64_MAX;
}
