/* The events of an OTF2 export: its locations, and the regions that they enter and leave. */
#include "analysis/parts/lists.h"
#include "output/export/transfers.h"
#include "output/otf2/archive.h"

enum { METRIC_LOCATIONS = 1 << 30, REGION_LOCATION = METRIC_LOCATIONS - 1 };

static bool keep_text(wp_otf2_export *self, const char **text)
{
    const wp_label *label = wp_label_of(&self->strings, *text, 0);
    return label && (*text = label->text);
}

static wp_otf2_location *locate(wp_otf2_export *self, int32_t rank, int32_t thread,
                                const wp_traced_sample *sample)
{
    OTF2_LocationRef id = wp_thread_location(
        rank, sample       ? (int32_t)(METRIC_LOCATIONS + sample->number % METRIC_LOCATIONS)
              : thread < 0 ? REGION_LOCATION
                           : thread);
    wp_otf2_location *location = wp_map_get(&self->locations_by_id, id);
    if (location)
        return location;
    if (!(location = WP_ADD_KEYED(self->locations, &self->locations_by_id, id, sizeof *location)))
        return NULL;
    *location = (wp_otf2_location){id, rank, thread, OTF2_Archive_GetEvtWriter(self->archive, id)};
    if (!sample)
        return location;
    location->metric_number = self->metric_count++;
    location->metric = sample->metric;
    return keep_text(self, &location->metric.name) && keep_text(self, &location->metric.unit) &&
                   keep_text(self, &location->metric.source)
               ? location
               : NULL;
}

static const wp_label *name_of(wp_otf2_export *self, const char *name, int kind)
{
    return wp_label_in(&self->regions.names, name, kind, self->reading->at.chunk);
}

static wp_otf2_visit *enter(wp_otf2_location *location, const wp_otf2_region *region)
{
    wp_otf2_visit *open = region ? WP_ARRAY_ADD(location->visits) : NULL;
    if (open)
        OTF2_EvtWriter_Enter(location->writer, NULL, location->time,
                             (open->region = region)->number);
    return open;
}

static void leave(wp_otf2_export *self, wp_otf2_location *location)
{
    const wp_otf2_visit *open = &location->visits.items[--location->visits.count];
    OTF2_EvtWriter_Leave(location->writer, NULL, location->time, open->region->number);
    if (open->team)
        OTF2_EvtWriter_ThreadTeamEnd(location->writer, NULL, location->time,
                                     wp_otf2_team_number(self, open->team));
    if (open->has_forked)
        OTF2_EvtWriter_ThreadJoin(location->writer, NULL, location->time, OTF2_PARADIGM_OPENMP);
}

/* Only the next record shows that a call has no more parts. */
static void end_call(wp_otf2_location *location)
{
    if (location->call)
        OTF2_EvtWriter_Leave(location->writer, NULL,
                             wp_otf2_advance(location, location->call_end_ns),
                             location->call->number);
    location->call = NULL;
}

static void close_location(wp_otf2_export *self, wp_otf2_location *location)
{
    if (!location->writer)
        return;
    end_call(location);
    /* The rank's other locations are closed by now. */
    if (location->thread == WP_TRACE_OF_RANK)
        location->time = WP_MAX(location->time, self->rank_end_time);
    while (location->visits.count)
        leave(self, location);
    self->rank_end_time = WP_MAX(self->rank_end_time, location->time);
    self->end_time = WP_MAX(self->end_time, location->time);
    OTF2_EvtWriter_GetNumberOfEvents(location->writer, &location->event_count);
    OTF2_Archive_CloseEvtWriter(self->archive, location->writer);
    location->writer = NULL;
}

static void close_locations(wp_otf2_export *self)
{
    for (; self->first_open < self->locations.count; self->first_open++)
        close_location(self, self->locations.items[self->first_open]);
}

static void begin_call(wp_otf2_location *location, const wp_traced *record,
                       const wp_otf2_region *region)
{
    end_call(location);
    OTF2_EvtWriter_Enter(location->writer, NULL, wp_otf2_advance(location, record->begin_ns),
                         region->number);
    location->call = region;
    location->call_end_ns = record->end_ns;
}

static bool add_call(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record)
{
    const wp_traced_call *call = &record->call;
    const wp_otf2_region *region = NULL;
    if (record->kind == WP_TRACE_CALL || call->collective) {
        int kind = call->collective  ? WP_LABEL_COLLECTIVE
                   : call->transfers ? WP_LABEL_TRANSFER
                                     : WP_LABEL_CALL;
        region = wp_otf2_region_of(&self->regions, name_of(self, call->name, kind), NULL);
        if (!region)
            return false;
        if (record->kind == WP_TRACE_CALL)
            begin_call(location, record, region);
    }
    /* A damaged chunk may have held the call of this part. */
    if (record->end_ns > location->call_end_ns) {
        end_call(location);
        wp_otf2_advance(location, record->begin_ns);
    }
    wp_otf2_add_messages(self, location, record, region);
    return true;
}

static const wp_otf2_region *region_at(wp_otf2_export *self, const wp_traced *record,
                                       const char *name, int kind)
{
    return wp_otf2_region_of(&self->regions, name_of(self, name, kind), record->place);
}

/*
 * Leaves the innermost visit of that name, if there is one. Named regions that began within it go
 * on, and so are left and entered again at the same moment.
 */
static bool leave_named(wp_otf2_export *self, wp_otf2_location *location, const wp_label *name)
{
    size_t count = location->visits.count, depth = count;
    while (depth && location->visits.items[depth - 1].region->name != name)
        depth--;
    while (depth && location->visits.count >= depth)
        leave(self, location);
    /* Each moves one down, which needs no room. */
    for (size_t i = depth; depth && location->thread == WP_TRACE_OF_RANK && i < count; i++)
        enter(location, location->visits.items[i].region);
    return name;
}

static bool begin_team(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record)
{
    const wp_team_comm *team = wp_teams_find(&self->survey.teams, record);
    bool forks = team && record->team.index == 0;
    if (forks)
        OTF2_EvtWriter_ThreadFork(location->writer, NULL,
                                  wp_otf2_advance(location, record->begin_ns), OTF2_PARADIGM_OPENMP,
                                  (uint32_t)record->team.size);
    wp_otf2_advance(location, record->end_ns);
    if (team)
        OTF2_EvtWriter_ThreadTeamBegin(location->writer, NULL, location->time,
                                       wp_otf2_team_number(self, team));
    wp_otf2_visit *open =
        enter(location, region_at(self, record, WP_TRACE_TEAM_NAME, WP_LABEL_TEAM));
    if (open)
        *open = (wp_otf2_visit){open->region, team, forks};
    return open;
}

static bool add_wait(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record)
{
    const wp_traced_wait *wait = &record->wait;
    wp_otf2_advance(location, record->begin_ns);
    /* In OTF2, a worker between two teams is in no region. */
    if (wait->scope.role == WP_TRACE_OPENMP_IDLE)
        return true;
    if (!enter(location, region_at(self, record, wp_wait_name(wait), (int)wait->scope.role)))
        return false;
    wp_otf2_advance(location, record->end_ns);
    leave(self, location);
    return true;
}

static bool add_scope(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record)
{
    end_call(location);
    if (record->kind == WP_TRACE_TEAM_BEGIN)
        return begin_team(self, location, record);
    if (record->kind == WP_TRACE_WAIT)
        return add_wait(self, location, record);
    wp_otf2_advance(location, record->end_ns);
    if (record->kind == WP_TRACE_TEAM_END)
        return leave_named(self, location, name_of(self, WP_TRACE_TEAM_NAME, WP_LABEL_TEAM));
    const wp_traced_scope *scope = &record->scope;
    if (record->kind == WP_TRACE_ENTER)
        return enter(location, region_at(self, record, scope->name, (int)scope->role));
    return leave_named(self, location, name_of(self, scope->name, (int)scope->role));
}

static void add_sample(wp_otf2_location *location, const wp_traced *record)
{
    static const OTF2_Type types[] = {OTF2_TYPE_DOUBLE, OTF2_TYPE_INT64, OTF2_TYPE_UINT64};
    OTF2_EvtWriter_Metric(location->writer, NULL, wp_otf2_advance(location, record->end_ns),
                          location->metric_number, 1, &types[location->metric.type],
                          &(OTF2_MetricValue){.unsigned_int = record->sample.value.bits});
}

static bool note_node(wp_otf2_export *self, int32_t rank, const char *name)
{
    const wp_label *node = wp_label_of(&self->nodes, name, 0);
    while (node && self->node_of_rank.count < (size_t)self->reading->ranks)
        if (!WP_ARRAY_ADD(self->node_of_rank))
            return false;
    if (node)
        self->node_of_rank.items[rank] = node->number + 1;
    return node;
}

static bool has_events(const wp_traced *record)
{
    bool is_edge = record->kind == WP_TRACE_ENTER || record->kind == WP_TRACE_LEAVE;
    if (record->thread < 0)
        return record->thread == WP_TRACE_OF_RANK ? is_edge : record->kind == WP_TRACE_SAMPLE;
    return wp_is_of_call(record) || is_edge || record->kind == WP_TRACE_WAIT ||
           record->kind == WP_TRACE_TEAM_BEGIN || record->kind == WP_TRACE_TEAM_END;
}

/* The library keeps 4 MiB for each open file, so only those of one stream are open at a time. */
static wp_otf2_location *turn_to(wp_otf2_export *self, const wp_traced *record)
{
    wp_otf2_location *last = self->present;
    bool is_same_stream = last && last->rank == record->rank && last->thread == record->thread;
    if (is_same_stream && record->kind != WP_TRACE_SAMPLE)
        return last;
    if (!is_same_stream)
        close_locations(self);
    if (last && last->rank != record->rank)
        self->rank_end_time = 0;
    self->present = locate(self, record->rank, record->thread,
                           record->kind == WP_TRACE_SAMPLE ? &record->sample : NULL);
    return is_same_stream || note_node(self, record->rank, record->node_name) ? self->present
                                                                              : NULL;
}

bool wp_otf2_add_event(wp_otf2_export *self, const wp_traced *record)
{
    if (record->rank >= self->reading->ranks || !has_events(record))
        return true;
    wp_otf2_location *location = turn_to(self, record);
    if (!location || !location->writer)
        return location;
    if (wp_is_of_call(record))
        return add_call(self, location, record);
    if (record->kind != WP_TRACE_SAMPLE)
        return add_scope(self, location, record);
    add_sample(location, record);
    return true;
}

/* Each rank needs its main thread, even one that has left no record. */
bool wp_otf2_end_events(wp_otf2_export *self)
{
    close_locations(self);
    for (int32_t rank = 0; rank < self->reading->ranks; rank++) {
        bool has_node = (size_t)rank < self->node_of_rank.count && self->node_of_rank.items[rank];
        if (!locate(self, rank, 0, NULL) || (!has_node && !note_node(self, rank, "unknown")))
            return false;
        close_locations(self);
    }
    OTF2_Archive_CloseEvtFiles(self->archive);
    return true;
}
