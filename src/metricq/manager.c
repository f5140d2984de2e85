#include "metricq/manager.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

typedef struct {
    char token[200], inbox[208], id[256];
} caller;

static caller name_caller(const wp_manager *manager)
{
    uint64_t noise[2] = {(uint64_t)wp_monotonic_ns(), (uint64_t)getpid()};
    if (getrandom(noise, sizeof noise, GRND_NONBLOCK) < 0)
        noise[1] |= (uint64_t)gethostid() << 32;
    caller names;
    char ending[36];
    snprintf(ending, sizeof ending, ".%016" PRIx64 "%016" PRIx64, noise[0], noise[1]);
    snprintf(names.token, sizeof names.token, "%s%s", manager->token,
             manager->keeps_token ? "" : ending);
    snprintf(names.inbox, sizeof names.inbox, "%s-rpc", names.token);
    snprintf(names.id, sizeof names.id, "metricq-rpc-%s-%s", names.token, ending + 1);
    return names;
}

static bool send_request(wp_amqp_link *link, const caller *names, const char *function,
                         const char *body, wp_error *error)
{
    amqp_bytes_t inbox = amqp_cstring_bytes(names->inbox);
    amqp_queue_declare(link->state, WP_CHANNEL, inbox, false, false, true, false, amqp_empty_table);
    if (!wp_link_check(link, error))
        return false;
    amqp_basic_consume(link->state, WP_CHANNEL, inbox, amqp_empty_bytes, false, true, false,
                       amqp_empty_table);
    const amqp_basic_properties_t properties = {
        AMQP_BASIC_APP_ID_FLAG | AMQP_BASIC_REPLY_TO_FLAG | AMQP_BASIC_CORRELATION_ID_FLAG |
            AMQP_BASIC_CONTENT_TYPE_FLAG,
        .content_type = amqp_cstring_bytes("application/json"),
        .correlation_id = amqp_cstring_bytes(names->id), .reply_to = inbox,
        .app_id = amqp_cstring_bytes(names->token)};
    return wp_link_check(link, error) &&
           wp_link_publish(link, "metricq.management", function, &properties,
                           amqp_cstring_bytes(body), error);
}

/* The inbox may also get requests, which a client that is gone in a moment need not answer. */
static json_t *await_reply(wp_amqp_link *link, const caller *names, wp_error *error)
{
    int64_t deadline_ns = wp_monotonic_ns() + link->patience_ns;
    snprintf(link->place + strlen(link->place), sizeof link->place - strlen(link->place),
             " (its manager)");
    for (amqp_envelope_t envelope; wp_link_receive(link, &envelope, deadline_ns, error);) {
        const amqp_message_t *message = &envelope.message;
        bool is_reply = (message->properties._flags & AMQP_BASIC_CORRELATION_ID_FLAG) &&
                        wp_bytes_equal(message->properties.correlation_id, names->id);
        json_t *reply =
            is_reply ? json_loadb(message->body.bytes, message->body.len, 0, NULL) : NULL;
        amqp_destroy_envelope(&envelope);
        if (!is_reply)
            continue;
        const json_t *fault = json_object_get(reply, "error");
        if (json_is_object(reply) && !fault)
            return reply;
        wp_fail(error, "the manager says: %.600s",
                json_is_string(fault) ? json_string_value(fault) : "something that is no reply");
        json_decref(reply);
        break;
    }
    return NULL;
}

json_t *wp_manager_call(const wp_manager *manager, const char *function, json_t *arguments,
                        wp_error *error)
{
    char *body = json_object_set_new(arguments, "function", json_string(function)) == 0
                     ? json_dumps(arguments, JSON_COMPACT)
                     : NULL;
    json_decref(arguments);
    if (!body) {
        wp_fail(error, "the request %s holds a name that is not UTF-8", function);
        return NULL;
    }
    caller names = name_caller(manager);
    wp_amqp_link link;
    json_t *reply = NULL;
    if (wp_link_open(&link, &manager->address, names.token, manager->patience_ns, error) &&
        send_request(&link, &names, function, body, error))
        reply = await_reply(&link, &names, error);
    wp_link_close(&link);
    free(body);
    return reply;
}

bool wp_manager_open_data(const wp_manager *manager, const json_t *reply, wp_amqp_link *link,
                          wp_error *error)
{
    const char *given = json_string_value(json_object_get(reply, "dataServerAddress"));
    wp_address address;
    *link = (wp_amqp_link){0};
    return wp_address_of_data(&address, &manager->address, given ? given : "", error) &&
           wp_link_open(link, &address, manager->token, manager->patience_ns, error);
}
