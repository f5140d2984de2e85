/* One AMQP connection with one channel. No call waits longer than its patience. */
#pragma once

#include "metricq/address.h"

#include <amqp.h>

enum { WP_CHANNEL = 1 };

typedef struct {
    amqp_connection_state_t state;
    int64_t patience_ns;
    bool is_sound; /* so that it is worth saying goodbye */
    char place[300];
} wp_amqp_link;

/* Close it after a failure too. */
bool wp_link_open(wp_amqp_link *link, const wp_address *address, const char *name,
                  int64_t patience_ns, wp_error *error);
void wp_link_close(wp_amqp_link *link);

/* Whether the last synchronous method has succeeded. */
bool wp_link_check(wp_amqp_link *link, wp_error *error);

bool wp_link_publish(wp_amqp_link *link, const char *exchange, const char *key,
                     const amqp_basic_properties_t *properties, amqp_bytes_t body, wp_error *error);

/* `deadline_ns` is CLOCK_MONOTONIC. The caller destroys the envelope. */
bool wp_link_receive(wp_amqp_link *link, amqp_envelope_t *envelope, int64_t deadline_ns,
                     wp_error *error);

bool wp_bytes_equal(amqp_bytes_t bytes, const char *text);
