/* A source of MetricQ with one metric of watts. Any failure ends the process with a message. */
#pragma once

#include "metricq/manager.h"

typedef struct {
    wp_amqp_link link;
    const char *metric;
    char exchange[256];
} source;

void source_open(source *self, const char *url, const char *token, const char *metric,
                 double rate_hz, size_t chunk_size);

/* Turns the times into steps. */
void source_send(source *self, int64_t *times_ns, double *watts, size_t count);
