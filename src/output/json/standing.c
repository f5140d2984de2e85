#include "output/json/standing.h"

#include "analysis/causes.h"
#include "analysis/standing/sentences.h"
#include "output/json/values.h"

#include <stdlib.h>

/* The results files have all. */
enum { MEMBERS_LISTED = 64 };

static json_t *awaited_item(const wp_awaited_record *awaited)
{
    static const char *const roles[WP_AWAITED_ROLES] = {"to", "from", "call", "root"};
    return OBJECT({"role", json_string(roles[awaited->role])},
                  {"rank", total_if(awaited->rank != WP_UNKNOWN, awaited->rank)},
                  {"any_source", json_boolean(awaited->is_any)},
                  {"tag", total_if(awaited->tag != WP_UNKNOWN, awaited->tag)},
                  {"call", text_or_null(awaited->call)});
}

static json_t *member(const wp_stands *stands, const wp_thread_stand *thread)
{
    const wp_stand_record *record = &thread->record;
    json_t *awaited = json_array();
    for (size_t i = 0; i < thread->awaited_count; i++)
        awaited = append(awaited, awaited_item(wp_awaited_of(stands, thread, i)));
    return OBJECT({"rank", json_integer(thread->rank)}, {"thread", json_integer(record->thread)},
                  {"seconds", seconds_if(true, record->age_ns)},
                  {"communicator_size", total_if(record->comm_size, record->comm_size)},
                  {"awaited", awaited}, {"awaits_more", json_boolean(record->awaits_more)});
}

static json_t *members(const wp_stands *stands, const wp_stand_group *group)
{
    json_t *list = json_array();
    for (size_t i = 0; i < WP_MIN(group->count, MEMBERS_LISTED); i++)
        list = append(list, member(stands, group->members[i]));
    return list;
}

static json_t *ranks(const wp_stand_group *group)
{
    json_t *list = json_array();
    for (size_t next = 0; next < group->count;) {
        int64_t first, last;
        wp_stand_group_next_ranks(group, &next, &first, &last);
        list = append(list, json_pack("[II]", (json_int_t)first, (json_int_t)last));
    }
    return list;
}

static json_t *group_item(const wp_summary *summary, const wp_stand_group *group)
{
    static const char *const states[WP_STAND_STATES] = {"own_code", "mpi", "polling", "openmp",
                                                        "idle"};
    const wp_stand_record *first = &group->members[0]->record;
    const wp_place_record *place = &group->members[0]->place->record;
    wp_sentence words = wp_say_stand_group(&summary->stands, group, wp_summary_saw_mpi(summary));
    return OBJECT({"text", json_string(words.text)}, {"ranks", ranks(group)},
                  {"threads", json_integer((json_int_t)group->count)},
                  {"state", json_string(states[first->state])},
                  {"died", json_boolean(first->has_died)}, {"kind", text_or_null(first->kind)},
                  {"function", text_or_null(place->function)}, {"file", text_or_null(place->file)},
                  {"line", total_if(place->line, place->line)},
                  {"module", text_or_null(place->module)},
                  {"address", total_if(*place->module, place->address)},
                  {"least_seconds", seconds_if(true, group->least_age_ns)},
                  {"most_seconds", seconds_if(true, group->most_age_ns)},
                  {"members", members(&summary->stands, group)});
}

static json_t *group_list(const wp_summary *summary)
{
    wp_stand_groups groups;
    json_t *list = wp_stand_groups_make(&groups, &summary->stands) ? json_array() : NULL;
    for (size_t i = 0; list && i < groups.list.count; i++)
        list = append(list, group_item(summary, &groups.list.items[i]));
    wp_stand_groups_release(&groups);
    return list;
}

static json_t *circle_list(const wp_circles *circles)
{
    json_t *list = json_array();
    for (size_t index = 0; list && index < circles->count; index++) {
        const wp_circle *circle = &circles->items[index];
        json_t *waiting = json_array();
        for (size_t i = 0; i < circle->count; i++)
            waiting = append(waiting, json_integer(circle->items[i]));
        list = append(list, waiting);
    }
    return list;
}

json_t *wp_json_standing(const wp_summary *summary)
{
    bool is_standstill = wp_stands_still(summary);
    summary = wp_summary_latest(summary);
    if (!wp_summary_has_standing(summary))
        return json_null();
    wp_circles circles;
    json_t *standing = NULL;
    if (wp_circles_find(&circles, &summary->stands))
        standing = OBJECT({"groups", group_list(summary)}, {"circles", circle_list(&circles)},
                          {"finding", text_or_null(wp_say_circles(&circles).text)},
                          {"is_standstill", json_boolean(is_standstill)});
    wp_circles_release(&circles);
    return standing;
}
