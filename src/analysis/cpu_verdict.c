#include "analysis/cpu_verdict.h"

#include "analysis/causes.h"
#include "analysis/parts/lists.h"
#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

/*
 * One late thread holds up all that wait for it, so these are shares of one thread's time. Every
 * machine has some noise, so others must take more than the job's own threads to be blamed.
 */
#define NOTABLE_SHARE 0.1
#define OTHERS_SHARE 0.25
#define OTHERS_LEAST_SECONDS 0.1
/* Threads that take turns delay the run one after another, so by more than any one waits. */
#define TURNS 3

static double elapsed_seconds(const wp_summary *summary)
{
    return wp_seconds((double)summary->rungs.elapsed_ns);
}

static void add_up_ranks(wp_summary *summary)
{
    wp_cpu_wait *wait = &summary->cpu_wait;
    wait->is_known = summary->has_time;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        double most_seconds = wp_seconds((double)rank->cpu_wait.most_wait_ns);
        wait->is_known &= rank->has_cpu_wait;
        wait->seconds += wp_seconds((double)rank->cpu_wait.wait_ns);
        if (most_seconds > wait->most_seconds) {
            wait->most_seconds = most_seconds;
            wait->worst_rank = i;
        }
    }
}

/* It is judged by the time that others left to its worst thread. */
static bool sharing_matters(const wp_summary *summary, const wp_shared_cpus_record *shared)
{
    double most_seconds = wp_seconds((double)shared->most_wait_ns);
    double own_seconds =
        most_seconds * (double)shared->sharing_ns / (double)WP_MAX(shared->wait_ns, 1);
    double left_seconds = elapsed_seconds(summary) - (most_seconds - own_seconds);
    return own_seconds > 0 && own_seconds >= NOTABLE_SHARE * left_seconds;
}

static int worst_first(const void *a, const void *b)
{
    const wp_shared_cpus *left = a, *right = b;
    int order = WP_ORDER(right->record.sharing_ns, left->record.sharing_ns);
    if (!order)
        order = WP_ORDER(left->node, right->node);
    return order ? order : strverscmp(left->record.cpus, right->record.cpus);
}

static void keep_sharing_that_matters(wp_summary *summary)
{
    wp_cpu_wait *wait = &summary->cpu_wait;
    size_t kept = 0;
    for (size_t i = 0; i < wait->shared.count; i++)
        if (sharing_matters(summary, &wait->shared.items[i].record))
            wait->shared.items[kept++] = wait->shared.items[i];
    wait->shared.count = kept;
    WP_SORT(wait->shared, worst_first);
}

static const wp_node_summary *worst_node(const wp_summary *summary)
{
    return &summary->nodes.items[summary->ranks.items[summary->cpu_wait.worst_rank].node];
}

/* A quota comes first, since others may well use the CPUs while it holds the job back. */
static wp_cpu_wait_cause find_cause(const wp_summary *summary)
{
    if (summary->cpu_wait.shared.count)
        return WP_CPUS_SHARED;
    const wp_cpus_record *cpus = &worst_node(summary)->cpus;
    double most_ns = summary->cpu_wait.most_seconds * WP_NS_PER_S;
    if ((double)cpus->throttled_ns >= most_ns / 2)
        return WP_CPUS_QUOTA;
    if ((double)WP_MAX(cpus->uncounted_ns, cpus->others_ns) < most_ns / 4)
        return WP_CPUS_UNBOUND;
    return cpus->uncounted_ns > cpus->others_ns ? WP_CPUS_UNCOUNTED : WP_CPUS_OTHERS;
}

/* Only a thread that is awake can wait for a CPU. */
static double seconds_while_useful(const wp_rank_summary *rank, int64_t wait_ns)
{
    double wait_seconds = wp_seconds((double)wait_ns);
    if (!rank->is_sampled || rank->sampling.asleep_ns == WP_UNKNOWN)
        return wait_seconds;
    double awake_seconds = rank->useful_seconds - wp_seconds((double)rank->sampling.asleep_ns);
    return WP_MIN(wait_seconds, WP_MAX(awake_seconds, 0));
}

static const wp_rank_summary *busiest_rank(const wp_summary *summary)
{
    const wp_rank_summary *ranks = summary->ranks.items, *busiest = ranks;
    for (size_t i = 0; i < summary->ranks.count; i++)
        if (ranks[i].record.rank_chain_ns > busiest->record.rank_chain_ns)
            busiest = &ranks[i];
    return busiest;
}

/*
 * By how much the waiting can have lengthened the run under that factor's name. Load balance and
 * serialisation are made of useful time, so a thread that spins in a wait adds nothing to them.
 */
static double most_delay_seconds(const wp_summary *summary, wp_factor factor)
{
    if (factor == WP_FACTOR_TRANSFER)
        return WP_MIN(summary->cpu_wait.seconds, TURNS * summary->cpu_wait.most_seconds);
    /* Ranks with time to spare only seem busier for their waiting. */
    const wp_rank_summary *only = factor == WP_FACTOR_LOAD_BALANCE ? busiest_rank(summary) : NULL;
    double sum = 0, most = 0;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        sum += seconds_while_useful(rank, rank->cpu_wait.wait_ns);
        if (!only || rank == only)
            most = WP_MAX(most, seconds_while_useful(rank, rank->cpu_wait.most_wait_ns));
    }
    return WP_MIN(sum, TURNS * most);
}

/* The ladder has the waiting under other names. Can it be behind the largest of those? */
static bool can_explain_largest_loss(const wp_summary *summary)
{
    wp_cause cause = wp_largest_loss(summary);
    /* More CPUs would not end a standstill. */
    if (wp_stands_still(summary))
        return false;
    return cause == WP_CAUSE_COUNT || most_delay_seconds(summary, wp_cause_table[cause].factor) *
                                              (double)summary->threads.count >=
                                          wp_ladder_loss(&summary->thread_seconds, cause);
}

void wp_judge_cpu_wait(wp_summary *summary)
{
    wp_cpu_wait *wait = &summary->cpu_wait;
    add_up_ranks(summary);
    keep_sharing_that_matters(summary);
    if (wait->most_seconds <= 0 || elapsed_seconds(summary) <= 0)
        return;
    double share = wait->most_seconds / elapsed_seconds(summary);
    bool is_shared = wait->shared.count > 0;
    wait->is_notable = is_shared || (worst_node(summary)->has_cpus && share >= NOTABLE_SHARE &&
                                     wait->most_seconds >= OTHERS_LEAST_SECONDS);
    wait->cause = find_cause(summary);
    wait->is_largest_loss = wait->is_notable && (is_shared || share >= OTHERS_SHARE) &&
                            can_explain_largest_loss(summary);
}

const wp_cpu_wait_words *wp_cpu_wait_words_of(const wp_summary *summary)
{
    static const wp_cpu_wait_words words[] = {
        [WP_CPUS_SHARED] = {"shared_cpus", "the job's threads share CPUs",
                            "Give each thread a CPU of its own: check the launcher's binding, "
                            "--cpus-per-task and OMP_NUM_THREADS."},
        [WP_CPUS_QUOTA] = {"quota", "a CPU quota held the job back",
                           "Raise the quota, or run no more threads than it has CPUs."},
        [WP_CPUS_UNCOUNTED] = {"uncounted_threads", "other threads of the program had the CPUs",
                               "Give each rank CPUs for all its threads, or have its libraries "
                               "start fewer."},
        [WP_CPUS_OTHERS] = {"other_processes", "other processes had the CPUs",
                            "Look at what else runs there, or ask for CPUs that are the job's "
                            "alone."},
        [WP_CPUS_UNBOUND] = {"unbound", "the kernel ran threads on the same CPUs",
                             "Bind each thread to a CPU of its own, with the launcher and "
                             "OMP_PROC_BIND."},
    };
    return &words[summary->cpu_wait.cause];
}

/* "CPU 3", or "ranks 0-3,8", cut after a whole item. */
static void say_list(wp_sentence *sentence, const char *noun, int64_t count, const char *list)
{
    enum { COLUMNS = 24 };
    const char *cut = strlen(list) > COLUMNS ? memrchr(list, ',', COLUMNS) : NULL;
    wp_say(sentence, "%s%s %.*s%s", noun, wp_plural((size_t)count),
           cut ? (int)(cut - list) : COLUMNS, list, cut ? ",..." : "");
}

static void say_sharers(wp_sentence *sentence, const wp_summary *summary,
                        const wp_shared_cpus_record *shared)
{
    bool has_ranks = wp_summary_saw_mpi(summary);
    if (!has_ranks || shared->threads > shared->rank_count)
        wp_say(sentence, "%" PRId64 " threads%s", shared->threads, has_ranks ? " of " : "");
    if (has_ranks)
        say_list(sentence, "rank", shared->rank_count, shared->ranks);
    wp_say(sentence, " share ");
    say_list(sentence, "CPU", shared->cpu_count, shared->cpus);
}

static void say_unused(wp_sentence *sentence, const wp_node_summary *node)
{
    const wp_cpus_record *cpus = &node->cpus;
    if (node->has_cpus && cpus->allocated > cpus->allowed)
        wp_say(sentence,
               ", while the job leaves %" PRId64 " of the %" PRId64 " CPUs of its allocation idle",
               cpus->allocated - cpus->allowed, cpus->allocated);
    else if (node->has_cpus && !cpus->allocated && cpus->online > cpus->allowed)
        wp_say(sentence, ", and the job is bound to %" PRId64 " of the node's %" PRId64 " CPUs",
               cpus->allowed, cpus->online);
}

static size_t count_sharing_nodes(const wp_summary *summary)
{
    const wp_cpu_wait *wait = &summary->cpu_wait;
    bool *seen = calloc(summary->nodes.count, sizeof *seen);
    size_t count = 0;
    for (size_t i = 0; seen && i < wait->shared.count; i++) {
        count += !seen[wait->shared.items[i].node];
        seen[wait->shared.items[i].node] = true;
    }
    free(seen);
    return count;
}

static void say_sharing(wp_sentence *sentence, const wp_summary *summary)
{
    const wp_cpu_wait *wait = &summary->cpu_wait;
    const wp_node_summary *node = &summary->nodes.items[wait->shared.items[0].node];
    wp_say(sentence, " On %.64s, ", node->name);
    say_sharers(sentence, summary, &wait->shared.items[0].record);
    say_unused(sentence, node);
    wp_say(sentence, ".");
    if (wait->shared.count == 2) {
        wp_say(sentence, " On %.64s, ", summary->nodes.items[wait->shared.items[1].node].name);
        say_sharers(sentence, summary, &wait->shared.items[1].record);
        wp_say(sentence, ".");
    } else if (wait->shared.count > 2) {
        size_t nodes = count_sharing_nodes(summary);
        wp_say(sentence,
               " That is the worst of %zu such groups on %zu node%s, which 'wattpath report "
               "--json' lists.",
               wait->shared.count, nodes, wp_plural(nodes));
    }
}

static void say_rivals(wp_sentence *sentence, const wp_summary *summary)
{
    const wp_cpus_record *cpus = &worst_node(summary)->cpus;
    wp_cpu_wait_cause cause = summary->cpu_wait.cause;
    wp_say(sentence, " On %.64s, ", worst_node(summary)->name);
    if (cause == WP_CPUS_QUOTA)
        wp_say(sentence, "the quota is %g CPU%s.", (double)cpus->quota_millicpus / 1e3,
               cpus->quota_millicpus == 1000 ? "" : "s");
    else if (cause == WP_CPUS_UNCOUNTED)
        wp_say(sentence, "threads of the program that no figure counts ran for about %s.",
               wp_say_seconds(wp_seconds((double)cpus->uncounted_ns)).text);
    else if (cause == WP_CPUS_OTHERS)
        wp_say(sentence, "other processes ran on the job's CPUs for about %s.",
               wp_say_seconds(wp_seconds((double)cpus->others_ns)).text);
    else
        wp_say(sentence, "little else ran on the job's %" PRId64 " CPU%s.", cpus->allowed,
               wp_plural((size_t)cpus->allowed));
}

wp_sentence wp_say_cpu_wait(const wp_summary *summary)
{
    const wp_cpu_wait *wait = &summary->cpu_wait;
    wp_sentence sentence = {0};
    wp_say(&sentence, "Threads waited %s%s in all for a CPU, and one thread",
           wait->is_known ? "" : "at least ",
           wp_say_rounded_seconds(wait->seconds, wp_down_if(!wait->is_known)).text);
    if (wp_summary_saw_mpi(summary))
        wp_say(&sentence, " of rank %" PRId64, summary->ranks.items[wait->worst_rank].record.rank);
    wp_say(&sentence, " for %.0f%% of the run.",
           100 * WP_MIN(wait->most_seconds / elapsed_seconds(summary), 1));
    (wait->cause == WP_CPUS_SHARED ? say_sharing : say_rivals)(&sentence, summary);
    return sentence;
}
