#include "output/json/status.h"

#include "output/json/sections.h"
#include "output/json/standing.h"
#include "output/json/values.h"

static json_t *progress(const wp_progress *stretch)
{
    if (!(stretch->seconds > 0))
        return json_null();
    return OBJECT({"seconds", json_real(stretch->seconds)},
                  {"parallel_efficiency", real_or_null(stretch->parallel_efficiency)},
                  {"load_balance", real_or_null(stretch->load_balance)},
                  {"communication", real_or_null(stretch->communication)},
                  {"watts", real_or_null(stretch->watts)});
}

json_t *wp_json_status(const wp_summary *summary, const wp_job_status *status)
{
    static const char *const states[] = {[WP_JOB_IS_STARTING] = "starting",
                                         [WP_JOB_IS_RUNNING] = "running",
                                         [WP_JOB_IS_SILENT] = "silent",
                                         [WP_JOB_HAS_FINISHED] = "finished"};
    return OBJECT(
        {"format", json_integer(1)}, {"run", wp_json_run(summary)},
        {"state", json_string(states[status->state])},
        {"age_seconds", real_if(status->state != WP_JOB_HAS_FINISHED, status->age_seconds)},
        {"openmp_unobserved", json_boolean(summary->openmp_unobserved)},
        {"energy_basis", json_string(wp_energy_basis(summary))},
        {"energy_at_least", flag_if(summary->has_energy, wp_power_is_at_least(summary))},
        {"so_far", progress(&status->so_far)}, {"lately", progress(&status->lately)},
        {"standing", wp_json_standing(summary)});
}
