#include "format/results/owner.h"

#include "base/scoped.h"

void wp_run_find_owner(wp_run_record *run, wp_run_owner *owner)
{
    WP_KEEP_ERRNO;
    *owner = (wp_run_owner){0};
    wp_find_user_name(owner->user);
    wp_batch_job_find(&owner->job);
    run->user = owner->user;
    run->scheduler = owner->job.scheduler;
    run->job_id = owner->job.job_id;
    run->step_id = owner->job.step_id;
    run->array_job_id = owner->job.array_job_id;
    run->array_task_id = owner->job.array_task_id;
    run->account = owner->job.account;
}
