#include "report/text_efficiency.h"

#include "report/causes.h"
#include "report/words.h"

#define CAUSE(name) (1U << WP_CAUSE_##name)
#define BOTH(name) (CAUSE(MPI_##name) | CAUSE(OPENMP_##name))
#define ALL(prefix)                                                                                \
    (CAUSE(prefix##_LOAD_BALANCE) | CAUSE(prefix##_SERIALISATION) | CAUSE(prefix##_TRANSFER))
#define FACTOR(member) offsetof(wp_factor_tree, member)

typedef struct {
    const char *label;
    size_t factor;
    unsigned causes; /* whose losses it sums */
} tree_row;

static const tree_row tree[] = {
    {"Parallel efficiency", FACTOR(all.parallel), ALL(MPI) | ALL(OPENMP)},
    {"  Load balance", FACTOR(all.load_balance), BOTH(LOAD_BALANCE)},
    {"    MPI", FACTOR(mpi.load_balance), CAUSE(MPI_LOAD_BALANCE)},
    {"    OpenMP", FACTOR(openmp.load_balance), CAUSE(OPENMP_LOAD_BALANCE)},
    {"  Communication", FACTOR(all.communication), BOTH(SERIALISATION) | BOTH(TRANSFER)},
    {"    Serialisation", FACTOR(all.serialisation), BOTH(SERIALISATION)},
    {"      MPI", FACTOR(mpi.serialisation), CAUSE(MPI_SERIALISATION)},
    {"      OpenMP", FACTOR(openmp.serialisation), CAUSE(OPENMP_SERIALISATION)},
    {"    Transfer", FACTOR(all.transfer), BOTH(TRANSFER)},
    {"      MPI", FACTOR(mpi.transfer), CAUSE(MPI_TRANSFER)},
    {"      OpenMP", FACTOR(openmp.transfer), CAUSE(OPENMP_TRANSFER)},
    {"MPI alone", FACTOR(mpi.parallel), ALL(MPI)},
    {"OpenMP alone", FACTOR(openmp.parallel), ALL(OPENMP)},
};

#define ROW_FORMAT "%-22s%10s%12s%20s%16s\n"

static double loss_in(const wp_ladder *ladder, unsigned causes)
{
    double loss = 0;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        if (causes & (1U << cause))
            loss += wp_ladder_loss(ladder, cause);
    return loss;
}

static wp_figure say_factor(const wp_ladder *ladder, const tree_row *row)
{
    wp_factor_tree factors = wp_ladder_factors(ladder);
    wp_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.3f",
             *(const double *)((const char *)&factors + row->factor));
    return figure;
}

static void print_row(FILE *stream, const wp_summary *summary, const tree_row *row)
{
    const wp_ladder *seconds = &summary->thread_seconds, *joules = &summary->joules;
    bool energy = summary->has_energy_factors;
    fprintf(stream, ROW_FORMAT, row->label, say_factor(seconds, row).text,
            energy ? say_factor(joules, row).text : "-",
            wp_say_seconds(loss_in(seconds, row->causes)).text,
            energy ? wp_say_amount(loss_in(joules, row->causes), "J").text : "-");
}

/* In a program that uses one of the two, each of its rows would only repeat the row above. */
static bool is_hybrid(const wp_summary *summary)
{
    return !summary->openmp_unobserved && wp_summary_saw_mpi(summary) &&
           (summary->threads.count > summary->ranks.count ||
            wp_ladder_factors(&summary->thread_seconds).openmp.parallel < 0.9995);
}

void wp_print_efficiency(FILE *stream, const wp_summary *summary)
{
    if (!summary->has_factors)
        return;
    bool energy = summary->has_energy_factors, estimated = energy && summary->estimated_nodes;
    bool at_least = energy && summary->energy_at_least;
    fprintf(stream, "\n" ROW_FORMAT, "", "", estimated ? "estimated" : "", "lost",
            at_least ? "lost, at least" : "lost");
    fprintf(stream, ROW_FORMAT,
            summary->openmp_unobserved ? "Efficiency (MPI alone)" : "Efficiency", "time", "energy",
            "thread-seconds", estimated ? "est. joules" : "joules");
    bool hybrid = is_hybrid(summary);
    for (size_t i = 0; i < WP_COUNT_OF(tree); i++)
        if (hybrid || ((tree[i].causes & ALL(MPI)) && (tree[i].causes & ALL(OPENMP))))
            print_row(stream, summary, &tree[i]);
}

void wp_print_largest_loss(FILE *stream, const wp_summary *summary)
{
    if (!summary->has_factors)
        return;
    fputc('\n', stream);
    const wp_ladder *seconds = &summary->thread_seconds;
    wp_cause cause = wp_largest_loss(summary);
    double lost = cause == WP_CAUSE_COUNT ? 0 : wp_ladder_loss(seconds, cause);
    double percent = 100 * lost / wp_ladder_total(seconds);
    if (percent < 0.05) {
        fputs("No cause of loss took as much as 0.1% of the time.\n", stream);
        return;
    }
    wp_sentence sentence = {0};
    wp_say(&sentence, "The largest loss is %s: %s. It took %.1f%% of the threads' time (%s)",
           wp_causes[cause].name, wp_causes[cause].meaning, percent, wp_say_seconds(lost).text);
    if (summary->has_energy_factors)
        wp_say(&sentence, " and %s%s%s", summary->energy_at_least ? "at least " : "",
               summary->estimated_nodes ? "an estimated " : "",
               wp_say_amount(wp_ladder_loss(&summary->joules, cause), "J").text);
    wp_say(&sentence, ".");
    wp_print_paragraph(stream, "", sentence.text);
}
