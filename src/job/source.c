#include "job/source.h"

wp_needs wp_source_needs;
_Atomic(const wp_source *) wp_started_sources[WP_SOURCE_LIMIT + 1];

void wp_sources_start(const wp_job *job)
{
    size_t count = 0;
    for (size_t i = 0; i < WP_SOURCE_LIMIT; i++)
        wp_started_sources[i] = NULL;
    for (const wp_source *const *source = job->product->sources; *source; source++)
        if (!(*source)->start || (*source)->start(job, &wp_source_needs))
            wp_started_sources[count++] = *source;
}

void wp_sources_event(const wp_event *event)
{
    WP_TELL_SOURCES(event, event);
}

void wp_sources_persistent_send(const wp_event_peer *to, uint64_t comm)
{
    WP_TELL_SOURCES(persistent_send, to, comm);
}

void wp_sources_arrived(const wp_arrival *arrival)
{
    WP_TELL_SOURCES(arrived, arrival);
}

void wp_sources_communicator(const wp_membership *membership)
{
    WP_TELL_SOURCES(communicator, membership);
}

void wp_sources_control(int level)
{
    WP_TELL_SOURCES(control, level);
}

void wp_sources_abort(int code)
{
    WP_TELL_SOURCES(abort, code);
}

void wp_sources_fatal_error(const char *text)
{
    WP_TELL_SOURCES(fatal_error, text);
}
