#include "output/export/pairing.h"

#include "analysis/parts/lists.h"
#include "analysis/parts/words.h"
#include "output/export/transfers.h"

enum {
    STUCK_LIMIT = 1 << 16, /* of ends that wait for an earlier request to end */
    FEW_HELD = 1024,
    LEAST_END_BYTES = 6 /* that one takes in a chunk */
};

typedef enum {
    STOPPED,
    LOST_RECORDS,
    UNSEEN_CALLS,
    THREADS,
    FOREIGN,
    UNKNOWN_FATE,
    OLD_TRACE
} cause;

static const char *const cause_texts[] = {
    [STOPPED] = "a rank sent or received between a stop marker and the next start",
    [LOST_RECORDS] = "the trace lacks records",
    [UNSEEN_CALLS] = "some MPI calls passed wattpath by",
    [THREADS] = "threads used the same peer and tag at the same time",
    [FOREIGN] = "wattpath did not see their communicator being made",
    [UNKNOWN_FATE] = "an earlier request failed, was freed, or ended too late or never",
    [OLD_TRACE] = "this trace is too old for persistent receives and partitioned sends"};

/* One end of a message, from its posting until it has its number. */
typedef struct wp_transfer {
    wp_message_end end;
    int64_t begin_ns, end_ns; /* of the call that has posted it; until that is seen, of its end */
    uint64_t serial, comm;
    uint64_t request;   /* 0 once both its posting and its end have been seen */
    int32_t poster;     /* that call's thread, or -1 */
    wp_trace_kind fate; /* of the record that has ended it, or 0 */
    bool is_in_a_race;
} transfer;

static void distrust(wp_pairing *self, int64_t after_ns, cause why)
{
    if (after_ns >= self->trusted_until_ns)
        return;
    self->trusted_until_ns = after_ns;
    self->distrust = why;
}

static uint64_t envelope_of(const transfer *item, int32_t peer, int32_t tag)
{
    return wp_joint_key(item->comm, (uint64_t)(uint32_t)peer << 32 | (uint32_t)tag,
                        item->end.is_send);
}

static uint64_t own_envelope(const transfer *item)
{
    return envelope_of(item, item->end.peer, item->end.tag);
}

static bool has_message(const transfer *item)
{
    if (item->poster < 0 && item->end.is_send)
        return false;
    return item->end.is_send ? item->fate != WP_TRACE_CANCELLED : item->fate == WP_TRACE_ARRIVED;
}

static void pass_unpaired(wp_pairing *self, const transfer *item, cause why)
{
    if (!has_message(item))
        return;
    self->causes |= 1U << why;
    self->take(self->context, self->rank, &item->end, 0);
}

static bool pass_on(wp_pairing *self, const transfer *item)
{
    if (item->end_ns > self->trusted_until_ns || !has_message(item)) {
        pass_unpaired(self, item, self->distrust);
        return true;
    }
    const wp_message_end *end = &item->end;
    uint64_t nth =
        wp_counters_add(&self->counts, own_envelope(item), self->at.rank_bytes / LEAST_END_BYTES);
    uint64_t from = (uint32_t)(end->is_send ? self->rank : end->peer),
             to = (uint32_t)(end->is_send ? end->peer : self->rank);
    uint64_t envelope = wp_joint_key(item->comm, from << 32 | to, (uint32_t)end->tag);
    if (item->is_in_a_race)
        pass_unpaired(self, item, THREADS);
    else
        self->take(self->context, self->rank, end, wp_hash_word(envelope, nth));
    return nth;
}

/* Whether an earlier one that is still held may have a message of its envelope. */
static bool is_blocked(const wp_pairing *self, const transfer *item)
{
    for (int any = 0; self->blocked.count && any < (item->end.is_send ? 1 : 4); any++)
        if (wp_map_get(&self->blocked, envelope_of(item, any & 1 ? -1 : item->end.peer,
                                                   any & 2 ? -1 : item->end.tag)))
            return true;
    return false;
}

static bool may_share_envelope(const transfer *item, const transfer *other)
{
    return other->end.is_send == item->end.is_send && other->comm == item->comm &&
           (other->end.peer < 0 || other->end.peer == item->end.peer) &&
           (other->end.tag < 0 || other->end.tag == item->end.tag);
}

/*
 * Calls that overlap have no order, though those after them still have their count. False if that
 * depends on a receive that has yet to end.
 */
static bool find_races(const wp_pairing *self, transfer *item)
{
    const transfer *last = self->held.items + self->held.count;
    for (transfer *other = item + 1; other < last && other->begin_ns < item->end_ns; other++) {
        if (other->poster == item->poster || other->poster < 0 || !may_share_envelope(item, other))
            continue;
        if (!other->fate && !other->end.is_send)
            return false;
        if (has_message(other))
            item->is_in_a_race = other->is_in_a_race = true;
    }
    return true;
}

/* How long to wait for a request's end. Programs do get away with never waiting for a send. */
typedef enum { FOR_ALL, FOR_RECEIVES, FOR_NONE } patience;

static bool is_ready(wp_pairing *self, transfer *item, patience waits)
{
    if (!item->fate && !(item->end.is_send && waits != FOR_ALL))
        return false;
    if (item->end_ns > self->trusted_until_ns || !has_message(item))
        return true;
    return !is_blocked(self, item) && (self->threads.count < 2 || find_races(self, item));
}

static void judge_fate(wp_pairing *self, const transfer *item)
{
    bool lacks_posting = item->poster < 0 && item->fate != WP_TRACE_COMPLETED;
    if (lacks_posting || item->fate == WP_TRACE_LOST)
        distrust(self, item->begin_ns - 1, UNKNOWN_FATE);
    if (item->fate == WP_TRACE_LOST)
        self->causes |= 1U << UNKNOWN_FATE;
}

static int by_posting(const void *first, const void *second)
{
    const transfer *a = first, *b = second;
    return a->begin_ns != b->begin_ns ? WP_ORDER(a->begin_ns, b->begin_ns)
                                      : WP_ORDER(a->serial, b->serial);
}

static bool keep(wp_pairing *self, const transfer *item)
{
    if (item->request && !wp_index_put(&self->by_request, item->request, self->kept_count))
        return false;
    self->held.items[self->kept_count++] = *item;
    return true;
}

/* Passes on what has its number, now that all calls that began before `known_ns` have been seen. */
static bool sweep(wp_pairing *self, int64_t known_ns, patience waits, size_t *stuck)
{
    if (self->is_unsorted)
        WP_SORT(self->held, by_posting);
    self->is_unsorted = false;
    wp_map_clear(&self->by_request, NULL);
    wp_map_clear(&self->blocked, NULL);
    *stuck = self->kept_count = 0;
    bool done = true;
    for (size_t i = 0; done && i < self->held.count; i++) {
        transfer *item = &self->held.items[i];
        bool is_past = item->end_ns < known_ns;
        if (is_past)
            judge_fate(self, item);
        if (is_past && is_ready(self, item, waits)) {
            done = pass_on(self, item);
        } else if (is_past && waits == FOR_NONE) {
            distrust(self, item->begin_ns - 1, UNKNOWN_FATE);
            pass_unpaired(self, item, UNKNOWN_FATE);
        } else {
            *stuck += is_past;
            done = (item->begin_ns >= known_ns ||
                    wp_map_put(&self->blocked, own_envelope(item), self)) &&
                   keep(self, item);
        }
    }
    self->held.count = self->kept_count;
    return done;
}

static bool sweep_down_to(wp_pairing *self, int64_t known_ns, size_t limit)
{
    size_t stuck = SIZE_MAX;
    for (patience waits = FOR_ALL; stuck > limit; waits++) {
        if (!sweep(self, known_ns, waits, &stuck))
            return false;
        limit -= limit / 2 * (stuck > limit);
    }
    return true;
}

/* The thread may have gone on to use an envelope of another's. */
static void end_chunk(wp_pairing *self)
{
    if (self->at.is_cut && wp_map_get(&self->threads, (uint32_t)self->thread))
        distrust(self, self->latest_ns, LOST_RECORDS);
}

static bool end_rank(wp_pairing *self)
{
    bool done = sweep_down_to(self, INT64_MAX, 0);
    wp_map_clear(&self->threads, NULL);
    wp_counters_release(&self->counts);
    return done;
}

static WP_COLD bool begin_chunk(wp_pairing *self, const wp_traced *record)
{
    end_chunk(self);
    bool is_new_rank = !self->at.chunk || record->rank != self->rank;
    if (is_new_rank && !end_rank(self))
        return false;
    self->at = self->reading->at;
    self->rank = record->rank;
    self->thread = record->thread;
    if (is_new_rank)
        self->trusted_until_ns = INT64_MAX;
    if (self->reading->has_holes || self->reading->misses_calls)
        distrust(self, -1, self->reading->misses_calls ? UNSEEN_CALLS : LOST_RECORDS);
    return self->held.count < self->kept_count + self->kept_count / 4 + FEW_HELD ||
           sweep_down_to(self, self->at.earliest_ns, STUCK_LIMIT);
}

/* The messages of one call lie a nanosecond apart, since a viewer would stack them otherwise. */
static wp_message_end end_in(const wp_pairing *self, const wp_traced *record, bool is_send)
{
    const wp_traced_peer *peer = is_send ? &record->call.to : &record->call.from;
    int64_t last_ns = WP_MAX(record->end_ns - 1, record->begin_ns);
    int64_t at_ns = is_send ? WP_MIN(record->begin_ns + self->nth_part, last_ns)
                            : WP_MAX(last_ns - self->nth_part, record->begin_ns);
    return (wp_message_end){at_ns,     peer->bytes, record->thread, peer->world_rank,
                            peer->tag, is_send};
}

/* The posting and the end of a request may be on different threads, and so come in either order. */
static transfer *find_or_add(wp_pairing *self, const wp_traced *record, uint64_t request)
{
    size_t index = request ? (uintptr_t)wp_map_remove(&self->by_request, request) - 1 : SIZE_MAX;
    if (index != SIZE_MAX) {
        self->held.items[index].request = 0;
        return &self->held.items[index];
    }
    index = self->held.count;
    transfer *added = WP_ARRAY_ADD(self->held);
    if (!added || (request && !wp_index_put(&self->by_request, request, index)))
        return NULL;
    added->begin_ns = added->end_ns = record->end_ns;
    added->comm = record->call.comm;
    added->request = request;
    added->poster = -1;
    return added;
}

static void check_order(wp_pairing *self, const transfer *item)
{
    bool is_last = item == &self->held.items[self->held.count - 1];
    self->is_unsorted |= !is_last || (item > self->held.items && by_posting(item - 1, item) > 0);
}

static bool post(wp_pairing *self, const wp_traced *record, bool is_send, uint64_t request)
{
    transfer *item = find_or_add(self, record, request);
    if (!item || !wp_map_put(&self->threads, (uint32_t)record->thread, self))
        return false;
    if (item->fate != WP_TRACE_ARRIVED)
        item->end = end_in(self, record, is_send);
    if (!request)
        item->fate = is_send ? WP_TRACE_COMPLETED : WP_TRACE_ARRIVED;
    item->begin_ns = record->begin_ns;
    item->end_ns = record->end_ns;
    item->poster = record->thread;
    item->serial = ++self->serial;
    check_order(self, item);
    /* MPI_Start does not say how far it has got. */
    if (record->kind != WP_TRACE_CALL && self->call_has_failed)
        distrust(self, record->begin_ns - 1, UNKNOWN_FATE);
    return true;
}

static bool end_request(wp_pairing *self, const wp_traced *record)
{
    transfer *item = find_or_add(self, record, wp_ended_id(&record->call));
    if (!item)
        return false;
    item->fate = record->kind;
    if (record->kind == WP_TRACE_ARRIVED)
        item->end = end_in(self, record, false);
    if (item->poster < 0)
        check_order(self, item);
    return true;
}

static void pass_foreign(wp_pairing *self, const wp_traced *record, bool is_send)
{
    wp_message_end end = end_in(self, record, is_send);
    self->causes |= 1U << FOREIGN;
    self->take(self->context, self->rank, &end, 0);
}

static void begin_call(wp_pairing *self, const wp_traced *record)
{
    const char *name = record->call.name;
    self->nth_part = 0;
    self->call_has_failed = record->call.error;
    /* The trace does not tell the envelope of an unfinished call. */
    if (record->call.is_open)
        self->latest_ns = record->begin_ns;
    /* Such a trace has no start of the first, and cannot tell that of the second from a send's. */
    if (!self->reading->has_requests && !record->call.transfers &&
        (strncmp(name, "MPI_Recv_init", 13) == 0 || strncmp(name, "MPI_Psend_init", 14) == 0))
        distrust(self, record->begin_ns, OLD_TRACE);
}

static bool add_of_call(wp_pairing *self, const wp_traced *record)
{
    const wp_traced_call *call = &record->call;
    bool sends = wp_sends(self->reading, record), receives = wp_receives(record);
    if (!call->comm) {
        if (sends)
            pass_foreign(self, record, true);
        if (receives)
            pass_foreign(self, record, false);
        return true;
    }
    if (sends && !post(self, record, true, wp_request_id(call)))
        return false;
    if (wp_posts_receive(record))
        return post(self, record, false, wp_receive_id(call));
    if (record->kind == WP_TRACE_CALL)
        return !receives || post(self, record, false, 0);
    bool ends = receives || (record->kind >= WP_TRACE_COMPLETED && !call->collective);
    return !ends || end_request(self, record);
}

bool wp_pairing_add(wp_pairing *self, const wp_traced *record)
{
    if (WP_UNLIKELY(self->at.chunk != self->reading->at.chunk) && !begin_chunk(self, record))
        return false;
    self->latest_ns = record->kind == WP_TRACE_THREAD_END ? INT64_MAX : record->end_ns;
    if (record->kind == WP_TRACE_MESSAGES_MISSED)
        distrust(self, record->end_ns, STOPPED);
    if (!wp_is_of_call(record) || record->thread < 0)
        return true;
    if (record->kind == WP_TRACE_CALL)
        begin_call(self, record);
    bool done = add_of_call(self, record);
    self->nth_part += record->kind != WP_TRACE_CALL;
    return done;
}

bool wp_pairing_finish(wp_pairing *self)
{
    end_chunk(self);
    if (!end_rank(self))
        return false;
    wp_sentence text = {0};
    for (unsigned why = 0; why < WP_COUNT_OF(cause_texts); why++)
        if (self->causes & 1U << why)
            wp_say(&text, "%s%s",
                   *text.text ? "; and since " : "some messages have no arrow, since ",
                   cause_texts[why]);
    if (*text.text)
        self->reading->caveat(text.text);
    return true;
}

void wp_pairing_release(wp_pairing *self)
{
    free(self->held.items);
    wp_map_clear(&self->by_request, NULL);
    wp_map_clear(&self->threads, NULL);
    wp_map_clear(&self->blocked, NULL);
    wp_counters_release(&self->counts);
}
