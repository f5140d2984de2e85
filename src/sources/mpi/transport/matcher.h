/*
 * Puts receives into the order of their messages. MPI gives the nth message of an envelope to the
 * nth receive that was posted and ended up with that envelope, whichever completes first; so they
 * are served with their chains in that order. Receives that complete in order touch no table. One
 * thread at a time may use a matcher.
 */
#pragma once

#include "base/hash.h"
#include "base/list.h"
#include "base/map.h"

enum { WP_ANY = -1 };

typedef struct {
    uint64_t context; /* the communicator's identity */
    int32_t source, tag;
} wp_envelope;

WP_INLINE uint64_t wp_envelope_key(wp_envelope envelope)
{
    return wp_hash_word(envelope.context,
                        (uint64_t)(uint32_t)envelope.source << 32 | (uint32_t)envelope.tag);
}

/* A receive that was posted without blocking. Its owner sets the first two members. */
typedef struct {
    wp_envelope envelope;
    bool uncertain; /* it has a wildcard, or may be cancelled */
    enum {
        WP_RECEIVE_IDLE,
        WP_RECEIVE_POSTED,
        WP_RECEIVE_UNCERTAIN,
        WP_RECEIVE_QUEUED,
        WP_RECEIVE_SETTLED
    } state;
    bool abandoned;
    uint64_t order;
    wp_link link;
} wp_receive;

typedef enum { WP_FATE_UNKNOWN, WP_FATE_MATCHED, WP_FATE_CANCELLED } wp_fate;

/* Set the hooks and zero the rest. */
typedef struct {
    /* The receive has the next message of its envelope, which is from `sender`. */
    void (*serve)(wp_receive *receive, void *sender);
    /* What has become of an uncertain receive. If it has matched, fills in `envelope`. */
    wp_fate (*inquire)(wp_receive *receive, wp_envelope *envelope);
    /* An abandoned receive is no longer needed. */
    void (*release)(wp_receive *receive);
    /* A chain is missing, or may be the wrong one. */
    void (*miss)(void);

    wp_list posted, uncertain;
    wp_map channels; /* for each envelope with receives out of step: their list */
    uint64_t next_order;
    size_t abandoned;
    /* Receives up to this order have overtaken uncertain ones; one bit for each's envelope. */
    uint64_t unproven_order, unproven_envelopes;
} wp_matcher;

void wp_matcher_post(wp_matcher *matcher, wp_receive *receive);

/* Gives an uncertain receive the envelope that its status shows. */
void wp_matcher_resolve(wp_matcher *matcher, wp_receive *receive, wp_envelope envelope);

/* The program has asked to cancel it. */
void wp_matcher_doubt(wp_matcher *matcher, wp_receive *receive);

/* It took no message, or is finished with. */
void wp_matcher_withdraw(wp_matcher *matcher, wp_receive *receive);

/* Nobody will see it complete, yet it takes a message. `release` follows, maybe at once. */
void wp_matcher_abandon(wp_matcher *matcher, wp_receive *receive);

/* Serves a receive that is complete and not uncertain, unless it has been served. */
void wp_matcher_complete(wp_matcher *matcher, wp_receive *receive, void *sender);

/* Serves all that come before a blocking receive or a probe, whose message is then the next. */
void wp_matcher_make_way(wp_matcher *matcher, wp_envelope envelope, void *sender);

void wp_matcher_clear(wp_matcher *matcher);
