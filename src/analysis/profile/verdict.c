#include "analysis/profile/verdict.h"

#include "analysis/causes.h"
#include "analysis/profile/culprit.h"
#include "analysis/profile/excess_line.h"
#include "analysis/profile/figures.h"
#include "analysis/profile/libraries.h"
#include "analysis/profile/spread.h"
#include "base/clock.h"

#include <stdlib.h>

/* Of the run: the least gain for a verdict, and the least for which its absence is explained. */
#define LEAST_GAIN 0.02
#define NOTABLE_GAIN 0.05
/* Of the function's time on the path, for one rank or for serial code to be named. */
#define MOST 0.7

typedef struct {
    bool is_within; /* the function, or something that it calls */
    wp_doing doing;
} node_traits;

/* The function's time on the path, divided in three ways. */
typedef struct {
    double *of_rank;
    double serial, doing[WP_DOINGS];
    bool is_ever_in_team;
} path_parts;

static node_traits *trace_nodes(const wp_profile *profile, const wp_hotspot *function)
{
    node_traits *traits = calloc(profile->tree.count, sizeof *traits);
    for (size_t i = 0; traits && i < profile->tree.count; i++) {
        const wp_stack_node *node = &profile->tree.items[i];
        if (node->caller != WP_NO_CALLER)
            traits[i] = traits[node->caller];
        traits[i].is_within |= node->function == function;
        if (traits[i].doing == WP_DOING_WORK && node->function->path_seconds > 0)
            traits[i].doing = wp_doing_of(node->function);
    }
    return traits;
}

static bool is_ever_in_team(const wp_summary *summary, const wp_layout *layout,
                            const node_traits *traits)
{
    for (size_t i = 0; i < summary->stacks.frames.count; i++) {
        const wp_frame_layout *frame = &layout->frames[i];
        if (frame->is_in_team && frame->count &&
            traits[layout->placements.items[frame->first].node].is_within)
            return true;
    }
    return false;
}

static void add_sample(const wp_summary *summary, const wp_layout *layout,
                       const node_traits *traits, const wp_path_sample *sample, path_parts *parts)
{
    const wp_frame *frame = &summary->stacks.frames.items[sample->frame];
    const wp_frame_layout *own = &layout->frames[sample->frame];
    /* A stack that is cut may be in a parallel region, if the function ever is. */
    bool is_serial = !own->is_in_team && !(own->is_cut && parts->is_ever_in_team) && frame->place &&
                     summary->ranks.items[sample->rank].thread_count > 1;
    for (size_t i = own->first; i < own->first + own->count; i++) {
        const wp_placement *at = &layout->placements.items[i];
        double seconds = traits[at->node].is_within ? at->share * sample->seconds : 0;
        wp_doing doing = traits[at->node].doing;
        if (doing == WP_DOING_WORK && frame->kind != WP_TIME_COMPUTING)
            doing = WP_DOING_KERNEL;
        parts->of_rank[sample->rank] += seconds;
        parts->serial += is_serial ? seconds : 0;
        parts->doing[doing] += seconds;
    }
}

/* The thread-seconds that were spent waiting for work, in that runtime. */
static double lost_for_work(const wp_summary *summary, wp_runtime runtime)
{
    return wp_ladder_losses(&summary->thread_seconds,
                            wp_causes_of(runtime, WP_FACTOR_LOAD_BALANCE) |
                                wp_causes_of(runtime, WP_FACTOR_SERIALISATION));
}

static void find_runner(const wp_summary *summary, const path_parts *parts, wp_verdict *verdict)
{
    double most = MOST * verdict->function->path_seconds;
    double in_mpi = lost_for_work(summary, WP_RUNTIME_MPI);
    double in_openmp = lost_for_work(summary, WP_RUNTIME_OPENMP);
    /* The path runs through one rank even where all do the same, and none waits for another. */
    bool ranks_wait =
        summary->ranks.count > 1 && in_mpi >= verdict->seconds * (double)summary->threads.count / 4;
    verdict->rank = -1;
    for (size_t rank = 0; ranks_wait && rank < summary->ranks.count; rank++)
        if (parts->of_rank[rank] >= most)
            verdict->rank = (int64_t)rank;
    if (parts->serial >= most)
        verdict->runner = WP_RAN_SERIALLY;
    else if (in_openmp > in_mpi)
        verdict->runner = WP_RAN_ON_ONE_THREAD;
    else
        verdict->runner = verdict->rank < 0 ? WP_RAN_IN_TURNS : WP_RAN_ON_ONE_RANK;
}

static bool describe(const wp_summary *summary, const wp_layout *layout,
                     const wp_sampled_path *path, wp_verdict *verdict)
{
    node_traits *traits = trace_nodes(&summary->profile, verdict->function);
    path_parts parts = {calloc(summary->ranks.count, sizeof(double))};
    bool whole = traits && parts.of_rank;
    parts.is_ever_in_team = whole && is_ever_in_team(summary, layout, traits);
    for (size_t i = 0; whole && i < path->samples.count; i++)
        add_sample(summary, layout, traits, &path->samples.items[i], &parts);
    if (whole)
        find_runner(summary, &parts, verdict);
    for (wp_doing doing = 0; doing < WP_DOINGS; doing++)
        if (parts.doing[doing] > verdict->function->path_seconds / 2)
            verdict->doing = doing;
    free(traits);
    free(parts.of_rank);
    return whole;
}

/* A rank that only lacks a CPU is late too, but has no more samples than the others. */
static bool has_more_work(const wp_summary *summary, int64_t rank)
{
    const double clearly_more = 1.3;
    return rank >= 0 && (double)summary->ranks.items[rank].sampling.samples >
                            clearly_more * summary->profile.samples / (double)summary->ranks.count;
}

/*
 * The name of a caller that holds nearly the whole program, such as main or a Fortran program,
 * tells nothing. NULL if the samples are too few to name its callee instead.
 */
static const wp_hotspot *function_to_name(const wp_summary *summary, const wp_sampled_path *path,
                                          const wp_spread *spread, double least_gain)
{
    const double nearly_all = 0.9;
    const wp_hotspot *part = spread->parts[0];
    if (!spread->count || part->excess_seconds < least_gain ||
        spread->caller->path_seconds < nearly_all * (path->seconds - path->stackless_seconds))
        return spread->caller;
    return wp_excess_is_certain(summary, path, part, WP_PROOF_OF_PART) ? part : NULL;
}

bool wp_find_verdict(wp_summary *summary, const wp_layout *layout, const wp_sampled_path *path)
{
    wp_verdict *verdict = &summary->profile.verdict;
    double run = wp_seconds((double)summary->rungs.elapsed_ns);
    /* Where ranks run different code side by side, each has an excess, and yet none waits. */
    double possible =
        path->seconds - wp_ladder_useful(&summary->thread_seconds) / (double)summary->threads.count;
    if (summary->threads.count < 2 || run <= 0 || possible < LEAST_GAIN * run)
        return true;
    /* What ran before a deadlock is not the code to change. */
    if (wp_stands_still(summary))
        return true;
    const wp_hotspot *function = wp_choose_culprit(&summary->profile);
    if (!function || !wp_excess_is_certain(summary, path, function, WP_PROOF_OF_WHOLE)) {
        verdict->lacks_samples =
            !summary->cpu_wait.is_largest_loss && possible >= NOTABLE_GAIN * run &&
            (function ||
             summary->profile.samples < WP_LEAST_PATH_SAMPLES * (double)summary->threads.count);
        return true;
    }
    if (function->excess_seconds < LEAST_GAIN * run)
        return true;
    if (!wp_find_spread(&summary->profile, function, &verdict->spread))
        return false;
    verdict->spread.seconds = WP_MIN(function->excess_seconds, possible);
    verdict->function = function_to_name(summary, path, &verdict->spread, LEAST_GAIN * run);
    if (!verdict->function) {
        *verdict = (wp_verdict){.lacks_samples = !summary->cpu_wait.is_largest_loss};
        return true;
    }
    verdict->seconds = WP_MIN(verdict->function->excess_seconds, verdict->spread.seconds);
    verdict->joules = verdict->seconds * wp_waiting_watts(summary);
    if (!describe(summary, layout, path, verdict) ||
        !wp_find_excess_line(summary, layout, path, verdict))
        return false;
    if (summary->cpu_wait.is_largest_loss && !has_more_work(summary, verdict->rank))
        *verdict = (wp_verdict){0};
    return true;
}
