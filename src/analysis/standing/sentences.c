#include "analysis/standing/sentences.h"

#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

enum { RANGES_NAMED = 5, PEERS_NAMED = 6, CIRCLE_RANKS_NAMED = 6 };

static void say_ranks(wp_sentence *words, const wp_stand_group *group)
{
    wp_say(words, "rank%s", wp_plural(group->rank_count));
    size_t next = 0;
    for (int named = 0; named < RANGES_NAMED && next < group->count; named++) {
        int64_t first, last;
        wp_stand_group_next_ranks(group, &next, &first, &last);
        wp_say(words, "%s %" PRId64, named ? "," : "", first);
        if (last > first)
            wp_say(words, "-%" PRId64, last);
    }
    if (next < group->count)
        wp_say(words, " and others (%zu in all)", group->rank_count);
}

/* Threads go unnamed where each rank has only one. */
static void say_members(wp_sentence *words, const wp_stand_group *group, bool has_mpi)
{
    int64_t thread = group->members[0]->record.thread;
    bool has_company = !has_mpi, is_one_thread = true;
    for (size_t i = 0; i < group->count; i++) {
        has_company |= group->members[i]->has_company;
        is_one_thread &= group->members[i]->record.thread == thread;
    }
    if (has_mpi)
        say_ranks(words, group);
    const char *comma = has_mpi ? ", " : "";
    if (has_company && is_one_thread)
        wp_say(words, "%sthread %" PRId64, comma, thread);
    else if (has_company)
        wp_say(words, "%s%zu threads", comma, group->count);
}

static void say_peer(wp_sentence *words, const wp_awaited_record *peer, bool with_tag)
{
    static const char *const roles[WP_AWAITED_ROLES] = {"to", "from", "on", "with the root at"};
    wp_say(words, " %s ", roles[peer->role]);
    if (peer->role == WP_AWAITED_CALL)
        wp_say(words, "%.64s", peer->call);
    else if (peer->rank != WP_UNKNOWN)
        wp_say(words, "rank %" PRId64, peer->rank);
    else
        wp_say(words, peer->is_any ? "any rank" : "an unknown rank");
    if (with_tag && peer->tag != WP_UNKNOWN)
        wp_say(words, " (tag %" PRId64 ")", peer->tag);
}

static void say_peers(wp_sentence *words, const wp_stands *stands, const wp_thread_stand *thread,
                      bool with_tags)
{
    size_t named = WP_MIN(thread->awaited_count, PEERS_NAMED);
    bool has_more = thread->record.awaits_more || named < thread->awaited_count;
    for (size_t i = 0; i < named; i++) {
        if (i)
            wp_say(words, i + 1 == named && !has_more ? " and" : ",");
        say_peer(words, wp_awaited_of(stands, thread, i), with_tags);
    }
    if (named && has_more)
        wp_say(words, " and more");
}

static void say_communicator(wp_sentence *words, const wp_stand_group *group)
{
    int64_t size = group->members[0]->record.comm_size;
    if (!group->has_one_comm_size)
        wp_say(words, " on communicators of different sizes");
    else if (size)
        wp_say(words, " on a communicator of %" PRId64, size);
}

static void say_wait(wp_sentence *words, const wp_stands *stands, const wp_stand_group *group,
                     const wp_place *place)
{
    const wp_thread_stand *first = group->members[0];
    wp_say(words, "%.64s", first->record.kind);
    if (group->has_same_peers)
        say_peers(words, stands, first, group->has_same_tags);
    say_communicator(words, group);
    wp_say(words, " %s", wp_say_place(place).text);
}

static void say_doing(wp_sentence *words, const wp_stands *stands, const wp_stand_group *group,
                      const wp_place *place)
{
    const wp_thread_stand *first = group->members[0];
    if (first->record.has_died)
        wp_say(words, "died in ");
    if (first->record.state == WP_STANDS_IDLE) {
        wp_say(words, "idle between parallel regions");
        return;
    }
    if (first->record.state == WP_STANDS_IN_OWN_CODE)
        wp_say(words, "the program's own code%s", *first->record.kind ? " after " : "");
    else if (first->record.state == WP_STANDS_POLLING)
        wp_say(words, wp_polls_seldom(first) ? "the program's own code between polls with "
                                             : "a loop that polls with ");
    if (*first->record.kind)
        say_wait(words, stands, group, place);
}

static wp_figure say_age(int64_t age_ns, wp_rounding rounding)
{
    double seconds = wp_seconds((double)age_ns);
    return seconds >= 10 && seconds < 1000 ? wp_say_figure("%.0f s", wp_round(seconds, 0, rounding))
                                           : wp_say_rounded_seconds(seconds, rounding);
}

static void say_ages(wp_sentence *words, const wp_stand_group *group)
{
    wp_figure most = say_age(group->most_age_ns, WP_ROUND_NEAREST);
    wp_say(words, ", for ");
    if (strcmp(say_age(group->least_age_ns, WP_ROUND_NEAREST).text, most.text) != 0) {
        wp_figure least = say_age(group->least_age_ns, WP_ROUND_DOWN);
        most = say_age(group->most_age_ns, WP_ROUND_UP);
        size_t digits = strcspn(least.text, " ");
        if (strcmp(least.text + digits, most.text + strcspn(most.text, " ")) == 0)
            least.text[digits] = '\0';
        wp_say(words, "%s to ", least.text);
    }
    wp_say(words, "%s", most.text);
}

/* The first two, which mostly show the pattern. */
static void say_examples(wp_sentence *words, const wp_stands *stands, const wp_stand_group *group)
{
    wp_say(words, "; the peers differ");
    size_t named = 0;
    for (size_t i = 0; i < group->count && named < 2; i++) {
        if (!group->members[i]->awaited_count)
            continue;
        wp_say(words, "%s rank %" PRId64, named++ ? ";" : ":", group->members[i]->rank);
        say_peers(words, stands, group->members[i], true);
    }
    if (named && named < group->count)
        wp_say(words, "; ...");
}

wp_sentence wp_say_stand_group_in(const wp_stands *stands, const wp_stand_group *group,
                                  bool has_mpi, const char *function)
{
    wp_place place = *group->members[0]->place;
    place.record.function = function;
    wp_sentence words = {0};
    say_members(&words, group, has_mpi);
    wp_say(&words, ": ");
    say_doing(&words, stands, group, &place);
    say_ages(&words, group);
    if (!group->has_same_peers)
        say_examples(&words, stands, group);
    return words;
}

wp_sentence wp_say_stand_group(const wp_stands *stands, const wp_stand_group *group, bool has_mpi)
{
    return wp_say_stand_group_in(stands, group, has_mpi, group->members[0]->place->record.function);
}

static void say_circle(wp_sentence *words, const wp_circle *circle)
{
    if (circle->count == 1) {
        wp_say(words, "Rank %" PRId64 " waits for itself.", circle->items[0]);
        return;
    }
    wp_say(words, "%zu ranks wait in a circle, each for the next: ", circle->count);
    for (size_t i = 0; i < circle->count; i++)
        if (i + 1 < CIRCLE_RANKS_NAMED || i + 1 == circle->count)
            wp_say(words, "%" PRId64 " -> ", circle->items[i]);
        else if (i + 1 == CIRCLE_RANKS_NAMED)
            wp_say(words, "... -> ");
    wp_say(words, "%" PRId64 ".", circle->items[0]);
}

wp_sentence wp_say_circles(const wp_circles *circles)
{
    wp_sentence words = {0};
    if (circles->count)
        say_circle(&words, &circles->items[0]);
    if (circles->count > 1)
        wp_say(&words, " There %s %zu more such circle%s.", circles->count == 2 ? "is" : "are",
               circles->count - 1, wp_plural(circles->count - 1));
    return words;
}
