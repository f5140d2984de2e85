#include "runtime/matcher.h"

#include <stdlib.h>

enum {
    /* Only mail that nobody claims gets near these; past them it costs accuracy, not memory. */
    STASH_LIMIT = 1 << 20,
    ABANDON_LIMIT = 1 << 16,
    /* The uncertain receives that one completion looks at in vain. */
    INQUIRY_LIMIT = 64
};

/* What is out of step under one envelope. It exists only while it holds something. */
typedef struct {
    wp_list receives; /* by order of posting */
    wp_list chains;   /* by order of sending */
} channel;

typedef struct {
    wp_link link;
    wp_chain chain;
} stashed_chain;

static wp_receive *receive_at(wp_link *link)
{
    return link ? WP_CONTAINER_OF(link, wp_receive, link) : NULL;
}

static channel *open_channel(wp_matcher *matcher, uint64_t key)
{
    channel *found = wp_map_get(&matcher->channels, key);
    if (found)
        return found;
    found = calloc(1, sizeof *found);
    if (found && wp_map_put(&matcher->channels, key, found))
        return found;
    free(found);
    return NULL;
}

static void close_if_empty(wp_matcher *matcher, uint64_t key, const channel *open)
{
    if (!open->receives.first && !open->chains.first)
        free(wp_map_remove(&matcher->channels, key));
}

static void stash(wp_matcher *matcher, const wp_mail *mail, bool in_front)
{
    stashed_chain *entry = matcher->stashed < STASH_LIMIT ? malloc(sizeof *entry) : NULL;
    channel *target = entry ? open_channel(matcher, mail->key) : NULL;
    if (!target) {
        free(entry);
        matcher->miss();
        return;
    }
    entry->chain = mail->chain;
    wp_list_insert(&target->chains, in_front ? NULL : target->chains.last, &entry->link);
    matcher->stashed++;
}

bool wp_matcher_find(wp_matcher *matcher, uint64_t key, void *sender, wp_chain *chain)
{
    channel *source = wp_map_get(&matcher->channels, key);
    if (source && source->chains.first) {
        stashed_chain *entry = WP_CONTAINER_OF(source->chains.first, stashed_chain, link);
        *chain = entry->chain;
        wp_list_remove(&source->chains, &entry->link);
        free(entry);
        matcher->stashed--;
        close_if_empty(matcher, key, source);
        return true;
    }
    for (wp_mail mail; matcher->fetch(sender, &mail);) {
        if (WP_LIKELY(mail.key == key)) {
            *chain = mail.chain;
            return true;
        }
        stash(matcher, &mail, false);
    }
    return false;
}

wp_chain wp_matcher_collect(wp_matcher *matcher, uint64_t key, void *sender)
{
    wp_chain chain;
    if (WP_LIKELY(wp_matcher_find(matcher, key, sender, &chain)))
        return chain;
    matcher->miss();
    return (wp_chain){0};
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
        channel *queue = wp_map_get(&matcher->channels, key);
        wp_list_remove(&queue->receives, &receive->link);
        close_if_empty(matcher, key, queue);
    }
    receive->state = WP_RECEIVE_IDLE;
}

static void settle(wp_matcher *matcher, wp_receive *receive, wp_chain chain)
{
    receive->chain = chain;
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
        channel *queue = open_channel(matcher, wp_envelope_key(receive->envelope));
        if (!queue) {
            matcher->miss();
            settle(matcher, receive, (wp_chain){0});
            return;
        }
        list = &queue->receives;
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
    for (channel *queue; (queue = wp_map_get(&matcher->channels, key)) &&
                         (early = receive_at(queue->receives.first)) && early->order < order;) {
        wp_matcher_withdraw(matcher, early);
        settle(matcher, early, wp_matcher_collect(matcher, key, sender));
    }
}

WP_INLINE void catch_up(wp_matcher *matcher, wp_envelope envelope, uint64_t order, void *sender)
{
    const wp_receive *oldest = receive_at(matcher->posted.first);
    if (WP_UNLIKELY((oldest && oldest->order < order) || matcher->uncertain.first ||
                    matcher->channels.count))
        serve_earlier(matcher, envelope, order, sender);
}

wp_chain wp_matcher_complete(wp_matcher *matcher, wp_receive *receive, void *sender)
{
    if (receive->state != WP_RECEIVE_SETTLED) {
        wp_matcher_withdraw(matcher, receive);
        catch_up(matcher, receive->envelope, receive->order, sender);
        settle(matcher, receive,
               wp_matcher_collect(matcher, wp_envelope_key(receive->envelope), sender));
    }
    return receive->chain;
}

wp_chain wp_matcher_receive(wp_matcher *matcher, wp_envelope envelope, void *sender, bool consume)
{
    catch_up(matcher, envelope, matcher->next_order, sender);
    if (consume)
        return wp_matcher_collect(matcher, wp_envelope_key(envelope), sender);
    /* Another thread may have received the probed message by now. */
    wp_mail mail = {.key = wp_envelope_key(envelope)};
    if (wp_matcher_find(matcher, mail.key, sender, &mail.chain))
        stash(matcher, &mail, true);
    return mail.chain;
}

static void free_channel(void *value)
{
    channel *closed = value;
    for (wp_link *link = closed->chains.first, *next; link; link = next) {
        next = link->next;
        free(WP_CONTAINER_OF(link, stashed_chain, link));
    }
    free(closed);
}

void wp_matcher_clear(wp_matcher *matcher)
{
    wp_map_clear(&matcher->channels, free_channel);
    matcher->posted = matcher->uncertain = (wp_list){0};
    matcher->stashed = matcher->abandoned = 0;
}
