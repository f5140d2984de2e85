#include "output/otf2/teams.h"

#include "analysis/parts/lists.h"

#include <string.h>

enum { FEW_HELD = 1024 };

typedef struct wp_team_entry {
    int64_t at_ns;
    uint64_t construct;
    int32_t thread, index;
} entry;

typedef struct {
    int64_t since_ns;
    const wp_team_comm *comm;
} period;

typedef struct {
    int32_t index;
    uint64_t location;
} member;

/* The teams of one leader, place and size. They seldom differ in their threads. */
typedef struct {
    WP_ARRAY(period) periods;
    int64_t forked_ns;
    WP_ARRAY(member) members; /* of its latest team */
} construct;

static uint64_t construct_of(const wp_traced *record)
{
    return wp_joint_key(wp_thread_location(record->rank, record->team.leader),
                        (uintptr_t)record->place, (uint32_t)record->team.size);
}

static int by_index(const void *first, const void *second)
{
    return WP_ORDER(((const member *)first)->index, ((const member *)second)->index);
}

static wp_team_comm *add_comm(wp_teams *self, uint64_t key, const member *members, size_t size)
{
    wp_team_comm *comm = WP_ADD_KEYED(self->comms, &self->comms_by_members, key,
                                      sizeof *comm + size * sizeof *comm->members);
    if (!comm)
        return NULL;
    *comm = (wp_team_comm){(uint32_t)self->comms.count - 1, (uint32_t)size};
    for (size_t i = 0; i < size; i++) {
        uint64_t location = members[i].location;
        if (wp_index_get(&self->location_places, location) == SIZE_MAX &&
            !(wp_index_put(&self->location_places, location, self->locations.count) &&
              WP_ADD_COPY(self->locations, location)))
            return NULL;
        comm->members[i] = wp_index_get(&self->location_places, location);
    }
    return comm;
}

static bool end_team(wp_teams *self, construct *of)
{
    size_t size = of->members.count;
    if (!size)
        return true;
    WP_SORT(of->members, by_index);
    of->members.count = 0;
    uint64_t key = WP_HASH_SEED;
    for (size_t i = 0; i < size; i++)
        key = wp_hash_word(key, of->members.items[i].location);
    const wp_team_comm *comm = wp_map_get(&self->comms_by_members, key);
    if (!comm && !(comm = add_comm(self, key, of->members.items, size)))
        return false;
    return (of->periods.count && of->periods.items[of->periods.count - 1].comm == comm) ||
           WP_ADD_COPY(of->periods, (period){of->forked_ns, comm});
}

static bool take(wp_teams *self, const entry *next)
{
    construct *of = wp_map_get(&self->constructs, next->construct);
    if (!of && !(of = wp_map_add_new(&self->constructs, next->construct, sizeof *of)))
        return false;
    if (next->index == 0) {
        if (!end_team(self, of))
            return false;
        of->forked_ns = next->at_ns;
    }
    member added = {next->index, wp_thread_location(self->rank, next->thread)};
    /* Such a worker belongs to a team whose fork is missing. */
    for (size_t i = 0; i < of->members.count; i++)
        if (of->members.items[i].index == added.index ||
            of->members.items[i].location == added.location)
            return true;
    return (next->index > 0 && !of->members.count) || WP_ADD_COPY(of->members, added);
}

static int by_time(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return a->at_ns != b->at_ns ? WP_ORDER(a->at_ns, b->at_ns) : WP_ORDER(a->index, b->index);
}

static bool take_before(wp_teams *self, int64_t known_ns)
{
    WP_SORT(self->held, by_time);
    size_t taken = 0;
    for (; taken < self->held.count && self->held.items[taken].at_ns < known_ns; taken++)
        if (!take(self, &self->held.items[taken]))
            return false;
    self->kept_count = self->held.count -= taken;
    if (taken)
        memmove(self->held.items, self->held.items + taken, self->held.count * sizeof(entry));
    return true;
}

bool wp_teams_add(wp_teams *self, const wp_trace_position *at, const wp_traced *record)
{
    if (record->rank != self->rank && !take_before(self, INT64_MAX))
        return false;
    self->rank = record->rank;
    if (self->held.count >= 2 * self->kept_count + FEW_HELD && !take_before(self, at->earliest_ns))
        return false;
    return WP_ADD_COPY(self->held, (entry){record->begin_ns, construct_of(record), record->thread,
                                           record->team.index});
}

bool wp_teams_finish(wp_teams *self)
{
    bool done = take_before(self, INT64_MAX);
    size_t cursor = 0;
    for (construct *of; done && (of = wp_map_next(&self->constructs, &cursor));)
        done = end_team(self, of);
    return done;
}

const wp_team_comm *wp_teams_find(const wp_teams *self, const wp_traced *record)
{
    const construct *of = wp_map_get(&self->constructs, construct_of(record));
    size_t begun = 0;
    for (size_t end = of ? of->periods.count : 0; begun < end;) {
        size_t middle = begun + (end - begun) / 2;
        if (of->periods.items[middle].since_ns <= record->begin_ns)
            begun = middle + 1;
        else
            end = middle;
    }
    const wp_team_comm *comm = begun ? of->periods.items[begun - 1].comm : NULL;
    uint64_t location = wp_thread_location(record->rank, record->thread);
    /* Its index is too high where earlier members are missing. */
    for (int64_t i = comm ? WP_MIN(record->team.index, (int64_t)comm->size - 1) : -1; i >= 0; i--)
        if (self->locations.items[comm->members[i]] == location)
            return comm;
    return NULL;
}

static void release_construct(void *value)
{
    construct *of = value;
    free(of->periods.items);
    free(of->members.items);
    free(of);
}

void wp_teams_release(wp_teams *self)
{
    wp_map_clear(&self->location_places, NULL);
    wp_map_clear(&self->comms_by_members, free);
    wp_map_clear(&self->constructs, release_construct);
    free(self->locations.items);
    free(self->comms.items);
    free(self->held.items);
}
