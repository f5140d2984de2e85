#include "analysis/whole_job.h"

#include "base/clock.h"
#include "model/apportion.h"

#include <string.h>

static wp_total_joules processor_joules(const wp_node_summary *node, double joules, bool was_seen)
{
    if (!node->energy.measured)
        return wp_total_estimated(joules, &node->energy);
    return (wp_total_joules){joules, .extrapolated = was_seen ? 0 : joules};
}

/* A node that has not told of its exit, or not yet, is taken to leave as the first one does. */
static wp_edge_record exit_of(const wp_summary *summary, const wp_node_summary *node)
{
    const wp_node_whole *first = &summary->nodes.items[0].whole;
    if (node->whole.has_after)
        return node->whole.after;
    double ratio = (double)node->whole.span.idle_mw / (double)WP_MAX(first->span.idle_mw, 1);
    return (wp_edge_record){first->after.duration_ns,
                            (int64_t)WP_MIN(ratio * (double)first->after.processor_uj, 0x1p62)};
}

/* Gives the node's seconds. */
static double add_node(wp_node_use *use, wp_total_joules *gpus, const wp_node_summary *node,
                       const wp_edge_record edges[2])
{
    const wp_whole_record *span = &node->whole.span;
    double own = wp_joules((double)span->processor_uj), gpu = wp_joules((double)span->gpu_uj);
    wp_total_joules joules = processor_joules(node, own, true);
    wp_total_add(&use->processors, &joules);
    double outside_seconds = 0, others = 0;
    for (const wp_edge_record *edge = edges; edge < edges + 2; edge++) {
        joules = processor_joules(node, wp_joules((double)edge->processor_uj), edge->seen_uj);
        wp_total_add(&use->processors, &joules);
        outside_seconds += wp_seconds((double)edge->duration_ns);
        others += WP_MAX(wp_joules((double)edge->seen_uj) - joules.all, 0);
        own += joules.all;
    }
    double idle = (double)span->gpu_idle_mw / 1e3 * outside_seconds;
    wp_total_add(gpus, &(wp_total_joules){gpu + idle, gpu + idle, .extrapolated = idle});
    use->cpu_seconds += wp_seconds((double)span->cpu_ns);
    use->is_apportioned |= span->apportioned || others > WP_LAUNCH_SHARE * own;
    return wp_seconds((double)span->duration_ns) + outside_seconds;
}

wp_whole wp_whole_in_command(const wp_summary *job, const wp_command_record *command,
                             wp_node_use *here)
{
    wp_whole whole = {true, job->has_energy, 1, .at_least = job->energy_at_least || !job->complete};
    wp_node_use rest = {0};
    for (size_t i = 0; i < job->nodes.count; i++) {
        const wp_node_summary *node = &job->nodes.items[i];
        /* Without MPI no sensor is read as the program starts, but the command was watching. */
        wp_edge_record edges[] = {command && !wp_summary_saw_mpi(job) ? (wp_edge_record){0}
                                                                      : node->whole.before,
                                  exit_of(job, node)};
        bool is_here = command && strcmp(node->name, command->node) == 0;
        double seconds =
            add_node(is_here && node->whole.span.basis == command->basis ? here : &rest,
                     is_here ? &here->gpus : &rest.gpus, node, edges);
        whole.seconds = WP_MAX(whole.seconds, seconds);
        whole.at_least |= node->whole.span.at_least != 0;
        if (i == 0)
            whole.begin_unix_s =
                wp_seconds((double)node->whole.span.begin_unix_ns - (double)edges->duration_ns);
    }
    whole.joules = rest.processors;
    wp_total_add(&whole.joules, &rest.gpus);
    whole.is_apportioned = rest.is_apportioned;
    for (size_t i = 0; i < job->gpus.count; i++)
        whole.is_apportioned |= job->gpus.items[i].record.shared != 0;
    return whole;
}

void wp_find_whole_job(wp_summary *summary)
{
    bool is_known = summary->nodes.count;
    wp_whole threads = {false, summary->has_energy, 1,
                        .at_least = summary->energy_at_least || !summary->complete};
    for (size_t i = 0; i < summary->nodes.count; i++) {
        const wp_node_summary *node = &summary->nodes.items[i];
        wp_total_joules joules = processor_joules(node, node->joules, true);
        wp_total_add(&threads.joules, &joules);
        is_known &= node->whole.has_span;
    }
    summary->whole = is_known ? wp_whole_in_command(summary, NULL, NULL) : threads;
    summary->whole.seconds =
        WP_MAX(summary->whole.seconds, wp_seconds((double)summary->rungs.elapsed_ns));
}

const char *wp_total_basis(const wp_whole *whole)
{
    if (whole->joules.estimated > 0)
        return whole->joules.estimated < whole->joules.all * (1 - 1e-9) ? "partly estimated"
                                                                        : "estimated";
    return whole->is_apportioned ? "apportioned" : "measured";
}

bool wp_total_range(const wp_whole *whole, double *least, double *most)
{
    const wp_total_joules *joules = &whole->joules;
    *least = joules->all - joules->estimated + joules->least;
    *most = joules->all - joules->estimated + joules->most;
    return joules->most > joules->least;
}

static bool note_apportioning(wp_summary *summary)
{
    bool is_divided = false;
    for (size_t i = 0; i < summary->nodes.count; i++)
        is_divided |= summary->nodes.items[i].whole.span.apportioned != 0;
    if (!summary->whole.is_apportioned)
        return !is_divided ||
               wp_summary_note(summary,
                               "The threads' joules are apportioned, since other processes "
                               "of the command ran beside them. The total has all.");
    double seen = 0, charged = 0;
    for (size_t i = 0; i < summary->counters.count; i++) {
        const wp_counter_record *counter = &summary->counters.items[i].record;
        seen += counter->charged_uj > 0 ? wp_joules((double)counter->seen_uj) : 0;
        charged += counter->charged_uj > 0 ? wp_joules((double)counter->charged_uj) : 0;
    }
    wp_sentence note = {0};
    wp_say(&note, "Energy is apportioned by cores held and CPU time, since the sensors also cover "
                  "what is not the job's.");
    if (wp_is_only_a_part(charged, seen))
        wp_say(&note, " While it was profiled they saw %s, and its part is %s.",
               wp_say_amount(seen, "J").text, wp_say_amount(charged, "J").text);
    return wp_summary_note(summary, "%s", note.text);
}

bool wp_add_whole_notes(wp_summary *summary)
{
    const wp_total_joules *joules = &summary->whole.joules;
    return !summary->whole.has_energy ||
           (note_apportioning(summary) &&
            (joules->extrapolated <= 0.01 * joules->all ||
             wp_summary_note(summary,
                             "%s of the total is extrapolated, for times before and after the "
                             "profile that a sensor did not cover.",
                             wp_say_amount(joules->extrapolated, "J").text)) &&
            (!summary->gpus.count || !summary->has_useful ||
             wp_summary_note(summary, "The factors count a wait for a GPU as useful time, and "
                                      "leave out the GPUs' joules.")));
}
