#include "ledger/deferred.h"

#include "base/list.h"
#include "base/scoped.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_REMEMBERED = 512, SHARED_STEPS_REMEMBERED = 4096, JOINS_REMEMBERED = 16 };

typedef struct {
    wp_link link;
    wp_deferred deferred;
    wp_continuation *continuation;
    _Alignas(int64_t) char data[WP_CONTINUATION_BYTES];
} waiter;

typedef struct {
    wp_link link; /* among the finished steps, unless it is held */
    wp_step_id id, finished_at;
    int missing, holds;
    bool is_shared;
    /* What was known as it was made. Those who name it have grown from there. */
    int64_t useful_ns, outside_openmp_ns;
    uint64_t reference;
    wp_deferred result;
    wp_list waiters;
} step;

_Atomic size_t wp_steps_waiting, wp_steps_lost;
_Atomic wp_step_id wp_last_shared_step;

static struct {
    pthread_mutex_t lock;
    wp_map by_id;
    wp_step_id last_id;
    wp_list finished; /* the oldest first */
    wp_list shared;   /* the same, for those that are */
    size_t shared_count;
    int64_t most_forgotten_ns; /* that any of those had brought */
    wp_list ready;             /* waiters whose steps have finished */
    /* All threads of a barrier join the same chains, and so can share one step. */
    struct {
        uint64_t key;
        wp_step_id id;
    } joins[JOINS_REMEMBERED];
} steps = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void forget_old_steps(void)
{
    for (; steps.shared_count > SHARED_STEPS_REMEMBERED; steps.shared_count--) {
        step *oldest = WP_CONTAINER_OF(steps.shared.first, step, link);
        steps.most_forgotten_ns =
            WP_MAX(steps.most_forgotten_ns, oldest->result.chain.useful_ns - oldest->useful_ns);
        wp_list_remove(&steps.shared, &oldest->link);
        free(wp_map_remove(&steps.by_id, oldest->id));
    }
    while (steps.finished.first) {
        step *oldest = WP_CONTAINER_OF(steps.finished.first, step, link);
        if (steps.last_id - oldest->finished_at < STEPS_REMEMBERED)
            return;
        wp_list_remove(&steps.finished, &oldest->link);
        free(wp_map_remove(&steps.by_id, oldest->id));
    }
}

static step *add_step(int missing, const wp_chain *known)
{
    forget_old_steps();
    do
        steps.last_id++;
    while (!steps.last_id || wp_map_get(&steps.by_id, steps.last_id));
    step *added = malloc(sizeof *added);
    if (!added || !wp_map_put(&steps.by_id, steps.last_id, added)) {
        free(added);
        WP_BUMP(wp_steps_lost, 1);
        return NULL;
    }
    *added = (step){.id = steps.last_id,
                    .missing = missing,
                    .useful_ns = known->useful_ns,
                    .outside_openmp_ns = known->outside_openmp_ns,
                    .reference = known->reference};
    WP_BUMP(wp_steps_waiting, 1);
    return added;
}

static void retire(step *finished)
{
    finished->finished_at = steps.last_id;
    wp_list_append(finished->is_shared ? &steps.shared : &steps.finished, &finished->link);
    steps.shared_count += finished->is_shared;
}

static void revive(step *retired)
{
    wp_list_remove(retired->is_shared ? &steps.shared : &steps.finished, &retired->link);
    steps.shared_count -= retired->is_shared;
}

/* The chain has grown by the same since the step, whatever the step has brought. */
static void take_result(wp_deferred *deferred, const step *finished)
{
    wp_chain late = finished->result.chain;
    int64_t grown_ns = deferred->chain.useful_ns - finished->useful_ns;
    if (grown_ns > 0)
        wp_holders_pass(&late.holders, &deferred->chain.holders, late.useful_ns);
    /* A tick since the step stays the last, and learns by itself which came before it. */
    if ((deferred->chain.reference ^ finished->reference) & WP_TICK_BITS)
        late.reference =
            (late.reference & WP_BEGAN_USEFUL) | (deferred->chain.reference & ~WP_BEGAN_USEFUL);
    late.useful_ns += grown_ns;
    late.outside_openmp_ns += deferred->chain.outside_openmp_ns - finished->outside_openmp_ns;
    wp_chain_merge(&deferred->chain, &late);
    deferred->step = 0;
    if (deferred->marks & WP_CHAIN_OWN)
        return;
    deferred->entered_ns = WP_MAX(deferred->entered_ns, finished->result.entered_ns);
    deferred->marks |= finished->result.marks;
}

/* The step that it still waits for, if any. */
static step *settle(wp_deferred *deferred)
{
    step *named = deferred->step ? wp_map_get(&steps.by_id, deferred->step) : NULL;
    if (named && named->missing)
        return named;
    if (named)
        take_result(deferred, named);
    deferred->step = 0;
    return NULL;
}

static void when_known(wp_deferred deferred, wp_continuation *continuation, const void *data,
                       size_t size)
{
    step *awaited = settle(&deferred);
    waiter *added = awaited ? malloc(sizeof *added) : NULL;
    if (!added) {
        if (awaited)
            WP_BUMP(wp_steps_lost, 1);
        deferred.step = 0;
        continuation(&deferred, data);
        return;
    }
    added->deferred = deferred;
    added->continuation = continuation;
    memcpy(added->data, data, size);
    wp_list_append(&awaited->waiters, &added->link);
    WP_BUMP(wp_steps_waiting, 1);
}

typedef struct {
    step *target;
    int64_t latest_ns;
} input;

static void feed(const wp_deferred *known, const void *data)
{
    const input *into = data;
    step *target = into->target;
    if (known->entered_ns <= into->latest_ns)
        wp_deferred_merge_known(&target->result, known);
    if (--target->missing)
        return;
    WP_BUMP(wp_steps_waiting, -1);
    for (wp_link *link; (link = wp_list_pop(&target->waiters));) {
        wp_deferred *waiting = &WP_CONTAINER_OF(link, waiter, link)->deferred;
        take_result(waiting, target);
        waiting->marks |= target->result.marks & WP_CHAIN_DROPPED;
        wp_list_append(&steps.ready, link);
    }
    if (!target->holds)
        retire(target);
}

static void add_input(step *target, const wp_deferred *deferred, int64_t latest_ns)
{
    when_known(*deferred, feed, &(input){target, latest_ns}, sizeof(input));
}

wp_step_id wp_step_open(void)
{
    WP_HOLD(&steps.lock);
    const step *added = add_step(1, &(wp_chain){0});
    return added ? added->id : 0;
}

void wp_step_fill(wp_step_id id, const wp_deferred *known)
{
    WP_HOLD(&steps.lock);
    step *target = wp_map_get(&steps.by_id, id);
    if (target && target->missing)
        add_input(target, known, INT64_MAX);
    for (wp_link *link; (link = wp_list_pop(&steps.ready));) {
        waiter *next = WP_CONTAINER_OF(link, waiter, link);
        WP_BUMP(wp_steps_waiting, -1);
        next->continuation(&next->deferred, next->data);
        free(next);
    }
}

void wp_step_hold(wp_step_id id, wp_step_id released)
{
    if (id == released)
        return;
    WP_HOLD(&steps.lock);
    step *named = wp_map_get(&steps.by_id, id);
    if (named && named->holds++ == 0 && !named->missing)
        revive(named);
    named = wp_map_get(&steps.by_id, released);
    if (named && --named->holds == 0 && !named->missing)
        retire(named);
}

void wp_step_share(wp_step_id id)
{
    WP_HOLD(&steps.lock);
    step *named = wp_map_get(&steps.by_id, id);
    bool is_retired = named && !named->missing && !named->holds;
    if (is_retired)
        revive(named);
    if (named)
        named->is_shared = true;
    if (is_retired)
        retire(named);
    WP_POKE(wp_last_shared_step, id);
}

bool wp_deferred_settle(wp_deferred *deferred)
{
    WP_HOLD(&steps.lock);
    return !settle(deferred);
}

static bool is_nothing(const wp_deferred *deferred)
{
    return !deferred->step && !deferred->chain.useful_ns && !deferred->chain.outside_openmp_ns &&
           !deferred->entered_ns && !deferred->marks;
}

static uint64_t hash_deferred(uint64_t hash, const wp_deferred *deferred)
{
    hash = wp_hash_word(hash, (uint64_t)deferred->step << 32 | deferred->marks);
    hash = wp_hash_word(hash, (uint64_t)deferred->entered_ns);
    hash = wp_hash_word(hash, (uint64_t)deferred->chain.useful_ns);
    return wp_hash_word(hash, (uint64_t)deferred->chain.outside_openmp_ns);
}

static wp_step_id step_of_both(const wp_deferred *one, const wp_deferred *other,
                               const wp_chain *known)
{
    uint64_t key = hash_deferred(hash_deferred(WP_HASH_SEED, one), other);
    __auto_type last = &steps.joins[(key >> 32) % JOINS_REMEMBERED];
    if (last->key == key && wp_map_get(&steps.by_id, last->id))
        return last->id;
    step *both = add_step(2, known);
    if (!both)
        return 0;
    add_input(both, one, INT64_MAX);
    add_input(both, other, INT64_MAX);
    last->key = key;
    return last->id = both->id;
}

/* Whether its step is gone, and may have made it the longer chain. */
static bool is_missed(const wp_deferred *deferred, const wp_deferred *other)
{
    return steps.most_forgotten_ns && deferred->step && !wp_map_get(&steps.by_id, deferred->step) &&
           deferred->chain.useful_ns + steps.most_forgotten_ns > other->chain.useful_ns;
}

void wp_deferred_join(wp_deferred *deferred, const wp_deferred *other)
{
    WP_HOLD(&steps.lock);
    wp_deferred one = *deferred, two = *other;
    WP_BUMP(wp_steps_lost, is_missed(&one, &two) || is_missed(&two, &one));
    settle(&one);
    settle(&two);
    *deferred = is_nothing(&one) ? two : one;
    if (!is_nothing(&one) && !is_nothing(&two)) {
        wp_deferred_merge_known(deferred, &two);
        if (one.step || two.step)
            deferred->step = step_of_both(&one, &two, &deferred->chain);
    }
}

void wp_deferred_ignore_after(wp_deferred *deferred, int64_t latest_ns)
{
    WP_HOLD(&steps.lock);
    if (settle(deferred)) {
        step *filter = add_step(1, &(wp_chain){0});
        if (filter)
            add_input(filter, deferred, latest_ns);
        *deferred = (wp_deferred){.step = filter ? filter->id : 0};
    } else if (deferred->entered_ns > latest_ns) {
        *deferred = (wp_deferred){0};
    }
}

void wp_deferred_add_continuation(const wp_deferred *deferred, wp_continuation *continuation,
                                  const void *data, size_t size)
{
    WP_HOLD(&steps.lock);
    when_known(*deferred, continuation, data, size);
}
