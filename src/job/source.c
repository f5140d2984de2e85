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
