#include "output/text/sections.h"

#include "base/clock.h"

#include <inttypes.h>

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

#define REGION_FORMAT "%9s%10s%12s%7s%7s %c%s\n"
enum { REGION_COLUMNS = 20 };

static void print_region(FILE *stream, const wp_summary *summary, const wp_region_summary *region)
{
    bool factors = wp_region_has_factors(summary, region);
    bool energy = wp_region_has_energy(summary, region);
    wp_figure visits = wp_say_figure(region->visits < 1e8 ? "%.0f" : "%.2g", region->visits);
    wp_print_cell(stream, region->name, REGION_COLUMNS);
    fprintf(stream, REGION_FORMAT, visits.text,
            wp_say_seconds(wp_seconds((double)region->rungs.elapsed_ns)).text,
            energy ? wp_say_amount(region->joules, "J").text : "-",
            say_parallel(factors, &region->thread_seconds).text,
            say_parallel(factors && energy && region->joules > 0, &region->ladder_joules).text,
            is_lowest_estimated(summary, region) ? '~' : ' ',
            factors ? lowest_factor(&region->thread_seconds) : "-");
}

void wp_print_regions(FILE *stream, const wp_summary *summary)
{
    size_t count = summary->regions.list.count;
    if (!count)
        return;
    fprintf(stream, "\n%*s\n%-*s" REGION_FORMAT, REGION_COLUMNS + 45, "efficiency in",
            REGION_COLUMNS, "Regions", "visits", "time", wp_joules_heading(summary), "time",
            "energy", ' ', "lowest factor");
    bool estimated = false;
    for (size_t i = 0; i < WP_MIN(count, REGIONS_SHOWN); i++) {
        print_region(stream, summary, summary->regions.list.items[i]);
        estimated |= is_lowest_estimated(summary, summary->regions.list.items[i]);
    }
    if (estimated)
        fputs("  ~ Estimated from the whole run; 'wattpath report --json' has the bounds.\n",
              stream);
    if (count > REGIONS_SHOWN)
        fprintf(stream, "  'wattpath report --json' has %zu more.\n", count - REGIONS_SHOWN);
}

#define SITE_FORMAT "%9s%9s%12s\n"

static wp_figure say_runtime_part(const wp_summary *summary, const wp_site_summary *site)
{
    bool estimated = summary->path.is_estimated && wp_site_runtime(site) == WP_RUNTIME_MPI;
    return site->is_undivided ? (wp_figure){"-"}
                              : wp_say_figure("%s%s", estimated ? "~" : "",
                                              wp_say_seconds(site->runtime_seconds).text);
}

void wp_print_sites(FILE *stream, const wp_summary *summary)
{
    enum { PLACE_COLUMNS = 50 };
    double least_seconds = 0.001 * wp_ladder_total(&summary->thread_seconds);
    size_t shown = SITES_SHOWN - (wp_hotspots_shown(summary) > 0);
    for (size_t i = 0; i < WP_MIN(summary->sites.list.count, shown); i++) {
        const wp_site_summary *site = &summary->sites.list.items[i];
        if (site->seconds < least_seconds)
            return;
        if (i == 0)
            fprintf(stream, "\n%-*s" SITE_FORMAT, PLACE_COLUMNS, "Most waiting, in thread-seconds",
                    "all", "runtime", wp_joules_heading(summary));
        wp_print_cell(stream, wp_say_site(site).text, PLACE_COLUMNS);
        fprintf(stream, SITE_FORMAT, wp_say_seconds(site->seconds).text,
                say_runtime_part(summary, site).text,
                summary->has_energy ? wp_say_amount(site->joules, "J").text : "-");
    }
}

void wp_print_holders(FILE *stream, const wp_summary *summary)
{
    wp_sentence sentence = wp_say_holders(&summary->holders);
    if (summary->has_factors && summary->run.ranks > 1 && *sentence.text)
        wp_print_paragraph(stream, "", sentence.text);
}

enum { FUNCTION_COLUMNS = 30, SPLIT_COLUMNS = 9 };

/* Where the waiting is not known, the exclusive time takes the place of its two parts. */
static int name_columns(bool is_split)
{
    return FUNCTION_COLUMNS + (is_split ? 0 : SPLIT_COLUMNS - 2);
}

static void print_function_cells(FILE *stream, bool is_split, const char *const cells[5])
{
    fprintf(stream, "%10s%10s%*s%*s%12s\n", cells[0], cells[1], SPLIT_COLUMNS + (is_split ? 0 : 2),
            cells[2], is_split ? SPLIT_COLUMNS : 0, is_split ? cells[3] : "", cells[4]);
}

static void print_function(FILE *stream, const wp_summary *summary,
                           const wp_function_summary *function)
{
    bool is_split = !summary->functions.lacks_waiting;
    wp_figure calls = wp_say_figure(function->calls < 1e8 ? "%.0f%c" : "%.2g%c", function->calls,
                                    wp_function_was_filtered(function) ? '*' : ' ');
    wp_figure inclusive = wp_say_seconds(function->inclusive_seconds);
    wp_figure own =
        wp_say_seconds(is_split ? function->useful_seconds : function->exclusive_seconds);
    wp_figure waiting = wp_say_seconds(function->waiting_seconds + function->idle_seconds);
    wp_figure joules = wp_say_amount(is_split ? function->useful_j : function->exclusive_j, "J");
    wp_sentence spare;
    wp_print_cell(stream, wp_function_name(function, &spare), name_columns(is_split));
    print_function_cells(
        stream, is_split,
        (const char *[]){calls.text, inclusive.text, own.text, waiting.text,
                         wp_function_has_energy(summary, function) ? joules.text : "-"});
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
    bool is_split = !summary->functions.lacks_waiting, has_idlers = false;
    const char *own = is_split ? "useful" : "exclusive";
    fprintf(stream, "\n%*s%12s\n%-*s", FUNCTION_COLUMNS + 38, "thread-seconds", own,
            name_columns(is_split), "Costliest functions");
    print_function_cells(
        stream, is_split,
        (const char *[]){"calls ", "inclusive", own, "waiting", wp_joules_heading(summary)});
    for (size_t i = 0; i < WP_MIN(count, FUNCTIONS_SHOWN); i++) {
        print_function(stream, summary, summary->functions.list.items[i]);
        has_idlers |= summary->functions.list.items[i]->idle_seconds > 0;
    }
    if (!is_split)
        fputs("  These times include waiting, which was not measured apart.\n", stream);
    else if (has_idlers)
        fputs("  Waiting includes OpenMP's workers that were idle meanwhile.\n", stream);
    if (count > FUNCTIONS_SHOWN)
        fprintf(stream, "  'wattpath report --json' has %zu more.\n", count - FUNCTIONS_SHOWN);
    print_filtered(stream, &summary->functions);
}
