#include "sources/mpi/transport/matcher.h"

#include <stdlib.h>

enum {
    /* Past this many freed receives, they cost accuracy and not memory. */
    ABANDON_LIMIT = 1 << 16,
    /* The uncertain receives that one completion looks at in vain. */
    INQUIRY_LIMIT = 64
};

static wp_receive *receive_at(wp_link *link)
{
    return link ? WP_CONTAINER_OF(link, wp_receive, link) : NULL;
}

static wp_list *open_channel(wp_matcher *matcher, uint64_t key)
{
    wp_list *found = wp_map_get(&matcher->channels, key);
    return found ? found : wp_map_add_new(&matcher->channels, key, sizeof *found);
}

void wp_matcher_post(wp_matcher *matcher, wp_receive *receive)
{
    receive->state = WP_RECEIVE_POSTED;
    receive->abandoned = false;
    receive->order = matcher->next_order++;
    wp_list_append(&matcher->posted, &receive->link);
}

void wp_matcher_withdraw(wp_matcher *matcher, wp_receive *receive)
{
    if (receive->state == WP_RECEIVE_POSTED) {
        wp_list_remove(&matcher->posted, &receive->link);
    } else if (receive->state == WP_RECEIVE_UNCERTAIN) {
        wp_list_remove(&matcher->uncertain, &receive->link);
    } else if (receive->state == WP_RECEIVE_QUEUED) {
        uint64_t key = wp_envelope_key(receive->envelope);
        wp_list *queue = wp_map_get(&matcher->channels, key);
        wp_list_remove(queue, &receive->link);
        if (!queue->first)
            free(wp_map_remove(&matcher->channels, key));
    }
    receive->state = WP_RECEIVE_IDLE;
}

static void settle(wp_matcher *matcher, wp_receive *receive)
{
    receive->state = WP_RECEIVE_SETTLED;
    if (receive->abandoned) {
        matcher->abandoned--;
        matcher->release(receive);
    }
}

/* Files a receive that a later one has overtaken, where its envelope will find it. */
static void file(wp_matcher *matcher, wp_receive *receive)
{
    wp_list *list = &matcher->uncertain;
    receive->state = WP_RECEIVE_UNCERTAIN;
    if (!receive->uncertain) {
        list = open_channel(matcher, wp_envelope_key(receive->envelope));
        if (!list) {
            matcher->miss();
            settle(matcher, receive);
            return;
        }
        receive->state = WP_RECEIVE_QUEUED;
    }
    wp_link *position = list->last;
    while (position && receive_at(position)->order > receive->order)
        position = position->previous;
    wp_list_insert(list, position, &receive->link);
}

static void amend(wp_matcher *matcher, wp_receive *receive, wp_envelope envelope, bool uncertain)
{
    bool filed = receive->state == WP_RECEIVE_UNCERTAIN || receive->state == WP_RECEIVE_QUEUED;
    if (filed)
        wp_matcher_withdraw(matcher, receive);
    receive->envelope = envelope;
    receive->uncertain = uncertain;
    if (filed)
        file(matcher, receive);
}

static uint64_t envelope_bit(wp_envelope envelope)
{
    return UINT64_C(1) << (wp_envelope_key(envelope) >> 58);
}

void wp_matcher_resolve(wp_matcher *matcher, wp_receive *receive, wp_envelope envelope)
{
    /* A later receive has gone ahead with this one's chain. */
    if (WP_UNLIKELY(receive->order < matcher->unproven_order) &&
        (matcher->unproven_envelopes & envelope_bit(envelope)))
        matcher->miss();
    amend(matcher, receive, envelope, false);
}

void wp_matcher_doubt(wp_matcher *matcher, wp_receive *receive)
{
    if (receive->state != WP_RECEIVE_SETTLED)
        amend(matcher, receive, receive->envelope, true);
}

/* False if its fate is still unknown. */
static bool inquire(wp_matcher *matcher, wp_receive *receive)
{
    wp_envelope envelope = receive->envelope;
    wp_fate fate = matcher->inquire(receive, &envelope);
    if (fate == WP_FATE_MATCHED)
        wp_matcher_resolve(matcher, receive, envelope);
    else if (fate == WP_FATE_CANCELLED)
        wp_matcher_withdraw(matcher, receive);
    return fate != WP_FATE_UNKNOWN;
}

static bool is_pending(const wp_receive *receive)
{
    return receive->state != WP_RECEIVE_IDLE && receive->state != WP_RECEIVE_SETTLED;
}

void wp_matcher_abandon(wp_matcher *matcher, wp_receive *receive)
{
    if (is_pending(receive) && receive->uncertain)
        inquire(matcher, receive);
    if (is_pending(receive) && !receive->uncertain && matcher->abandoned < ABANDON_LIMIT) {
        receive->abandoned = true;
        matcher->abandoned++;
        return;
    }
    if (is_pending(receive))
        matcher->miss();
    wp_matcher_withdraw(matcher, receive);
    matcher->release(receive);
}

static bool accepts(wp_envelope pattern, wp_envelope envelope)
{
    return pattern.context == envelope.context &&
           (pattern.source == WP_ANY || pattern.source == envelope.source) &&
           (pattern.tag == WP_ANY || pattern.tag == envelope.tag);
}

/* False if an uncertain receive before `order` may have taken a message of this envelope. */
static bool resolve_earlier(wp_matcher *matcher, wp_envelope envelope, uint64_t order)
{
    bool proven = true;
    int vain = 0;
    for (wp_receive *early = receive_at(matcher->uncertain.first), *next;
         early && early->order < order; early = next) {
        next = receive_at(early->link.next);
        if (vain == INQUIRY_LIMIT)
            return false;
        bool fits = accepts(early->envelope, envelope), known = fits && inquire(matcher, early);
        proven &= known || !fits;
        vain += !known;
    }
    return proven;
}

/*
 * A receive that was posted before `order` and accepts this envelope must have matched already.
 * Those that took messages of this envelope get their chains first.
 */
static WP_COLD void serve_earlier(wp_matcher *matcher, wp_envelope envelope, uint64_t order,
                                  void *sender)
{
    for (wp_receive *early; (early = receive_at(matcher->posted.first)) && early->order < order;) {
        wp_list_remove(&matcher->posted, &early->link);
        file(matcher, early);
    }
    if (!matcher->uncertain.first)
        matcher->unproven_envelopes = 0;
    if (!resolve_earlier(matcher, envelope, order)) {
        matcher->unproven_envelopes |= envelope_bit(envelope);
        matcher->unproven_order = WP_MAX(matcher->unproven_order, order);
    }
    wp_receive *early;
    uint64_t key = wp_envelope_key(envelope);
    for (wp_list *queue; (queue = wp_map_get(&matcher->channels, key)) &&
                         (early = receive_at(queue->first)) && early->order < order;) {
        wp_matcher_withdraw(matcher, early);
        matcher->serve(early, sender);
        settle(matcher, early);
    }
}

WP_INLINE void catch_up(wp_matcher *matcher, wp_envelope envelope, uint64_t order, void *sender)
{
    const wp_receive *oldest = receive_at(matcher->posted.first);
    if (WP_UNLIKELY((oldest && oldest->order < order) || matcher->uncertain.first ||
                    matcher->channels.count))
        serve_earlier(matcher, envelope, order, sender);
}

void wp_matcher_complete(wp_matcher *matcher, wp_receive *receive, void *sender)
{
    if (receive->state == WP_RECEIVE_SETTLED)
        return;
    wp_matcher_withdraw(matcher, receive);
    catch_up(matcher, receive->envelope, receive->order, sender);
    matcher->serve(receive, sender);
    settle(matcher, receive);
}

void wp_matcher_make_way(wp_matcher *matcher, wp_envelope envelope, void *sender)
{
    catch_up(matcher, envelope, matcher->next_order, sender);
}

void wp_matcher_clear(wp_matcher *matcher)
{
    wp_map_clear(&matcher->channels, free);
    matcher->posted = matcher->uncertain = (wp_list){0};
    matcher->abandoned = 0;
}
