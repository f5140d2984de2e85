/*
 * Where a thread stands: the call or the OpenMP wait that it is in, or was in last. The thread
 * alone writes this, with plain stores. Any thread or process may read it, also while the writer is
 * held up between two stores, as by a signal: the details exist twice, and one store of `word`
 * turns from those of one call to those of the next.
 */
#pragma once

#include "base/clock.h"
#include "os/segment.h"

/* ThreadSanitizer takes no fence between threads, and needs none: all that is shared is atomic. */
#ifdef __SANITIZE_THREAD__
#define WP_STAND_FENCE atomic_signal_fence
#else
#define WP_STAND_FENCE atomic_thread_fence
#endif

/* The bits of a stand's word. Above them is the time of the last change. */
enum {
    WP_STAND_INSIDE = 1 << 0,
    WP_STAND_SPELL = 1 << 1, /* the last call that has ended was a poll that found nothing */
    WP_STAND_TURN = 1 << 2,  /* which of the two details hold */
    WP_STAND_TICKS = 1 << 3, /* the time is the cycle counter's, and not wp_clock_now_ns */
    WP_STAND_TIME_SHIFT = 4
};

/* The bits of a head. Below them is a call or a construct (sites.h). */
enum {
    WP_STAND_NO_KIND = 0xffff,
    WP_STAND_TO = 1 << 16,     /* the first of the ranks and tags */
    WP_STAND_ROOT = 1 << 17,   /* the first of the ranks */
    WP_STAND_FROM = 1 << 18,   /* the second of the ranks and tags */
    WP_STAND_MORE = 1 << 19,   /* requests than there is room for */
    WP_STAND_WORKER = 1 << 20, /* of a team that another thread leads */
    WP_STAND_REQUESTS_SHIFT = 24,
    WP_STAND_COMM_SIZE_SHIFT = 32 /* 0 for MPI_COMM_WORLD */
};

enum { WP_STAND_REQUESTS = 12, WP_STAND_CODE_RANGES = 8, WP_NOTED_REQUEST_BITS = 9 };

/* For a rank that cannot be given as one of MPI_COMM_WORLD. No MPI gives it a meaning. */
enum { WP_FOREIGN_RANK = -(1 << 20) };

#define WP_NOT_COUNTED INT64_MAX

typedef struct {
    _Atomic uint64_t place; /* a module times 2^32, plus a return address as its file has it */
    _Atomic uint64_t head;
    _Atomic int32_t ranks[2], tags[2]; /* a negative one is a constant of the MPI's */
    _Atomic uint64_t requests[WP_STAND_REQUESTS];
} wp_stand_details;

/* Code in one piece, and the place of its start. */
typedef struct {
    uintptr_t begin, size;
    uint64_t place;
} wp_code_range;

typedef struct {
    _Alignas(WP_CACHE_LINE) _Atomic uint64_t word;
    /* Inside an MPI call that is not timed in ticks: as wp_now_ns, or WP_NOT_COUNTED. */
    _Atomic int64_t counted_from_ns;
    /* In a spell: the word of its first poll, and the thread's useful time after that. */
    _Atomic uint64_t spell_word;
    _Atomic int64_t spell_useful_ns;
    /* The range of the last caller. Whoever unloads a library sets its size to 0. */
    uintptr_t code_begin;
    _Atomic uintptr_t code_size;
    uint64_t code_place;
    uint32_t ranges_unloads, ranges_added;
    wp_stand_details turns[2];
    wp_code_range ranges[WP_STAND_CODE_RANGES];
} wp_stand;

typedef enum { WP_AWAITS_SEND, WP_AWAITS_RECEIVE, WP_AWAITS_CALL, WP_AWAITS_ROOT } wp_awaited_role;

/*
 * What the latest requests of a process are for. A request may lose its entry to another. Threads
 * may write one at once, so each holds its handle only mixed with its meaning.
 */
typedef struct {
    _Atomic int32_t any_source;
    _Atomic uint64_t completed; /* the handle that stands for every send that is over, or 0 */
    struct wp_noted_request {
        _Atomic uint64_t check, meaning;
    } entries[1 << WP_NOTED_REQUEST_BITS];
} wp_noted_requests;

WP_INLINE size_t wp_noted_request_index(uint64_t handle)
{
    return (size_t)(handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WP_NOTED_REQUEST_BITS));
}

/* With WP_AWAITS_CALL, `rank` is the call that has made the request. */
WP_INLINE void wp_note_request(wp_noted_requests *noted, uint64_t handle, wp_awaited_role role,
                               int rank, int tag)
{
    struct wp_noted_request *entry = &noted->entries[wp_noted_request_index(handle)];
    uint64_t meaning = (uint64_t)(uint32_t)tag << 32 | ((uint32_t)rank * 4 + role);
    WP_POKE(entry->meaning, meaning);
    WP_POKE(entry->check, handle ^ meaning);
}

WP_EXPORT uint64_t wp_stand_find_place(wp_stand *stand, const void *caller);

/* `caller` is a return address. */
WP_INLINE uint64_t wp_stand_place(wp_stand *stand, const void *caller)
{
    uintptr_t offset = (uintptr_t)caller - stand->code_begin;
    return WP_LIKELY(offset < WP_PEEK(stand->code_size)) ? stand->code_place + offset
                                                         : wp_stand_find_place(stand, caller);
}

/* The details to fill in before wp_stand_enter, and the bits to give it. */
typedef struct {
    wp_stand_details *details;
    uint64_t bits;
} wp_stand_turn;

WP_INLINE wp_stand_turn wp_stand_prepare(wp_stand *stand, bool is_poll)
{
    uint64_t word = WP_PEEK(stand->word), turn = ~word & WP_STAND_TURN;
    char *details = (char *)stand->turns + turn * (sizeof *stand->turns / WP_STAND_TURN);
    return (wp_stand_turn){(wp_stand_details *)details,
                           turn | (is_poll ? word & WP_STAND_SPELL : 0)};
}

WP_INLINE void wp_stand_set(wp_stand *stand, uint64_t time, uint64_t bits)
{
    atomic_store_explicit(&stand->word, (time << WP_STAND_TIME_SHIFT) + bits, memory_order_release);
}

/* `bits` are the turn's, and WP_STAND_TICKS if `time` is in ticks. */
WP_INLINE void wp_stand_enter(wp_stand *stand, uint64_t bits, uint64_t time)
{
    wp_stand_set(stand, time, bits + WP_STAND_INSIDE);
}

/* Whoever sees what the thread stores from now on, such as the call's time, sees it outside. */
WP_INLINE void wp_stand_set_outside(wp_stand *stand, uint64_t word)
{
    atomic_store_explicit(&stand->word, word, memory_order_release);
    WP_STAND_FENCE(memory_order_release);
}

/* Does nothing if the thread is outside. */
WP_INLINE void wp_stand_leave(wp_stand *stand, int64_t clock_ns)
{
    uint64_t word = WP_PEEK(stand->word);
    if (word & WP_STAND_INSIDE)
        wp_stand_set_outside(stand,
                             (uint64_t)clock_ns << WP_STAND_TIME_SHIFT | (word & WP_STAND_TURN));
}

/* Only for a call that is no poll, and was entered in ticks. */
WP_INLINE void wp_stand_leave_after(wp_stand *stand, uint64_t ticks)
{
    wp_stand_set_outside(stand,
                         WP_PEEK(stand->word) + (ticks << WP_STAND_TIME_SHIFT) - WP_STAND_INSIDE);
}

/* In place of wp_stand_leave, for a poll that has found nothing. */
WP_INLINE void wp_stand_poll_on(wp_stand *stand, int64_t clock_ns, int64_t useful_ns)
{
    uint64_t word = WP_PEEK(stand->word);
    if (!(word & WP_STAND_INSIDE))
        return;
    if (WP_UNLIKELY(!(word & WP_STAND_SPELL))) {
        WP_POKE(stand->spell_word, word);
        WP_POKE(stand->spell_useful_ns, useful_ns);
    }
    wp_stand_set_outside(stand, (uint64_t)clock_ns << WP_STAND_TIME_SHIFT | (word & WP_STAND_TURN) |
                                    WP_STAND_SPELL);
}

/* Enters a wait that has no peers. `caller` may be NULL. */
WP_INLINE void wp_stand_wait(wp_stand *stand, uint64_t head, const void *caller, int64_t clock_ns)
{
    uint64_t place = caller ? wp_stand_place(stand, caller) : 0;
    wp_stand_turn turn = wp_stand_prepare(stand, false);
    WP_POKE(turn.details->place, place);
    WP_POKE(turn.details->head, head);
    wp_stand_enter(stand, turn.bits, (uint64_t)clock_ns);
}

/* The slot has a new thread, which is an idle worker or in its own code. */
void wp_stand_restart(wp_stand *stand, bool is_idle);

/* From here on: what a reader sees. */
typedef struct {
    wp_awaited_role role;
    enum { WP_RANK_NAMED, WP_RANK_ANY, WP_RANK_UNKNOWN } who;
    int32_t rank; /* of MPI_COMM_WORLD; with WP_AWAITS_CALL, the call */
    int32_t tag;  /* negative for any, or none */
} wp_awaited;

typedef struct {
    uint64_t word; /* tells one call of the thread from another */
    bool is_inside, is_polling, is_worker;
    int kind; /* of the present or the last wait, or WP_STAND_NO_KIND */
    wp_offset module;
    uint64_t address;
    int32_t comm_size;
    int64_t age_ns;      /* of the wait, of the spell of polls, or since the last wait */
    int64_t inside_ns;   /* in the present call alone */
    int64_t useful_ns;   /* within the spell of polls */
    bool is_counted;     /* it is in an MPI call that will be counted as it returns */
    int64_t counted_ns;  /* of that call so far */
    bool awaits_unnamed; /* besides these */
    size_t awaited_count;
    wp_awaited awaited[WP_STAND_REQUESTS];
} wp_stand_view;

struct wp_thread;

/*
 * False if the slot has no thread. A call that this finds in progress is in none of the thread's
 * figures that were read before. `latest_ns` is the ledger's measured time.
 */
bool wp_stand_read(wp_segment *segment, const struct wp_thread *thread, int64_t latest_ns,
                   wp_stand_view *view);
