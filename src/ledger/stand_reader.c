/* Reads where a thread stands, from any process of its node. */
#include "ledger/sites.h"

/* A loop may sleep this long between two polls, once it has polled for as long. */
#define LONGEST_GAP_NS (5 * WP_NS_PER_S)

/* What a stand held at one moment. */
typedef struct {
    uint64_t word, spell_word, place, head;
    int64_t counted_from_ns, spell_useful_ns;
    int32_t ranks[2], tags[2];
    struct {
        uint64_t handle, check, meaning;
    } requests[WP_STAND_REQUESTS];
} snapshot;

static size_t request_count(uint64_t head)
{
    return WP_MIN((uint8_t)(head >> WP_STAND_REQUESTS_SHIFT), WP_STAND_REQUESTS);
}

static void copy_details(const wp_stand_details *details, const wp_noted_requests *noted,
                         snapshot *copy)
{
    copy->place = WP_PEEK(details->place);
    copy->head = WP_PEEK(details->head);
    for (size_t i = 0; i < WP_COUNT_OF(copy->ranks); i++) {
        copy->ranks[i] = WP_PEEK(details->ranks[i]);
        copy->tags[i] = WP_PEEK(details->tags[i]);
    }
    for (size_t i = 0; i < request_count(copy->head); i++) {
        uint64_t handle = copy->requests[i].handle = WP_PEEK(details->requests[i]);
        const struct wp_noted_request *entry = &noted->entries[wp_noted_request_index(handle)];
        copy->requests[i].check = WP_PEEK(entry->check);
        copy->requests[i].meaning = WP_PEEK(entry->meaning);
    }
}

static bool try_to_copy(const wp_stand *stand, const wp_noted_requests *noted, snapshot *copy)
{
    /* The misses then overlap, and leave a busy writer less time to move on. */
    for (size_t offset = 0; offset < sizeof stand->turns; offset += WP_CACHE_LINE)
        __builtin_prefetch((const char *)stand->turns + offset);
    copy->word = atomic_load_explicit(&stand->word, memory_order_acquire);
    copy->counted_from_ns = WP_PEEK(stand->counted_from_ns);
    copy->spell_word = WP_PEEK(stand->spell_word);
    copy->spell_useful_ns = WP_PEEK(stand->spell_useful_ns);
    copy_details(&stand->turns[(copy->word & WP_STAND_TURN) != 0], noted, copy);
    WP_STAND_FENCE(memory_order_acquire);
    return WP_PEEK(stand->word) == copy->word;
}

static bool take_snapshot(const wp_stand *stand, const wp_noted_requests *noted, snapshot *copy)
{
    enum { ATTEMPTS = 20000 };
    /* The caller's earlier readings stay before these. */
    WP_STAND_FENCE(memory_order_acquire);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (try_to_copy(stand, noted, copy))
            return true;
    return false;
}

/* A word has lost the upper bits of its time, which a difference does not need. */
static int64_t age_of(const wp_ledger *ledger, uint64_t word)
{
    const wp_clock *clock = &ledger->clock;
    bool in_ticks = word & WP_STAND_TICKS;
    uint64_t ticks = wp_clock_ticks();
    int64_t now_ns = in_ticks ? wp_clock_ns_at(clock, ticks) : wp_clock_now_ns(clock);
    uint64_t difference = (in_ticks ? ticks : (uint64_t)now_ns) - (word >> WP_STAND_TIME_SHIFT);
    int64_t age = (int64_t)(difference << WP_STAND_TIME_SHIFT) >> WP_STAND_TIME_SHIFT;
    int64_t age_ns = in_ticks ? wp_clock_ticks_ns(clock, (uint64_t)age) : age;
    int64_t gone_ns = WP_PEEK(ledger->gone_ns);
    return WP_MAX(age_ns - (gone_ns ? now_ns - gone_ns : 0), 0);
}

static void add_awaited(wp_stand_view *view, wp_awaited more)
{
    for (const wp_awaited *known = view->awaited; known < view->awaited + view->awaited_count;
         known++)
        if (known->role == more.role && known->who == more.who && known->rank == more.rank &&
            known->tag == more.tag)
            return;
    view->awaited[view->awaited_count++] = more;
}

/* Any other negative rank, such as MPI_PROC_NULL or MPI_ROOT, is nobody to wait for. */
static void add_peer(wp_stand_view *view, const wp_ledger *ledger, wp_awaited_role role,
                     int32_t rank, int32_t tag)
{
    tag = WP_MAX(tag, -1);
    if (rank == WP_FOREIGN_RANK || rank >= ledger->ranks)
        add_awaited(view, (wp_awaited){role, WP_RANK_UNKNOWN, 0, tag});
    else if (rank >= 0)
        add_awaited(view, (wp_awaited){role, WP_RANK_NAMED, rank, tag});
    else if (role == WP_AWAITS_RECEIVE && rank == WP_PEEK(ledger->requests.any_source))
        add_awaited(view, (wp_awaited){role, WP_RANK_ANY, 0, tag});
}

/* Only a handle that stands for operations that are over can be there twice. */
static bool is_complete(const wp_ledger *ledger, const snapshot *copy, size_t index)
{
    uint64_t handle = copy->requests[index].handle;
    for (size_t i = 0; i < request_count(copy->head); i++)
        if (i != index && copy->requests[i].handle == handle)
            return true;
    return handle == WP_PEEK(ledger->requests.completed);
}

static void add_request(wp_stand_view *view, const wp_ledger *ledger, uint64_t meaning)
{
    wp_awaited_role role = meaning & 3;
    int32_t rank = (int32_t)(uint32_t)meaning >> 2;
    if (role != WP_AWAITS_CALL)
        add_peer(view, ledger, role, rank, (int32_t)(meaning >> 32));
    else if (rank >= 0 && rank < WP_CALL_COUNT)
        add_awaited(view, (wp_awaited){role, WP_RANK_UNKNOWN, rank, -1});
}

static void list_awaited(wp_stand_view *view, const wp_ledger *ledger, const snapshot *copy)
{
    view->comm_size = (int32_t)(copy->head >> WP_STAND_COMM_SIZE_SHIFT);
    view->awaits_unnamed = copy->head & WP_STAND_MORE;
    if (copy->head & WP_STAND_TO)
        add_peer(view, ledger, WP_AWAITS_SEND, copy->ranks[0], copy->tags[0]);
    if (copy->head & WP_STAND_ROOT)
        add_peer(view, ledger, WP_AWAITS_ROOT, copy->ranks[0], -1);
    if (copy->head & WP_STAND_FROM)
        add_peer(view, ledger, WP_AWAITS_RECEIVE, copy->ranks[1], copy->tags[1]);
    for (size_t i = 0; i < request_count(copy->head); i++) {
        if (is_complete(ledger, copy, i))
            continue;
        if ((copy->requests[i].check ^ copy->requests[i].meaning) == copy->requests[i].handle)
            add_request(view, ledger, copy->requests[i].meaning);
        else
            view->awaits_unnamed = true;
    }
}

static void find_spell(wp_stand_view *view, const wp_ledger *ledger, const snapshot *copy,
                       int64_t useful_ns)
{
    int64_t gap_ns = view->is_inside ? 0 : view->age_ns;
    int64_t spell_ns = age_of(ledger, copy->spell_word);
    if (gap_ns > WP_MIN(spell_ns - gap_ns, LONGEST_GAP_NS))
        return;
    view->is_polling = true;
    view->age_ns = spell_ns;
    view->useful_ns = WP_MIN(WP_MAX(useful_ns - copy->spell_useful_ns, 0), spell_ns);
}

static void find_counted_time(wp_stand_view *view, const snapshot *copy, int64_t latest_ns)
{
    bool in_ticks = copy->word & WP_STAND_TICKS;
    view->is_counted = in_ticks || copy->counted_from_ns != WP_NOT_COUNTED;
    if (view->is_counted)
        view->counted_ns = in_ticks ? WP_MIN(view->inside_ns, latest_ns)
                                    : WP_MAX(latest_ns - copy->counted_from_ns, 0);
}

/* A worker cannot tell when its region ends. It has, unless a leader has led since before. */
static bool is_region_over(wp_segment *segment, uint64_t worker_word)
{
    WP_EACH_THREAD (thread, segment) {
        uint64_t fork_word = (uint64_t)WP_PEEK(thread->leads_since_ns) << WP_STAND_TIME_SHIFT;
        if (wp_stopwatch_runs(&thread->leading) && (int64_t)(worker_word - fork_word) >= 0)
            return false;
    }
    return true;
}

bool wp_stand_read(wp_segment *segment, const wp_thread *thread, int64_t latest_ns,
                   wp_stand_view *view)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    *view = (wp_stand_view){.kind = WP_STAND_NO_KIND};
    if (!WP_PEEK(thread->tid))
        return false;
    snapshot copy;
    /* A thread that never stands still for so long is stuck nowhere. */
    if (!take_snapshot(&thread->stand, &ledger->requests, &copy) || !copy.word)
        return true;
    int kind = (int)(copy.head & WP_STAND_NO_KIND);
    view->word = copy.word;
    view->kind = kind < WP_CONSTRUCT_END ? kind : WP_STAND_NO_KIND;
    view->is_inside = (copy.word & WP_STAND_INSIDE) && kind < WP_CONSTRUCT_END;
    view->is_worker = copy.head & WP_STAND_WORKER;
    if (view->is_worker && view->is_inside && is_region_over(segment, copy.word))
        view->kind = WP_CONSTRUCT_LAST_IDLE;
    view->module = (wp_offset)(copy.place >> 32);
    view->address = (uint32_t)copy.place;
    view->age_ns = age_of(ledger, copy.word);
    view->inside_ns = view->is_inside ? view->age_ns : 0;
    if (copy.word & WP_STAND_SPELL)
        find_spell(view, ledger, &copy, wp_thread_useful_ns(thread, latest_ns));
    if (view->is_inside || view->is_polling)
        list_awaited(view, ledger, &copy);
    if (view->is_inside && kind < WP_CALL_COUNT && !atomic_load(&ledger->finished))
        find_counted_time(view, &copy, latest_ns);
    return true;
}
