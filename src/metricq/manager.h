/* Requests to MetricQ's manager. Each has a connection of its own, so none lasts through a run. */
#pragma once

#include "metricq/link.h"

#include <jansson.h>

typedef struct {
    wp_address address;
    char token[160];
    bool keeps_token; /* as a source does; a sink's gets a random ending */
    int64_t patience_ns;
} wp_manager;

/* Takes over `arguments`, an object. Gives the reply, or NULL. */
json_t *wp_manager_call(const wp_manager *manager, const char *function, json_t *arguments,
                        wp_error *error);

/* Connects to the data server that a reply names. Close the link after a failure too. */
bool wp_manager_open_data(const wp_manager *manager, const json_t *reply, wp_amqp_link *link,
                          wp_error *error);
