#include "output/text/standing.h"

#include "analysis/standing/sentences.h"

/* Of many groups, the oddest and the largest tell the most. */
enum { FIRST_SHOWN = 5, LAST_SHOWN = 3 };

static void print_groups(FILE *stream, const wp_summary *summary, const wp_stand_groups *groups)
{
    size_t count = groups->list.count;
    size_t hidden = count > FIRST_SHOWN + LAST_SHOWN + 1 ? count - FIRST_SHOWN - LAST_SHOWN : 0;
    for (size_t i = 0; i < count; i++) {
        if (i == FIRST_SHOWN && hidden) {
            fprintf(stream, "- 'wattpath report --json' has %zu more groups.\n", hidden);
            i += hidden;
        }
        wp_sentence words = wp_say_stand_group(&summary->stands, &groups->list.items[i],
                                               wp_summary_saw_mpi(summary));
        wp_print_paragraph(stream, "- ", words.text);
    }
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
        wp_circles_find(&circles, &summary->stands)) {
        print_groups(stream, summary, &groups);
        if (circles.count)
            wp_print_paragraph(stream, "", wp_say_circles(&circles).text);
    } else {
        fputs("There is no memory to work that out.\n", stream);
    }
    wp_stand_groups_release(&groups);
    wp_circles_release(&circles);
}
