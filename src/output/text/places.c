#include "output/text/sections.h"

#include "analysis/causes.h"
#include "base/clock.h"
#include "output/text/code_names.h"

enum { REGIONS_SHOWN = 8, SITES_SHOWN = 4, FUNCTIONS_SHOWN = 8 };

static wp_figure say_parallel(bool known, const wp_ladder *ladder)
{
    return known ? wp_say_figure("%.3f", wp_ladder_factors(ladder).all.parallel) : (wp_figure){"-"};
}

#define NO_LOSS 0.995

static const char *lowest_factor(const wp_ladder *seconds)
{
    wp_factor_tree tree = wp_ladder_factors(seconds);
    const double *all = tree.of[WP_ALL_RUNTIMES];
    wp_factor lowest = WP_FACTOR_LOAD_BALANCE;
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        if (wp_factor_is_leaf(factor) && all[factor] < all[lowest])
            lowest = factor;
    return tree.all.parallel > NO_LOSS ? "-" : wp_factor_table[lowest].name;
}

/* Neither serialisation nor transfer can be below their product, however that is divided. */
static bool is_lowest_estimated(const wp_summary *summary, const wp_region_summary *region)
{
    wp_factors all = wp_ladder_factors(&region->thread_seconds).all;
    return summary->path.is_estimated && wp_region_has_factors(summary, region) &&
           all.parallel <= NO_LOSS && all.load_balance > all.communication;
}

static void add_region(wp_table *table, const wp_summary *summary, const wp_region_summary *region)
{
    bool factors = wp_region_has_factors(summary, region);
    bool energy = wp_region_has_energy(summary, region);
    wp_figure lowest = wp_say_figure("%c%s", is_lowest_estimated(summary, region) ? '~' : ' ',
                                     factors ? lowest_factor(&region->thread_seconds) : "-");
    wp_table_add(
        table,
        &(wp_row){
            region->name,
            {wp_say_figure(region->visits < 1e8 ? "%.0f" : "%.2g", region->visits).text,
             wp_say_seconds(wp_seconds((double)region->rungs.elapsed_ns)).text,
             wp_say_thread_joules(summary, energy, region->joules).text,
             say_parallel(factors, &region->thread_seconds).text,
             say_parallel(factors && energy && region->joules > 0, &region->ladder_joules).text,
             lowest.text}});
}

void wp_print_regions(FILE *stream, const wp_summary *summary)
{
    size_t count = summary->regions.list.count;
    wp_table table = {"Regions",
                      .name_columns = 20,
                      {{"visits", 9},
                       {"time", 10},
                       wp_joules_column(summary),
                       {"time", 7},
                       {"energy", 7, "efficiency in"},
                       {" lowest factor", 15, .is_left = true}}};
    bool estimated = false;
    for (size_t i = 0; i < WP_MIN(count, REGIONS_SHOWN); i++) {
        add_region(&table, summary, summary->regions.list.items[i]);
        estimated |= is_lowest_estimated(summary, summary->regions.list.items[i]);
    }
    if (estimated)
        wp_add_remark(&table,
                      "~ Estimated from the whole run; 'wattpath report --json' has the bounds.");
    wp_add_count_of_rest(&table, count, REGIONS_SHOWN);
    wp_table_print(stream, &table);
}

static wp_figure say_runtime_part(const wp_summary *summary, const wp_site_summary *site)
{
    bool estimated = summary->path.is_estimated && wp_site_runtime(site) == WP_RUNTIME_MPI;
    /* A wait is divided only as it ends, and those of a deadlock never do. */
    bool is_in_progress = !summary->complete && wp_site_runtime(site) == WP_RUNTIME_MPI &&
                          site->for_work_seconds + site->runtime_seconds < site->seconds / 2;
    return site->is_undivided || is_in_progress
               ? (wp_figure){"-"}
               : wp_say_figure("%s%s", estimated ? "~" : "",
                               wp_say_seconds(site->runtime_seconds).text);
}

void wp_print_sites(FILE *stream, const wp_summary *summary)
{
    double least_seconds = 0.001 * wp_ladder_total(&summary->thread_seconds);
    size_t shown =
        WP_MIN(summary->sites.list.count, SITES_SHOWN - (wp_hotspots_shown(summary) > 0));
    const wp_site_summary *sites = summary->sites.list.items;
    /* These names are the longest, so they get the room of a long heading. */
    wp_column joules = wp_joules_column(summary);
    joules = (wp_column){joules.brief ? joules.brief : joules.heading, 11};
    wp_table table = {"Most waiting, in thread-seconds",
                      .name_columns = 50,
                      {{"all", 9}, {"transfer", 10}, joules}};
    bool is_mostly_idle = false;
    for (size_t i = 0; i < shown && sites[i].seconds >= least_seconds; i++) {
        const wp_site_summary *site = &sites[i];
        wp_add_site_row(
            &table, site,
            (wp_row){
                .cells = {wp_say_seconds(site->seconds).text, say_runtime_part(summary, site).text,
                          wp_say_thread_joules(summary, summary->has_energy, site->joules).text}});
        is_mostly_idle |= *site->place->record.module && site->idle_seconds > site->seconds / 2;
    }
    if (is_mostly_idle)
        wp_add_remark(&table, "'omp parallel' includes the workers' idle time before the region.");
    wp_table_print(stream, &table);
}

/* Beside a standstill, the path is only that of the time before. */
void wp_print_holders(FILE *stream, const wp_summary *summary)
{
    wp_sentence sentence = wp_say_holders(&summary->holders);
    if (summary->has_factors && summary->run.ranks > 1 && *sentence.text &&
        !wp_stands_still(summary))
        wp_print_paragraph(stream, "", sentence.text);
}

/* Where the waiting is not known, the exclusive time takes the place of its two parts. */
static void add_function(wp_table *table, const wp_summary *summary,
                         const wp_function_summary *function)
{
    bool is_split = !summary->functions.lacks_waiting;
    wp_figure calls = wp_say_figure(function->calls < 1e8 ? "%.0f%c" : "%.2g%c", function->calls,
                                    wp_function_was_filtered(function) ? '*' : ' ');
    wp_figure inclusive = wp_say_seconds(function->inclusive_seconds);
    wp_figure own =
        wp_say_seconds(is_split ? function->useful_seconds : function->exclusive_seconds);
    wp_figure waiting = wp_say_seconds(function->waiting_seconds + function->idle_seconds);
    wp_figure joules = wp_say_thread_joules(summary, wp_function_has_energy(summary, function),
                                            is_split ? function->useful_j : function->exclusive_j);
    wp_add_function_row(
        table, function,
        (wp_row){.cells = {calls.text, inclusive.text, own.text,
                           is_split ? waiting.text : joules.text, is_split ? joules.text : NULL}});
}

static wp_table make_function_table(const wp_summary *summary)
{
    wp_column joules = wp_joules_column(summary);
    bool is_split = !summary->functions.lacks_waiting;
    joules.above = is_split ? "useful" : "exclusive";
    if (!is_split)
        return (wp_table){
            "Costliest functions",
            .name_columns = 37,
            {{"calls ", 10}, {"inclusive", 10}, {"exclusive", 11, "thread-seconds"}, joules}};
    return (wp_table){"Costliest functions",
                      .name_columns = 30,
                      {{"calls ", 10},
                       {"inclusive", 10},
                       {"useful", 9},
                       {"waiting", 9, "thread-seconds"},
                       joules}};
}

static void print_filtered(FILE *stream, const wp_functions *functions)
{
    wp_sentence words = {0};
    if (functions->short_count)
        wp_say(&words, "%zu short function%s filtered, and measured only until then. ",
               functions->short_count, functions->short_count == 1 ? " was" : "s were");
    if (functions->excluded_count)
        wp_say(&words, "The filter file excluded %zu function%s. ", functions->excluded_count,
               wp_plural(functions->excluded_count));
    wp_say(&words, "Filtered time is the caller's.");
    if (functions->short_count || functions->excluded_count)
        wp_print_paragraph(stream, "  * ", words.text);
}

void wp_print_functions(FILE *stream, const wp_summary *summary)
{
    size_t count = summary->functions.list.count;
    if (!count)
        return;
    bool has_idlers = false;
    wp_table table = make_function_table(summary);
    for (size_t i = 0; i < WP_MIN(count, FUNCTIONS_SHOWN); i++) {
        add_function(&table, summary, summary->functions.list.items[i]);
        has_idlers |= summary->functions.list.items[i]->idle_seconds > 0;
    }
    if (summary->functions.lacks_waiting)
        wp_add_remark(&table, "These times include waiting, which was not measured apart.");
    else if (has_idlers)
        wp_add_remark(&table, "Waiting includes OpenMP's workers that were idle meanwhile.");
    wp_add_count_of_rest(&table, count, FUNCTIONS_SHOWN);
    wp_table_print(stream, &table);
    print_filtered(stream, &summary->functions);
}
