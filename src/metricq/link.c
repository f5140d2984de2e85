#include "metricq/link.h"

#include "base/clock.h"

#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <fcntl.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>

enum { FRAME_BYTES = 1 << 17 };

static struct timeval as_timeval(int64_t duration_ns)
{
    return (struct timeval){duration_ns / WP_NS_PER_S, duration_ns % WP_NS_PER_S / WP_NS_PER_US};
}

static bool fail_with(wp_amqp_link *link, int status, wp_error *error)
{
    link->is_sound = false;
    if (status == AMQP_STATUS_TIMEOUT || status == AMQP_STATUS_HEARTBEAT_TIMEOUT)
        return wp_fail(error, "%s gave no answer in %g s", link->place,
                       wp_seconds((double)link->patience_ns));
    if (status == AMQP_STATUS_CONNECTION_CLOSED || status == AMQP_STATUS_SOCKET_CLOSED)
        return wp_fail(error, "the connection to %s was lost", link->place);
    return wp_fail(error, "%s: %s", link->place, amqp_error_string2(status));
}

static bool fail_by_method(wp_amqp_link *link, const amqp_method_t *method, wp_error *error)
{
    amqp_bytes_t text = amqp_cstring_bytes("an unexpected method");
    if (method->id == AMQP_CONNECTION_CLOSE_METHOD)
        text = ((const amqp_connection_close_t *)method->decoded)->reply_text;
    else if (method->id == AMQP_CHANNEL_CLOSE_METHOD)
        text = ((const amqp_channel_close_t *)method->decoded)->reply_text;
    link->is_sound = false;
    return wp_fail(error, "%s says: %.*s", link->place, (int)text.len, (const char *)text.bytes);
}

static bool check_reply(wp_amqp_link *link, amqp_rpc_reply_t reply, wp_error *error)
{
    if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION)
        return fail_by_method(link, &reply.reply, error);
    return reply.reply_type == AMQP_RESPONSE_NORMAL || fail_with(link, reply.library_error, error);
}

bool wp_link_check(wp_amqp_link *link, wp_error *error)
{
    return check_reply(link, amqp_get_rpc_reply(link->state), error);
}

static amqp_socket_t *make_socket(wp_amqp_link *link, bool is_secure)
{
    if (!is_secure)
        return amqp_tcp_socket_new(link->state);
    /* The samples may be fetched from an exit handler, after OpenSSL would have shut down. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
    amqp_socket_t *socket = amqp_ssl_socket_new(link->state);
    if (!socket || !SSL_CTX_set_default_verify_paths(amqp_ssl_socket_get_context(socket)))
        return NULL;
    amqp_ssl_socket_set_verify_peer(socket, true);
    amqp_ssl_socket_set_verify_hostname(socket, true);
    return socket;
}

static bool connect_to(wp_amqp_link *link, const wp_address *address, wp_error *error)
{
    struct timeval patience = as_timeval(link->patience_ns);
    amqp_socket_t *socket = link->state ? make_socket(link, address->is_secure) : NULL;
    if (!socket)
        return wp_fail(error, "no %s connection can be set up", address->is_secure ? "TLS" : "TCP");
    amqp_set_handshake_timeout(link->state, &patience);
    amqp_set_rpc_timeout(link->state, &patience);
    int status = amqp_socket_open_noblock(socket, address->host, address->port, &patience);
    if (status == AMQP_STATUS_SSL_HOSTNAME_VERIFY_FAILED)
        return wp_fail(error, "the certificate of %s is for another host name", link->place);
    if (status == AMQP_STATUS_SSL_PEER_VERIFY_FAILED || status == AMQP_STATUS_SSL_CONNECTION_FAILED)
        return wp_fail(error,
                       "%s has no TLS, or a certificate that is not trusted (see SSL_CERT_FILE)",
                       link->place);
    if (status == AMQP_STATUS_SOCKET_ERROR)
        return wp_fail(error, "%s cannot be reached", link->place);
    if (status != AMQP_STATUS_OK)
        return fail_with(link, status, error);
    fcntl(amqp_get_sockfd(link->state), F_SETFD, FD_CLOEXEC);
    return true;
}

bool wp_link_open(wp_amqp_link *link, const wp_address *address, const char *name,
                  int64_t patience_ns, wp_error *error)
{
    *link = (wp_amqp_link){amqp_new_connection(), patience_ns};
    snprintf(link->place, sizeof link->place, "%s:%d", address->host, address->port);
    if (!connect_to(link, address, error))
        return false;
    amqp_table_entry_t label = {amqp_cstring_bytes("connection_name"),
                                {AMQP_FIELD_KIND_UTF8, .value.bytes = amqp_cstring_bytes(name)}};
    /* Only heartbeats end the wait for the rest of a message. Two that are missed do. */
    int heartbeat_s = (int)WP_MAX(patience_ns / WP_NS_PER_S, 1);
    if (!check_reply(link,
                     amqp_login_with_properties(link->state, address->vhost, 0, FRAME_BYTES,
                                                heartbeat_s, &(amqp_table_t){1, &label},
                                                AMQP_SASL_METHOD_PLAIN, address->user,
                                                address->password),
                     error))
        return false;
    link->is_sound = true;
    amqp_channel_open(link->state, WP_CHANNEL);
    return wp_link_check(link, error);
}

void wp_link_close(wp_amqp_link *link)
{
    if (link->is_sound)
        amqp_connection_close(link->state, AMQP_REPLY_SUCCESS);
    if (link->state)
        amqp_destroy_connection(link->state);
    *link = (wp_amqp_link){0};
}

bool wp_link_publish(wp_amqp_link *link, const char *exchange, const char *key,
                     const amqp_basic_properties_t *properties, amqp_bytes_t body, wp_error *error)
{
    int status = amqp_basic_publish(link->state, WP_CHANNEL, amqp_cstring_bytes(exchange),
                                    amqp_cstring_bytes(key), false, false, properties, body);
    return status == AMQP_STATUS_OK || fail_with(link, status, error);
}

bool wp_link_receive(wp_amqp_link *link, amqp_envelope_t *envelope, int64_t deadline_ns,
                     wp_error *error)
{
    int64_t left_ns = deadline_ns - wp_monotonic_ns();
    if (left_ns <= 0)
        return fail_with(link, AMQP_STATUS_TIMEOUT, error);
    struct timeval left = as_timeval(left_ns);
    amqp_maybe_release_buffers(link->state);
    amqp_rpc_reply_t reply = amqp_consume_message(link->state, envelope, &left, 0);
    amqp_frame_t frame;
    if (reply.reply_type == AMQP_RESPONSE_LIBRARY_EXCEPTION &&
        reply.library_error == AMQP_STATUS_UNEXPECTED_STATE &&
        amqp_simple_wait_frame_noblock(link->state, &frame, &left) == AMQP_STATUS_OK &&
        frame.frame_type == AMQP_FRAME_METHOD)
        return fail_by_method(link, &frame.payload.method, error);
    return check_reply(link, reply, error);
}

bool wp_bytes_equal(amqp_bytes_t bytes, const char *text)
{
    return bytes.len == strlen(text) && (!bytes.len || memcmp(bytes.bytes, text, bytes.len) == 0);
}
