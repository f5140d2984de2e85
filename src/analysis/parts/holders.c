#include "analysis/parts/holders.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool wp_holders_add(wp_path_holders *holders, const wp_holder_record *record)
{
    int64_t longest_ns = holders->list.count ? holders->list.items[0].path_ns : -1;
    if (record->path_ns < longest_ns)
        return true;
    if (record->path_ns > longest_ns)
        holders->list.count = 0;
    /* The same chain can end on several nodes. */
    double held_ns = 0;
    for (size_t i = 0; i < holders->list.count; i++) {
        if (holders->list.items[i].rank == record->rank)
            return true;
        held_ns += (double)holders->list.items[i].time_ns;
    }
    enum { HOLDER_LIMIT = 16 };
    if (held_ns + (double)record->time_ns > (double)record->path_ns ||
        holders->list.count == HOLDER_LIMIT)
        return true;
    wp_holder_record *holder = WP_ARRAY_ADD(holders->list);
    if (!holder)
        return false;
    for (; holder > holders->list.items && holder[-1].time_ns < record->time_ns; holder--)
        holder[0] = holder[-1];
    *holder = *record;
    return true;
}

int64_t wp_holders_unlisted_ns(const wp_path_holders *holders)
{
    enum { ROUNDING_NS = 20000 };
    if (!holders->list.count)
        return 0;
    const wp_holder_record *first = holders->list.items;
    int64_t rest_ns = first->path_ns;
    for (size_t i = 0; i < holders->list.count; i++)
        rest_ns -= first[i].time_ns;
    /* Where the results give no margin, one rank may have held all the rest. */
    if (first->margin_ns < 0)
        return rest_ns > ROUNDING_NS ? rest_ns : 0;
    return WP_MIN(first->margin_ns, rest_ns);
}

static double percent_of_path(const wp_holder_record *holder, int64_t more_ns)
{
    return 100 * (double)(holder->time_ns + more_ns) / (double)WP_MAX(holder->path_ns, 1);
}

size_t wp_holders_named(const wp_path_holders *holders)
{
    /* In a list that is not whole, a small entry may only say that the rank came last. */
    enum { EXACT_PERCENT = 1, BOUND_PERCENT = 5 };
    double least = wp_holders_unlisted_ns(holders) ? BOUND_PERCENT : EXACT_PERCENT;
    size_t count = 0;
    while (count < holders->list.count && percent_of_path(&holders->list.items[count], 0) >= least)
        count++;
    return count;
}

static void say_share(wp_sentence *words, const wp_holder_record *holder, int64_t more_ns)
{
    double least = percent_of_path(holder, 0), most = percent_of_path(holder, more_ns);
    if (most - least < 0.5)
        wp_say(words, "%.0f%%", least);
    else
        wp_say(words, "%.0f to %.0f%%", floor(least), ceil(most));
}

wp_sentence wp_say_holders(const wp_path_holders *holders)
{
    wp_sentence words = {0};
    if (!holders->list.count)
        return words;
    const wp_holder_record *list = holders->list.items;
    int64_t more_ns = wp_holders_unlisted_ns(holders);
    size_t count = wp_holders_named(holders);
    wp_say(&words, "Of the critical path (%s),",
           wp_say_seconds(wp_seconds((double)list->path_ns)).text);
    if (!count)
        wp_say(&words, " no rank holds more than %.0f%%", ceil(percent_of_path(list, more_ns)));
    for (size_t i = 0; i < count; i++) {
        wp_say(&words, "%s rank %" PRId64 " %s", i ? "," : "", list[i].rank, i ? "" : "holds ");
        say_share(&words, &list[i], more_ns);
    }
    wp_say(&words, ".");
    return words;
}

void wp_holders_release(wp_path_holders *holders)
{
    free(holders->list.items);
}
