/* wattpath jobs */
#include "cli/command.h"

#include "analysis/parts/words.h"
#include "base/text.h"
#include "cli/printing/output.h"
#include "output/jobs/listing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BY, SORT, LIMIT, CSV, JSON, HTML };

static const wp_switch switches[] = {
    {"by", "sum the runs of each user, account or program", "WHAT"},
    {"sort", "by wasted (the default), energy, time, efficiency, start or name", "ORDER"},
    {"limit", "show only the first rows; the sums still cover all", "NUMBER"},
    {"csv", "print the rows as CSV"},
    {"json", "print the rows and their total as JSON"},
    {"html", "write one page, to a file that must not exist", "FILE"},
    {0}};

static bool has(const wp_arguments *arguments, int which)
{
    return arguments->switches & (1U << which);
}

/* The index of the option's value in `names`. */
static int choice(const wp_arguments *arguments, int which, const char *const *names, int fallback)
{
    if (!has(arguments, which))
        return fallback;
    char copy[64];
    wp_copy_text(copy, sizeof copy, arguments->values[which]);
    const char *word = wp_trim(copy);
    wp_sentence choices = {0};
    for (int i = 0; names[i]; i++) {
        if (strcasecmp(word, names[i]) == 0)
            return i;
        wp_say(&choices, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
    }
    wp_refuse(WP_EXIT_REFUSED, "--%s %.100s: expected %s", switches[which].name,
              arguments->values[which], choices.text);
}

static size_t row_limit(const wp_arguments *arguments)
{
    int64_t limit = INT64_MAX;
    if (has(arguments, LIMIT) && (!wp_parse_integer(arguments->values[LIMIT], &limit) || limit < 0))
        wp_refuse(WP_EXIT_REFUSED, "--limit %.100s: expected a number of rows",
                  arguments->values[LIMIT]);
    return (size_t)limit;
}

/* A mistyped name is no damaged run. It leaves the list, and fails the command. */
static bool drop_bad_operands(wp_arguments *arguments)
{
    char **kept = arguments->operands;
    for (char **operand = arguments->operands; *operand; operand++) {
        DIR *folder = opendir(*operand);
        if (folder || errno == EACCES)
            *kept++ = *operand;
        else
            wp_complain("%.1000s: %s", *operand, strerror(errno));
        if (folder)
            closedir(folder);
    }
    *kept = NULL;
    return kept - arguments->operands == arguments->operand_count;
}

/* The sums follow the sorting, so that their last digits do not depend on the file system. */
static bool arrange(wp_listing *listing, wp_run_list *list, bool needs_all_groups)
{
    wp_sort_runs(list, listing->order);
    listing->list = list;
    listing->total = wp_sum_runs(list);
    for (wp_grouping by = 0; by < WP_GROUPING_COUNT; by++) {
        if ((needs_all_groups || by == listing->grouping) &&
            !wp_group_runs(&listing->groups[by], list, by))
            return false;
        wp_sort_groups(&listing->groups[by], listing->order);
    }
    return true;
}

typedef struct {
    const wp_arguments *arguments;
    wp_listing listing;
} request;

/* The file is open before the trees are read, so a name that is taken costs no wait. */
static bool write_list(FILE *stream, const void *context, wp_error *error)
{
    const wp_arguments *arguments = ((const request *)context)->arguments;
    wp_listing listing = ((const request *)context)->listing;
    __auto_type write = has(arguments, HTML)   ? wp_listing_page
                        : has(arguments, JSON) ? wp_listing_json
                        : has(arguments, CSV)  ? wp_listing_csv
                                               : wp_listing_text;
    wp_run_list list;
    bool done = wp_run_list_read(&list, arguments->operands) &&
                arrange(&listing, &list, has(arguments, HTML)) && write(stream, &listing);
    fflush(stream);
    if (list.links_left)
        wp_complain("did not follow %zu link%s to folders; name a link to list its runs",
                    list.links_left, wp_plural(list.links_left));
    for (wp_grouping by = 0; by < WP_GROUPING_COUNT; by++)
        free(listing.groups[by].items);
    wp_run_list_release(&list);
    return done || wp_fail(error, "out of memory");
}

static int jobs(wp_arguments *arguments)
{
    if (!arguments->operand_count ||
        has(arguments, CSV) + has(arguments, JSON) + has(arguments, HTML) > 1)
        wp_refuse(WP_EXIT_REFUSED, "jobs needs directories, and one format: wattpath jobs %s",
                  wp_jobs_command.usage);
    request wanted = {arguments,
                      {.grouping = choice(arguments, BY, wp_grouping_names, WP_GROUPING_COUNT),
                       .order = choice(arguments, SORT, wp_order_names, WP_MOST_WASTED),
                       .limit = row_limit(arguments)}};
    bool has_all = drop_bad_operands(arguments);
    if (!*arguments->operands)
        return WP_EXIT_FAILURE;
    wp_error error;
    if (!wp_write_output(has(arguments, HTML) ? arguments->values[HTML] : "-", write_list, &wanted,
                         &error))
        wp_refuse(WP_EXIT_FAILURE, "%s", error.text);
    return has_all ? 0 : WP_EXIT_FAILURE;
}

const wp_command wp_jobs_command = {
    .name = "jobs",
    .usage = "[OPTION...] [--csv | --json | --html FILE] DIR...",
    .purpose = "List many runs, by the joules that they wasted",
    .switches = switches,
    .main = jobs,
};
