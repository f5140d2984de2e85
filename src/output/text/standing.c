#include "output/text/standing.h"

#include "analysis/standing/sentences.h"
#include "output/layout/short_names.h"

/* Of many groups, the oddest and the largest tell the most. */
enum { FIRST_SHOWN = 5, LAST_SHOWN = 3 };

/* False for want of memory. */
static bool print_groups(FILE *stream, const wp_summary *summary, const wp_stand_groups *groups)
{
    enum { MOST_SHOWN = FIRST_SHOWN + LAST_SHOWN + 1 };
    size_t all = groups->list.count, count = all > MOST_SHOWN ? MOST_SHOWN - 1 : all;
    const wp_stand_group *shown[MOST_SHOWN];
    const char *functions[MOST_SHOWN] = {0};
    for (size_t i = 0; i < count; i++) {
        shown[i] = &groups->list.items[i < FIRST_SHOWN ? i : i + all - count];
        functions[i] = shown[i]->members[0]->place->record.function;
    }
    /* A name has an indent before it, and a comma after. */
    char **names = wp_short_names(functions, count, wp_screen_columns() - 3);
    for (size_t i = 0; names && i < count; i++) {
        if (i == FIRST_SHOWN && all > count)
            fprintf(stream, "- 'wattpath report --json' has %zu more groups.\n", all - count);
        wp_sentence words = wp_say_stand_group_in(&summary->stands, shown[i],
                                                  wp_summary_saw_mpi(summary), names[i]);
        wp_print_paragraph(stream, "- ", words.text);
    }
    bool whole = names;
    wp_short_names_release(names);
    return whole;
}

void wp_print_standing(FILE *stream, const wp_summary *summary)
{
    summary = wp_summary_latest(summary);
    if (!wp_summary_has_standing(summary))
        return;
    fprintf(stream, "\nWhere the %s stand, as last saved\n",
            wp_summary_saw_mpi(summary) ? "ranks" : "threads");
    wp_stand_groups groups;
    wp_circles circles = {0};
    if (wp_stand_groups_make(&groups, &summary->stands) &&
        wp_circles_find(&circles, &summary->stands) && print_groups(stream, summary, &groups)) {
        if (circles.count)
            wp_print_paragraph(stream, "", wp_say_circles(&circles).text);
    } else {
        fputs("There is no memory to work that out.\n", stream);
    }
    wp_stand_groups_release(&groups);
    wp_circles_release(&circles);
}
