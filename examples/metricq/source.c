#include "source.h"

#include "base/clock.h"
#include "base/text.h"
#include "generated/chunk.pb-c.h"

#include <err.h>

void source_open(source *self, const char *url, const char *token, const char *metric,
                 double rate_hz, size_t chunk_size)
{
    wp_manager manager = {.keeps_token = true, .patience_ns = 60 * WP_NS_PER_S};
    wp_copy_text(manager.token, sizeof manager.token, token);
    wp_error error;
    json_t *place = NULL, *done = NULL;
    if (!wp_address_parse(&manager.address, url, &error) ||
        !(place = wp_manager_call(&manager, "source.register", json_object(), &error)) ||
        !wp_manager_open_data(&manager, place, &self->link, &error) ||
        !(done = wp_manager_call(&manager, "source.declare_metrics",
                                 json_pack("{s{s{sf sI ss ss ss}}}", "metrics", metric, "rate",
                                           rate_hz, "chunkSize", (json_int_t)chunk_size, "unit",
                                           "W", "scope", "last", "description", "Simulated power"),
                                 &error)))
        errx(1, "%s", error.text);
    const char *exchange = json_string_value(json_object_get(place, "dataExchange"));
    wp_copy_text(self->exchange, sizeof self->exchange, exchange ? exchange : "");
    self->metric = metric;
    json_decref(place);
    json_decref(done);
}

void source_send(source *self, int64_t *times_ns, double *watts, size_t count)
{
    for (size_t i = count; i-- > 1;)
        times_ns[i] -= times_ns[i - 1];
    WpChunk chunk = WP_CHUNK__INIT;
    chunk.n_step_ns = chunk.n_value = count;
    chunk.step_ns = times_ns;
    chunk.value = watts;
    amqp_bytes_t body = amqp_bytes_malloc(wp_chunk__get_packed_size(&chunk));
    wp_error error = {"out of memory"};
    if (!body.bytes || wp_chunk__pack(&chunk, body.bytes) != body.len ||
        !wp_link_publish(&self->link, self->exchange, self->metric, NULL, body, &error))
        errx(1, "%s", error.text);
    amqp_bytes_free(body);
}
