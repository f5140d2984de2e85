#include "job/source.h"

enum { OBSERVER_LIMIT = 8 };

wp_needs wp_source_needs;
static const wp_source *started[OBSERVER_LIMIT + 1];

#define TELL_ALL(hook, ...)                                                                        \
    for (const wp_source **source = started; *source; source++)                                    \
        if ((*source)->hook)                                                                       \
    (*source)->hook(__VA_ARGS__)

void wp_sources_start(const wp_job *job)
{
    size_t count = 0;
    for (const wp_source *const *source = wp_this_product.sources;
         *source && count < OBSERVER_LIMIT; source++)
        if ((*source)->start(job, &wp_source_needs))
            started[count++] = *source;
    started[count] = NULL;
}

void wp_sources_event(const wp_event *event)
{
    TELL_ALL(event, event);
}

void wp_sources_persistent_send(const wp_event_peer *to, uint64_t comm)
{
    TELL_ALL(persistent_send, to, comm);
}

void wp_sources_arrived(const wp_arrival *arrival)
{
    TELL_ALL(arrived, arrival);
}

void wp_sources_communicator(const wp_membership *membership)
{
    TELL_ALL(communicator, membership);
}

void wp_sources_control(int level)
{
    TELL_ALL(control, level);
}

void wp_sources_sample(const wp_meter *meter, int64_t now_ns)
{
    TELL_ALL(sample, meter, now_ns);
}

void wp_sources_abort(int code)
{
    TELL_ALL(abort, code);
}

void wp_sources_fatal_error(const char *text)
{
    TELL_ALL(fatal_error, text);
}

void wp_sources_stop(void)
{
    TELL_ALL(stop, );
}

void wp_sources_conclude(const wp_job *job, wp_meter *meter)
{
    TELL_ALL(conclude, job, meter);
}

void wp_sources_write(wp_writer *node_file)
{
    TELL_ALL(write, node_file);
}

void wp_sources_finish(const wp_job *job, const wp_writer *node_file)
{
    TELL_ALL(finish, job, node_file);
}

void wp_sources_abandon(const wp_job *job)
{
    TELL_ALL(abandon, job);
}
