#include "analysis/profile/verdict_words.h"

#include "analysis/causes.h"
#include "analysis/profile/cxx_names.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

wp_hotspot_frame wp_frame_hotspot(const wp_hotspot *function, const wp_hot_line *line)
{
    wp_hotspot_frame frame = {""};
    if (function->is_nearest && *function->symbol) {
        frame.before = "near ";
        wp_say(&frame.after, " [%s]", wp_say_within(basename(function->module), 100).text);
    } else if (line->line) {
        wp_say(&frame.after, " (%s:%" PRId64 ")", wp_say_within(basename(line->file), 100).text,
               line->line);
    }
    return frame;
}

wp_sentence wp_say_hotspot(const wp_hotspot *function, const wp_hot_line *line, size_t length)
{
    wp_hotspot_frame frame = wp_frame_hotspot(function, line);
    char name[WP_TEXT_LIMIT];
    wp_copy_text(name, sizeof name, *frame.before ? function->symbol : function->name);
    size_t taken = strlen(frame.before) + strlen(frame.after.text);
    wp_shorten_name(name, length - WP_MIN(taken, length));
    wp_sentence words = {0};
    wp_say(&words, "%s%s%s", frame.before, wp_say_within(name, 200).text, frame.after.text);
    return words;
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

static void say_code(wp_sentence *words, const wp_summary *summary, wp_hotspot_namer *name)
{
    const wp_verdict *verdict = &summary->profile.verdict;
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
    wp_say(words, " ran %s%s", function->is_nearest ? "unnamed code " : "",
           function->is_nearest && !*function->symbol ? "in " : "");
    wp_say(words, "%s", name(summary, function, &verdict->line).text);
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

static void say_saving(wp_sentence *words, const wp_summary *summary, double seconds)
{
    double share = WP_MIN(seconds / wp_seconds((double)summary->rungs.elapsed_ns), 1);
    wp_say(
        words, " can save up to %s%s (%.0f%%)", summary->path.is_estimated ? "an estimated " : "",
        wp_say_rounded_seconds(seconds, WP_ROUND_UP).text, wp_round(100 * share, 0, WP_ROUND_UP));
}

static void say_remedy(wp_sentence *words, const wp_summary *summary)
{
    const wp_verdict *verdict = &summary->profile.verdict;
    wp_say(words, " %s", remedy(verdict));
    say_saving(words, summary, verdict->seconds);
    /* Joules that are only a lower bound give no upper one. */
    if (summary->profile.has_excess_joules && !summary->energy_at_least)
        wp_say(words, " and %s%s",
               summary->path.is_estimated || summary->estimated_nodes ? "an estimated " : "",
               wp_say_rounded_amount(verdict->joules, "J", WP_ROUND_UP).text);
    /* The gain is that of spreading the time, but these can also be cut. */
    if (verdict->doing == WP_DOING_IO || verdict->doing == WP_DOING_SLEEP)
        wp_say(words, "; less of it can save more");
    wp_say(words, ".");
}

static wp_sentence name_briefly(const wp_summary *summary, wp_hotspot_namer *name,
                                const wp_hotspot *function)
{
    return wp_say_within(name(summary, function, &(wp_hot_line){0}).text, 150);
}

static void say_parts(wp_sentence *words, const wp_summary *summary, wp_hotspot_namer *name,
                      size_t first)
{
    const wp_spread *spread = &summary->profile.verdict.spread;
    for (size_t i = first; i < spread->count; i++)
        wp_say(words, "%s%s",
               i == first              ? ", such as "
               : i + 1 < spread->count ? ", "
                                       : " and ",
               name_briefly(summary, name, spread->parts[i]).text);
}

static void say_spread(wp_sentence *words, const wp_summary *summary, wp_hotspot_namer *name)
{
    const wp_verdict *verdict = &summary->profile.verdict;
    if (verdict->function == verdict->spread.caller) {
        wp_say(words, " The cause is spread over the functions that it calls");
        say_parts(words, summary, name, 0);
    } else {
        wp_say(words, " The others also waited for more code below %s",
               name_briefly(summary, name, verdict->spread.caller).text);
        say_parts(words, summary, name, 1);
        wp_say(words, ". Changing all of it");
        say_saving(words, summary, verdict->spread.seconds);
    }
    wp_say(words, ".");
}

wp_sentence wp_say_verdict(const wp_summary *summary, wp_hotspot_namer *name)
{
    wp_sentence words = {0};
    say_runner(&words, &summary->profile.verdict);
    say_code(&words, summary, name);
    say_remedy(&words, summary);
    if (summary->profile.verdict.spread.count)
        say_spread(&words, summary, name);
    return words;
}

typedef struct {
    const char *meaning, *advice;
} loss_words;

static loss_words words_of(const wp_summary *summary, wp_cause cause)
{
    static const struct {
        const char *of_ranks, *of_threads, *advice;
    } doings[WP_DOINGS] = {
        [WP_DOING_IO] = {"ranks wait for another's I/O", "threads wait for another's I/O",
                         "Read and write less, share the I/O out, or overlap it with work."},
        [WP_DOING_SLEEP] = {"ranks wait while another sleeps", "threads wait while another sleeps",
                            "Sleep less, or overlap the sleep with work."},
        [WP_DOING_KERNEL] = {"ranks wait while another is blocked or in the kernel",
                             "threads wait while another is blocked or in the kernel",
                             "Look for system calls, page faults and locks in the code that is "
                             "waited for."}};
    if (wp_is_standstill(summary, cause))
        return (loss_words){"all have been waiting in their present calls, as in a deadlock",
                            "Read where the ranks stand, and whom each waits for."};
    const wp_verdict *verdict = &summary->profile.verdict;
    const struct wp_cause_info *info = &wp_cause_table[cause];
    loss_words general = {info->meaning, info->advice};
    double explained = verdict->seconds * (double)summary->threads.count;
    if (!verdict->function || info->factor == WP_FACTOR_TRANSFER ||
        explained < wp_ladder_loss(&summary->thread_seconds, cause) / 2)
        return general;
    bool is_mpi = info->runtime == WP_RUNTIME_MPI;
    wp_doing doing = verdict->doing;
    if (doing != WP_DOING_WORK)
        return (loss_words){is_mpi ? doings[doing].of_ranks : doings[doing].of_threads,
                            doings[doing].advice};
    if (verdict->runner == WP_RAN_SERIALLY && !is_mpi)
        return (loss_words){"workers idle during serial code",
                            "Parallelise or shorten the code outside parallel regions, or run more "
                            "ranks with fewer threads."};
    return general;
}

const char *wp_loss_meaning(const wp_summary *summary, wp_cause cause)
{
    return words_of(summary, cause).meaning;
}

const char *wp_loss_advice(const wp_summary *summary, wp_cause cause)
{
    return words_of(summary, cause).advice;
}
