#include "runtime/observer.h"

enum { OBSERVER_LIMIT = 8 };

wp_wishes wp_observer_wishes;
static const wp_observer *started[OBSERVER_LIMIT + 1];

#define TELL_ALL(hook, ...)                                                                        \
    for (const wp_observer **observer = started; *observer; observer++)                            \
        if ((*observer)->hook)                                                                     \
    (*observer)->hook(__VA_ARGS__)

void wp_observers_start(const wp_job *job)
{
    size_t count = 0;
    for (const wp_observer *const *observer = wp_this_product.observers;
         *observer && count < OBSERVER_LIMIT; observer++)
        if ((*observer)->start(job, &wp_observer_wishes))
            started[count++] = *observer;
    started[count] = NULL;
}

void wp_observers_event(const wp_event *event)
{
    TELL_ALL(event, event);
}

void wp_observers_persistent_send(const wp_event_peer *to, uint64_t comm)
{
    TELL_ALL(persistent_send, to, comm);
}

void wp_observers_arrived(const wp_arrival *arrival)
{
    TELL_ALL(arrived, arrival);
}

void wp_observers_communicator(const wp_membership *membership)
{
    TELL_ALL(communicator, membership);
}

void wp_observers_control(int level)
{
    TELL_ALL(control, level);
}

void wp_observers_sample(const wp_meter *meter, int64_t now_ns)
{
    TELL_ALL(sample, meter, now_ns);
}

void wp_observers_abort(int code)
{
    TELL_ALL(abort, code);
}

void wp_observers_fatal_error(const char *text)
{
    TELL_ALL(fatal_error, text);
}

void wp_observers_stop(void)
{
    TELL_ALL(stop, );
}

void wp_observers_conclude(const wp_job *job, wp_meter *meter)
{
    TELL_ALL(conclude, job, meter);
}

void wp_observers_write(wp_writer *node_file)
{
    TELL_ALL(write, node_file);
}

void wp_observers_finish(const wp_job *job, const wp_writer *node_file)
{
    TELL_ALL(finish, job, node_file);
}

void wp_observers_abandon(const wp_job *job)
{
    TELL_ALL(abandon, job);
}
