/* The title of a study, and its caveats. */
#include "output/compare/figures.h"
#include "output/compare/phrases.h"

#include <math.h>
#include <string.h>

wp_sentence wp_say_study(const wp_study *study)
{
    const char *program = wp_study_program(study);
    wp_sentence title = {0};
    if (study->is_scaling)
        wp_say(&title, "%s scaling", study->is_weak ? "Weak" : "Strong");
    else
        wp_say(&title, study->count > 1 ? "Before and after" : "One run");
    if (program)
        wp_say(&title, study->is_scaling ? " of %s" : ": %s", wp_say_briefly(program).text);
    return title;
}

static wp_sentence *next_note(wp_study_notes *notes)
{
    return &notes->items[notes->count++];
}

typedef bool run_test(const wp_point *run);

/* A note that names the runs which pass the test, if any do. */
static void note_runs(wp_study_notes *notes, const wp_study *study, run_test *test,
                      const char *opening, const char *ending)
{
    enum { NAMED = 3 };
    wp_sentence names = {0};
    size_t count = 0;
    for (const wp_point *run = study->points; run < study->points + study->count; run++)
        if (test(run) && count++ < NAMED)
            wp_say(&names, "%s%s", count > 1 ? ", " : "", wp_say_briefly(run->name).text);
    if (count > NAMED)
        wp_say(&names, " and %zu more", count - NAMED);
    if (count)
        wp_say(next_note(notes), "%s %s. %s", opening, names.text, ending);
}

static bool is_incomplete(const wp_point *run)
{
    return !run->is_complete;
}

static bool has_estimated_path(const wp_point *run)
{
    return wp_followed_share(run) < 1;
}

static bool has_gap(const wp_point *run)
{
    return run->is_at_least && isfinite(run->joules);
}

static bool waits_for_cpu(const wp_point *run)
{
    return run->is_complete && run->waits_for_cpu;
}

/* Two runs that differ in a text which both have. False if there are none. */
static bool find_differing(const wp_study *study, const char *text_of(const wp_point *),
                           const wp_point *found[2])
{
    found[0] = NULL;
    for (found[1] = study->points; found[1] < study->points + study->count; found[1]++) {
        const char *text = text_of(found[1]);
        if (!text || !*text)
            continue;
        if (found[0] && strcmp(text, text_of(found[0])) != 0)
            return true;
        found[0] = found[0] ? found[0] : found[1];
    }
    return false;
}

static const char *program_of(const wp_point *run)
{
    return run->program;
}

static const char *arguments_of(const wp_point *run)
{
    const char *blank = strchr(run->command, ' ');
    return !*run->command ? NULL : blank ? blank : " ";
}

static void note_programs(wp_study_notes *notes, const wp_study *study)
{
    const wp_point *two[2];
    if (find_differing(study, program_of, two))
        wp_say(next_note(notes), "The programs differ: %s ran %s, and %s ran %s.",
               wp_say_briefly(two[0]->name).text, wp_say_briefly(two[0]->program).text,
               wp_say_briefly(two[1]->name).text, wp_say_briefly(two[1]->program).text);
    else if (study->is_scaling && !study->is_weak && find_differing(study, arguments_of, two))
        wp_say(next_note(notes), "The commands differ. Strong scaling assumes the same work in "
                                 "each run; if it grows with the threads, add --weak.");
}

static const char *basis_if_complete(const wp_point *run)
{
    return run->is_complete ? wp_point_basis(run) : NULL;
}

static const char *span_of(const wp_point *run)
{
    if (!isfinite(run->joules))
        return NULL;
    return run->has_results && !run->lacks_total ? "the whole job" : "the profiled time";
}

static void note_energy(wp_study_notes *notes, const wp_study *study)
{
    const wp_point *two[2];
    if (find_differing(study, basis_if_complete, two))
        wp_say(next_note(notes),
               "The energy of %s is %s, and that of %s is %s. Do not compare their joules.",
               wp_say_briefly(two[0]->name).text, wp_point_basis(two[0]),
               wp_say_briefly(two[1]->name).text, wp_point_basis(two[1]));
    if (find_differing(study, span_of, two))
        wp_say(next_note(notes),
               "The energy of %s covers %s, and that of %s %s. Do not compare their joules.",
               wp_say_briefly(two[0]->name).text, span_of(two[0]),
               wp_say_briefly(two[1]->name).text, span_of(two[1]));
    note_runs(notes, study, has_gap, "Some energy was not seen in",
              "Such joules are lower bounds, and are not subtracted from others.");
}

wp_study_notes wp_notes_on_study(const wp_study *study)
{
    wp_study_notes notes = {0};
    note_programs(&notes, study);
    note_runs(&notes, study, is_incomplete, "The results are incomplete for",
              "Such a run was cut short, has failed or is still going. Its time and energy are "
              "lower bounds, and nothing is concluded from it.");
    note_energy(&notes, study);
    note_runs(&notes, study, has_estimated_path, "Serialisation and transfer are estimated in",
              "The table gives their uncertainty.");
    note_runs(&notes, study, waits_for_cpu, "Threads waited long for a CPU in",
              "That slows a run whatever its code; 'wattpath report' says why they did.");
    return notes;
}

static void note_table(wp_study_notes *notes, const wp_pair *pair, wp_cost_kind kind,
                       const char *what, const char *lack)
{
    const wp_changes *changes = &pair->changes;
    bool has_before = changes->accounts[WP_BEFORE]->costs[kind].is_known;
    bool has_after = changes->accounts[WP_AFTER]->costs[kind].is_known;
    if (has_before != has_after)
        wp_say(next_note(notes), "%s cannot be compared: %s %s.", what,
               wp_say_briefly((has_before ? pair->after : pair->before)->name).text, lack);
    else if (has_before && !changes->tables[kind].is_known)
        wp_say(next_note(notes),
               "%s cannot be compared: only one of the runs tells all waiting from work.", what);
}

static void note_hidden_time(wp_study_notes *notes, const wp_pair *pair, wp_side side)
{
    const double least_share = 0.1;
    const wp_account *account = pair->changes.accounts[side];
    double hidden = account->costs[WP_COSTS_OF_FUNCTIONS].hidden_seconds;
    if (pair->changes.tables[WP_COSTS_OF_FUNCTIONS].is_known &&
        hidden > least_share * account->total[WP_IN_SECONDS])
        wp_say(next_note(notes),
               "In %s, %s of the threads' time is in no known function. Any function may have had "
               "that much more there, so a smaller change is not shown as one.",
               wp_say_briefly((side == WP_BEFORE ? pair->before : pair->after)->name).text,
               wp_say_seconds(hidden).text);
}

wp_study_notes wp_notes_on_pair(const wp_pair *pair)
{
    wp_study_notes notes = {0};
    if (!pair->has_code)
        return notes;
    note_table(&notes, pair, WP_COSTS_OF_FUNCTIONS, "Functions", "has no sampled call stacks");
    note_table(&notes, pair, WP_COSTS_OF_INSTRUMENTED, "Instrumented functions", "has none");
    note_table(&notes, pair, WP_COSTS_OF_SITES, "Sites", "has not recorded where it waited");
    for (wp_side side = 0; side < WP_SIDES; side++)
        note_hidden_time(&notes, pair, side);
    return notes;
}
