#include "sources/functions/source.h"

#include "sources/functions/function_meter.h"
#include "sources/functions/threads.h"

/* The calls that are open on this thread, such as that of main, begin and end with the job. */
static bool start(const wp_job *job, wp_needs *needs)
{
    (void)job, (void)needs;
    if (wp_this_profiled_thread)
        wp_profile_join_job(wp_this_profiled_thread, wp_recorder.segment);
    return true;
}

static void stop(void)
{
    if (wp_this_profiled_thread)
        wp_frames_leave_trace(wp_this_profiled_thread);
}

const wp_source wp_functions_source = {.rank_state_size = sizeof(wp_function_meter),
                                       .save_state_size = sizeof(wp_node_functions),
                                       .sample_rank = wp_functions_sample_rank,
                                       .save_rank = wp_functions_save_rank,
                                       .save_node = wp_functions_save_node,
                                       .release_rank = wp_functions_release_rank,
                                       .start = start,
                                       .stop = stop};
