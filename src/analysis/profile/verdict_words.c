#include "analysis/profile/verdict_words.h"

#include "analysis/profile/cxx_names.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

wp_sentence wp_say_hotspot(const wp_hotspot *function, const wp_hot_line *line, size_t length)
{
    wp_sentence after = {0}, words = {0};
    bool is_near = function->is_nearest && *function->symbol;
    if (is_near) {
        wp_say(&words, "near ");
        wp_say(&after, " [%.100s]", basename(function->module));
    } else if (line->line) {
        wp_say(&after, " (%.100s:%" PRId64 ")", basename(line->file), line->line);
    }
    char name[WP_TEXT_LIMIT];
    wp_copy_text(name, sizeof name, is_near ? function->symbol : function->name);
    size_t taken = strlen(words.text) + strlen(after.text);
    wp_shorten_name(name, length - WP_MIN(taken, length));
    wp_say(&words, "%.200s%s", name, after.text);
    return words;
}

/* A function that mostly calls others has its own hottest line by chance. */
wp_hot_line wp_verdict_line(const wp_verdict *verdict)
{
    const wp_hotspot *function = verdict->function;
    return function->heaviest_call.seconds > function->seconds || !function->lines->line
               ? function->heaviest_call
               : function->lines[0];
}

double wp_verdict_share(const wp_summary *summary)
{
    double run = wp_seconds((double)summary->rungs.elapsed_ns);
    return WP_MIN(summary->profile.verdict.seconds / run, 1);
}

static void say_runner(wp_sentence *words, const wp_verdict *verdict)
{
    bool has_rank = verdict->rank >= 0;
    if (verdict->runner == WP_RAN_SERIALLY && !has_rank) {
        wp_say(words, "While the other threads idled, the first thread");
        return;
    }
    wp_say(words, "While the others waited, ");
    if (verdict->runner == WP_RAN_ON_ONE_THREAD)
        wp_say(words, "one thread of a team%s", has_rank ? " on " : "");
    if (has_rank)
        wp_say(words, "rank %" PRId64, verdict->rank);
    else if (verdict->runner == WP_RAN_IN_TURNS)
        wp_say(words, "the ranks took turns, and");
}

static void say_code(wp_sentence *words, const wp_verdict *verdict)
{
    enum { NAME_LENGTH = 72 };
    const wp_hotspot *function = verdict->function;
    if (function->is_stand_in) {
        wp_say(words, " spent time %s, in code that is not known.",
               function->kind_seconds[WP_TIME_BLOCKED] > 0 ? "blocked" : "on system calls");
        return;
    }
    static const char *const doings[WP_DOINGS] = {
        [WP_DOING_WORK] = "",
        [WP_DOING_IO] = " Most of that is I/O.",
        [WP_DOING_KERNEL] = " Most of that time it was blocked or in the kernel.",
        [WP_DOING_SLEEP] = " Most of that is sleep."};
    wp_hot_line line = wp_verdict_line(verdict);
    wp_say(words, " ran %s%s", function->is_nearest ? "unnamed code " : "",
           function->is_nearest && !*function->symbol ? "in " : "");
    wp_say(words, "%s", wp_say_hotspot(function, &line, NAME_LENGTH).text);
    if (verdict->runner == WP_RAN_SERIALLY)
        wp_say(words, ", which is serial code%s",
               verdict->rank >= 0 ? " that leaves OpenMP's workers idle" : "");
    wp_say(words, ".%s", doings[verdict->doing]);
}

static const char *remedy(const wp_verdict *verdict)
{
    if (verdict->doing == WP_DOING_IO)
        return "Sharing it out, or overlapping it with work,";
    if (verdict->doing == WP_DOING_SLEEP)
        return "Overlapping it with work";
    /* It may be unevenly divided, or in a critical section. */
    if (verdict->runner == WP_RAN_ON_ONE_THREAD)
        return "Having all threads share it at once";
    return verdict->runner == WP_RAN_SERIALLY ? "Running it in parallel" : "Balancing it";
}

wp_sentence wp_say_verdict(const wp_summary *summary)
{
    const wp_verdict *verdict = &summary->profile.verdict;
    bool is_estimated = summary->path.is_estimated;
    wp_sentence words = {0};
    say_runner(&words, verdict);
    say_code(&words, verdict);
    wp_say(&words, " %s can save up to %s%s (%.0f%%)", remedy(verdict),
           is_estimated ? "an estimated " : "", wp_say_seconds(verdict->seconds).text,
           100 * wp_verdict_share(summary));
    if (summary->profile.has_excess_joules)
        wp_say(&words, " and %s%s", is_estimated || summary->estimated_nodes ? "an estimated " : "",
               wp_say_amount(verdict->joules, "J").text);
    /* The gain is that of spreading the time, but these can also be cut. */
    if (verdict->doing == WP_DOING_IO || verdict->doing == WP_DOING_SLEEP)
        wp_say(&words, "; less of it can save more");
    wp_say(&words, ".");
    return words;
}

/* While nobody works, the model can only take the waiting for transfer. */
static bool is_standstill(const wp_summary *summary, wp_cause cause)
{
    double stuck = wp_seconds((double)wp_stands_stuck_ns(&summary->stands));
    return !summary->complete && wp_cause_table[cause].factor == WP_FACTOR_TRANSFER && stuck >= 1 &&
           stuck * (double)summary->threads.count >=
               wp_ladder_loss(&summary->thread_seconds, cause) / 2;
}

const char *wp_loss_advice(const wp_summary *summary, wp_cause cause)
{
    return is_standstill(summary, cause) ? "Read where the ranks stand, and whom each waits for."
                                         : wp_cause_table[cause].advice;
}

const char *wp_loss_meaning(const wp_summary *summary, wp_cause cause)
{
    if (is_standstill(summary, cause))
        return "all have been waiting in their present calls, as in a deadlock";
    const wp_verdict *verdict = &summary->profile.verdict;
    const struct wp_cause_info *info = &wp_cause_table[cause];
    double explained = verdict->seconds * (double)summary->threads.count;
    if (!verdict->function || info->factor == WP_FACTOR_TRANSFER ||
        explained < wp_ladder_loss(&summary->thread_seconds, cause) / 2)
        return info->meaning;
    bool is_mpi = info->runtime == WP_RUNTIME_MPI;
    if (verdict->doing == WP_DOING_IO)
        return is_mpi ? "ranks wait for another's I/O" : "threads wait for another's I/O";
    if (verdict->doing == WP_DOING_SLEEP)
        return is_mpi ? "ranks wait while another sleeps" : "threads wait while another sleeps";
    if (verdict->doing == WP_DOING_KERNEL)
        return is_mpi ? "ranks wait while another is blocked or in the kernel"
                      : "threads wait while another is blocked or in the kernel";
    return verdict->runner == WP_RAN_SERIALLY && !is_mpi ? "workers idle during serial code"
                                                         : info->meaning;
}
