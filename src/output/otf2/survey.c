#include "output/otf2/survey.h"

#include "analysis/parts/lists.h"
#include "output/export/transfers.h"

static bool add_members(wp_survey *self, const wp_traced_members *run)
{
    wp_otf2_comm *comm = wp_map_get(&self->comms_by_id, run->comm);
    int64_t size = (int64_t)run->size + run->remote_size;
    if (!comm && size > 0 && size <= self->reading.ranks) {
        size_t bytes = (size_t)size * sizeof *comm->members;
        if (!(comm =
                  WP_ADD_KEYED(self->comms, &self->comms_by_id, run->comm, sizeof *comm + bytes)))
            return false;
        *comm = (wp_otf2_comm){(uint32_t)self->comms.count, run->remote_size > 0, (int32_t)size};
        memset(comm->members, 0xff, bytes);
    }
    /* An inter-communicator's two sides list its groups in different orders. Either will do. */
    for (int64_t i = 0, at = run->position; comm && i < run->count && at >= 0 && at < comm->size;
         i++, at++)
        if (comm->members[at] == UINT64_MAX)
            comm->members[at] = (uint64_t)(run->first_world_rank + i * run->stride);
    return true;
}

static uint64_t word_of(int32_t rank, uint64_t id)
{
    return (uint64_t)rank << 44 ^ id / 64;
}

/* A start and its end cancel out, whichever thread's record comes first. */
static bool toggle(wp_survey *self, int32_t rank, uint64_t id)
{
    if (!id)
        return true;
    uint64_t key = word_of(rank, id);
    uintptr_t bits = (uintptr_t)wp_map_get(&self->halves, key) ^ UINT64_C(1) << id % 64;
    return bits ? wp_map_put(&self->halves, key, (void *)bits)
                : !!wp_map_remove(&self->halves, key);
}

bool wp_survey_has_whole(const wp_survey *self, int32_t rank, uint64_t id)
{
    return id && !((uintptr_t)wp_map_get(&self->halves, word_of(rank, id)) >> id % 64 & 1);
}

static bool add_requests(wp_survey *self, const wp_traced *record)
{
    const wp_traced_call *call = &record->call;
    if (record->kind == WP_TRACE_LOST)
        return true;
    if (record->kind >= WP_TRACE_COMPLETED ||
        (record->kind == WP_TRACE_ARRIVED && wp_receives(record)))
        return toggle(self, record->rank, wp_ended_id(call));
    bool starts = call->collective || wp_sends(&self->reading, record);
    return (!starts || toggle(self, record->rank, wp_request_id(call))) &&
           (!wp_posts_receive(record) || toggle(self, record->rank, wp_receive_id(call)));
}

static bool visit(void *context, const wp_traced *record, wp_error *error)
{
    wp_survey *self = context;
    bool done = true;
    if (record->rank >= self->reading.ranks || record->thread < 0)
        return true;
    if (wp_is_of_call(record))
        done = add_requests(self, record);
    else if (record->kind == WP_TRACE_TEAM_BEGIN)
        done = wp_teams_add(&self->teams, &self->reading.at, record);
    else if (record->kind == WP_TRACE_MEMBERS)
        done = add_members(self, &record->members);
    return done || wp_fail(error, "out of memory");
}

static void ignore(const char *caveat)
{
    (void)caveat;
}

bool wp_survey_trace(wp_survey *self, const wp_trace_reading *reading, wp_error *error)
{
    self->reading = *reading;
    self->reading.caveat = ignore;
    self->reading.order = WP_TRACE_BY_TIME;
    self->reading.later_passes = 1;
    self->reading.visit = visit;
    self->reading.context = self;
    return wp_read_trace(&self->reading, error) &&
           (wp_teams_finish(&self->teams) || wp_fail(error, "out of memory"));
}

void wp_survey_release(wp_survey *self)
{
    wp_map_clear(&self->comms_by_id, free);
    free(self->comms.items);
    wp_teams_release(&self->teams);
    wp_map_clear(&self->halves, NULL);
}
