#include "output/json/steps.h"

#include "analysis/step_sums.h"
#include "analysis/whole_job.h"
#include "output/json/efficiency.h"

json_t *wp_json_step(const wp_summary *summary, size_t index)
{
    const wp_step_row *step = &summary->steps.rows.items[index];
    const wp_whole *whole = &step->whole;
    bool is_read = !step->is_damaged, has_cause = step->largest_loss != WP_CAUSE_COUNT;
    return OBJECT(
        {"number", json_integer(step->number)}, {"damaged", json_boolean(step->is_damaged)},
        {"step_id", text_or_null(step->step_id)}, {"command", text_or_null(step->command)},
        {"ranks", total_if(is_read, step->ranks)}, {"nodes", total_if(is_read, step->nodes)},
        {"complete", json_boolean(step->complete)},
        {"seconds", real_or_null(step->profiled_seconds)},
        {"whole_seconds", real_if(whole->is_known, whole->seconds)},
        {"total_joules", real_if(whole->is_known && whole->has_energy, whole->joules.all)},
        {"basis", text_or_null(whole->has_energy ? wp_total_basis(whole) : "")},
        {"at_least", flag_if(whole->has_energy, whole->at_least)},
        {"parallel_efficiency", real_or_null(step->parallel_efficiency)},
        {"openmp_unobserved", flag_if(is_read, step->openmp_unobserved)},
        {"lost_seconds", real_or_null(step->lost_seconds)},
        {"lost_joules", real_or_null(step->lost_joules)},
        {"largest_loss", text_or_null(has_cause ? wp_cause_table[step->largest_loss].key : "")},
        {"is_standstill", flag_if(is_read, step->is_standstill)},
        {"waits_for_cpu", flag_if(is_read, step->waits_for_cpu)});
}

json_t *wp_json_all_steps(const wp_summary *summary)
{
    const wp_summary *all = wp_all_steps(summary);
    if (all == summary)
        return json_null();
    return OBJECT({"complete", json_boolean(all->complete)},
                  {"efficiency", wp_json_efficiency(all)}, {"losses", wp_json_losses(all)},
                  {"bounds", wp_json_bounds(all)});
}
