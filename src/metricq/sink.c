#include "metricq/sink.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { METRIC_LIMIT = 10000, PREFETCH = 400, ACKNOWLEDGED_TOGETHER = 50 };

/* A name as a list of one, or a pattern as a regular expression in which only * is special. */
static json_t *selector_of(const char *pattern)
{
    if (!strchr(pattern, '*'))
        return json_pack("[s]", pattern);
    char *expression = calloc(2 * strlen(pattern) + 3, 1), *end = expression;
    if (!expression)
        return NULL;
    *end++ = '^';
    for (const char *letter = pattern; *letter; letter++) {
        if (*letter == '*' || strchr("\\^$.|?+()[]{}", *letter))
            *end++ = *letter == '*' ? '.' : '\\';
        *end++ = *letter;
    }
    *end = '$';
    json_t *selector = json_string(expression);
    free(expression);
    return selector;
}

ptrdiff_t wp_sink_index(const wp_sink *sink, const char *name, size_t length)
{
    const json_t *place = json_object_getn(sink->places, name, length);
    return place ? (ptrdiff_t)json_integer_value(place) : -1;
}

static int by_name(const void *one, const void *other)
{
    return strverscmp(((const wp_metricq_metric *)one)->name,
                      ((const wp_metricq_metric *)other)->name);
}

static bool add_metrics(wp_sink *sink, json_t *found, size_t *matches, wp_error *error)
{
    size_t first = sink->metrics.count;
    const char *name;
    json_t *metadata;
    if (first + json_object_size(found) > METRIC_LIMIT)
        return wp_fail(error, "more than %d metrics match", METRIC_LIMIT);
    json_object_foreach(found, name, metadata)
    {
        /* CouchDB's own documents lie among the metrics. */
        if (*name == '_')
            continue;
        ++*matches;
        wp_metricq_metric *metric =
            wp_sink_index(sink, name, strlen(name)) < 0 ? WP_ARRAY_ADD(sink->metrics) : NULL;
        if (metric && !wp_metricq_metric_open(metric, name, metadata, sink->average))
            sink->metrics.count--;
    }
    if (sink->metrics.count > first)
        qsort(sink->metrics.items + first, sink->metrics.count - first, sizeof *sink->metrics.items,
              by_name);
    if (!sink->places)
        sink->places = json_object();
    for (size_t i = first; i < sink->metrics.count; i++)
        json_object_set_new(sink->places, sink->metrics.items[i].name, json_integer((json_int_t)i));
    return true;
}

bool wp_sink_find(wp_sink *sink, const char *pattern, size_t *matches, wp_error *error)
{
    json_t *reply = wp_manager_call(
        &sink->manager, "get_metrics",
        json_pack("{ss so}", "format", "object", "selector", selector_of(pattern)), error);
    *matches = 0;
    bool found = reply && add_metrics(sink, json_object_get(reply, "metrics"), matches, error);
    json_decref(reply);
    return found;
}

static json_t *names_of(const wp_sink *sink)
{
    json_t *names = json_array();
    for (size_t i = 0; i < sink->metrics.count; i++)
        json_array_append_new(names, json_string(sink->metrics.items[i].name));
    return names;
}

bool wp_sink_subscribe(wp_sink *sink, int64_t expiry_ns, wp_error *error)
{
    json_t *reply = wp_manager_call(&sink->manager, "sink.subscribe",
                                    json_pack("{so sf sb}", "metrics", names_of(sink), "expires",
                                              wp_seconds((double)expiry_ns), "metadata", false),
                                    error);
    const char *queue = json_string_value(json_object_get(reply, "dataQueue"));
    wp_copy_text(sink->queue, sizeof sink->queue, queue ? queue : "");
    if (reply && !*sink->queue)
        wp_fail(error, "the manager named no queue");
    json_decref(reply);
    return *sink->queue;
}

static bool start_consuming(wp_amqp_link *link, const char *name, wp_error *error)
{
    amqp_bytes_t queue = amqp_cstring_bytes(name);
    amqp_basic_qos(link->state, WP_CHANNEL, 0, PREFETCH, false);
    if (!wp_link_check(link, error))
        return false;
    amqp_basic_consume(link->state, WP_CHANNEL, queue, amqp_empty_bytes, false, false, false,
                       amqp_empty_table);
    return wp_link_check(link, error);
}

static bool consume(wp_sink *sink, wp_amqp_link *link, wp_error *error)
{
    for (uint64_t count = 1;; count++) {
        amqp_envelope_t envelope;
        if (!wp_link_receive(link, &envelope, wp_monotonic_ns() + link->patience_ns, error))
            return false;
        const amqp_message_t *message = &envelope.message;
        bool is_end = (message->properties._flags & AMQP_BASIC_TYPE_FLAG) &&
                      wp_bytes_equal(message->properties.type, "end");
        ptrdiff_t index = envelope.routing_key.len ? wp_sink_index(sink, envelope.routing_key.bytes,
                                                                   envelope.routing_key.len)
                                                   : -1;
        if (!is_end && index >= 0)
            sink->malformed_chunks += !wp_metricq_metric_add(
                &sink->metrics.items[index], message->body.bytes, message->body.len);
        if (is_end || count % ACKNOWLEDGED_TOGETHER == 0)
            amqp_basic_ack(link->state, WP_CHANNEL, envelope.delivery_tag, true);
        amqp_destroy_envelope(&envelope);
        if (is_end)
            return true;
    }
}

/* Even unread, the queue goes with its consumer, and so does not hold its data until it expires. */
static bool end_queue(wp_sink *sink, bool reads, wp_error *error)
{
    json_t *reply = wp_manager_call(
        &sink->manager, "sink.unsubscribe",
        json_pack("{ss so}", "dataQueue", sink->queue, "metrics", names_of(sink)), error);
    wp_amqp_link link = {0};
    bool ended = reply && wp_manager_open_data(&sink->manager, reply, &link, error) &&
                 start_consuming(&link, sink->queue, error) &&
                 (!reads || consume(sink, &link, error));
    if (ended)
        json_decref(wp_manager_call(&sink->manager, "sink.release",
                                    json_pack("{ss}", "dataQueue", sink->queue), &(wp_error){""}));
    wp_link_close(&link);
    json_decref(reply);
    *sink->queue = '\0';
    return ended;
}

bool wp_sink_drain(wp_sink *sink, wp_error *error)
{
    return end_queue(sink, true, error);
}

void wp_sink_release(wp_sink *sink)
{
    if (*sink->queue)
        end_queue(sink, false, &(wp_error){""});
    for (size_t i = 0; i < sink->metrics.count; i++)
        wp_metricq_metric_release(&sink->metrics.items[i]);
    free(sink->metrics.items);
    json_decref(sink->places);
    explicit_bzero(sink, sizeof *sink);
}
