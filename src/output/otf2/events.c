/* The events of an OTF2 export. Their ranks are those of MPI_COMM_WORLD, as its groups declare. */
#include "analysis/parts/lists.h"
#include "base/hash.h"
#include "output/otf2/archive.h"

#include <string.h>

enum { METRIC_LOCATIONS = 1 << 30 };

static bool keep_text(wp_otf2_export *self, const char **text)
{
    const wp_label *label = wp_label_of(&self->strings, *text, 0);
    return label && (*text = label->text);
}

static wp_otf2_location *locate(wp_otf2_export *self, int32_t rank, int32_t thread,
                                const wp_traced_sample *sample)
{
    OTF2_LocationRef id =
        (sample ? METRIC_LOCATIONS + sample->number : (uint64_t)thread) << 32 | (uint32_t)rank;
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

/* The times of a location never go back. */
static uint64_t advance(wp_otf2_export *self, wp_otf2_location *location, int64_t time_ns)
{
    location->time = WP_MAX(location->time, (uint64_t)WP_MAX(time_ns, 0));
    self->end_time = WP_MAX(self->end_time, location->time);
    return location->time;
}

static bool enter(wp_otf2_location *location, const wp_label *region)
{
    uint32_t *open = region ? WP_ARRAY_ADD(location->open_regions) : NULL;
    if (open)
        OTF2_EvtWriter_Enter(location->writer, NULL, location->time, *open = region->number);
    return open;
}

static void leave(wp_otf2_location *location)
{
    if (location->open_regions.count)
        OTF2_EvtWriter_Leave(location->writer, NULL, location->time,
                             location->open_regions.items[--location->open_regions.count]);
}

static void close_location(wp_otf2_export *self, wp_otf2_location *location)
{
    if (!location->writer)
        return;
    while (location->open_regions.count)
        leave(location);
    OTF2_EvtWriter_GetNumberOfEvents(location->writer, &location->event_count);
    OTF2_Archive_CloseEvtWriter(self->archive, location->writer);
    location->writer = NULL;
}

static void close_locations(wp_otf2_export *self)
{
    for (; self->first_open < self->locations.count; self->first_open++)
        close_location(self, self->locations.items[self->first_open]);
    wp_map_clear(&self->posted_receives, NULL);
}

static bool add_members(wp_otf2_export *self, const wp_traced_members *run)
{
    wp_otf2_comm *comm = wp_map_get(&self->comms_by_id, run->comm);
    int64_t size = (int64_t)run->size + run->remote_size;
    if (!comm && size > 0 && size <= self->reading->ranks) {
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

/* OTF2_UNDEFINED_TYPE for a call that is no blocking collective of the standard's first kinds. */
static OTF2_CollectiveOp collective_named(const char *name)
{
    /* In the order of OTF2's numbers. */
    static const char *const names[] = {"Barrier",
                                        "Bcast",
                                        "Gather",
                                        "Gatherv",
                                        "Scatter",
                                        "Scatterv",
                                        "Allgather",
                                        "Allgatherv",
                                        "Alltoall",
                                        "Alltoallv",
                                        "Alltoallw",
                                        "Allreduce",
                                        "Reduce",
                                        "Reduce_scatter",
                                        "Scan",
                                        "Exscan",
                                        "Reduce_scatter_block"};
    for (size_t i = 0; i < WP_COUNT_OF(names) && strncmp(name, "MPI_", 4) == 0; i++) {
        size_t length = strlen(names[i]);
        if (strncmp(name + 4, names[i], length) == 0 &&
            (!name[4 + length] || strcmp(name + 4 + length, "_c") == 0))
            return (OTF2_CollectiveOp)i;
    }
    return OTF2_UNDEFINED_TYPE;
}

/* From what a rank has sent. 0 where the trace does not tell. */
static uint64_t bytes_received(OTF2_CollectiveOp operation, uint64_t sent, uint64_t ranks,
                               bool is_root)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_SCAN:
        return sent;
    case OTF2_COLLECTIVE_OP_REDUCE:
        return is_root ? sent : 0;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
        return sent * ranks;
    case OTF2_COLLECTIVE_OP_GATHER:
        return is_root ? sent * ranks : 0;
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return sent / ranks;
    default:
        return 0;
    }
}

static void add_collective(wp_otf2_export *self, wp_otf2_location *location,
                           const wp_traced *record, const wp_otf2_comm *comm)
{
    const wp_traced_call *call = &record->call;
    OTF2_CollectiveOp operation = collective_named(call->name);
    if (operation == OTF2_UNDEFINED_TYPE || (!comm && call->comm != 1))
        return;
    uint32_t root = call->root < 0 || (comm && (comm->is_inter || call->root >= comm->size))
                        ? OTF2_UNDEFINED_UINT32
                    : comm ? (uint32_t)comm->members[call->root]
                           : (uint32_t)call->root;
    bool receives = root != (uint32_t)record->rank && (operation == OTF2_COLLECTIVE_OP_BCAST ||
                                                       operation == OTF2_COLLECTIVE_OP_SCATTER ||
                                                       operation == OTF2_COLLECTIVE_OP_SCATTERV);
    uint64_t received = receives ? call->bytes : 0;
    if (!receives && !(comm && comm->is_inter))
        received = bytes_received(operation, call->bytes, (uint64_t)WP_MAX(call->comm_size, 1),
                                  root == (uint32_t)record->rank);
    OTF2_EvtWriter_MpiCollectiveBegin(location->writer, NULL, location->time);
    OTF2_EvtWriter_MpiCollectiveEnd(location->writer, NULL, advance(self, location, record->end_ns),
                                    operation, comm ? comm->number : 0, root,
                                    receives ? 0 : call->bytes, received);
}

static bool is_rank(const wp_otf2_export *self, int32_t rank)
{
    return rank >= 0 && rank < self->reading->ranks;
}

/* Probes, one-sided calls and making a persistent request have peers, and move no message. */
static bool add_messages(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record,
                         uint32_t comm)
{
    const wp_traced_call *call = &record->call;
    bool is_call = record->kind == WP_TRACE_CALL;
    if (is_call && (!(call->to.present || call->from.present) || strstr(call->name, "_init") ||
                    !(strstr(call->name, "end") || strstr(call->name, "ecv"))))
        return true;
    if (is_rank(self, call->to.world_rank))
        OTF2_EvtWriter_MpiSend(location->writer, NULL, location->time,
                               (uint32_t)call->to.world_rank, comm, (uint32_t)call->to.tag,
                               call->to.bytes);
    uint64_t key = wp_hash_word((uint64_t)record->rank << 44, call->receive);
    if (is_call && call->receive) {
        OTF2_EvtWriter_MpiIrecvRequest(location->writer, NULL, location->time, call->receive);
        return wp_map_put(&self->posted_receives, key, self);
    }
    bool was_posted = !is_call && wp_map_remove(&self->posted_receives, key);
    if (!is_rank(self, call->from.world_rank))
        return true;
    uint64_t time = advance(self, location, record->end_ns);
    uint32_t sender = (uint32_t)call->from.world_rank, tag = (uint32_t)call->from.tag;
    if (was_posted)
        OTF2_EvtWriter_MpiIrecv(location->writer, NULL, time, sender, comm, tag, call->from.bytes,
                                call->receive);
    else
        OTF2_EvtWriter_MpiRecv(location->writer, NULL, time, sender, comm, tag, call->from.bytes);
    return true;
}

static bool add_call(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record)
{
    const wp_traced_call *call = &record->call;
    const wp_otf2_comm *comm = wp_map_get(&self->comms_by_id, call->comm);
    if (record->kind == WP_TRACE_CALL) {
        /* A damaged chunk may have held the rest of the call before. */
        if (location->parts_left)
            leave(location);
        advance(self, location, record->begin_ns);
        if (!enter(location, wp_label_of(&self->regions, call->name,
                                         call->collective ? WP_LABEL_COLLECTIVE : WP_LABEL_CALL)))
            return false;
        location->parts_left = call->part_count + 1;
    }
    if (!location->parts_left)
        return true;
    if (!call->error && call->collective)
        add_collective(self, location, record, comm);
    else if (!call->error && !add_messages(self, location, record, comm ? comm->number : 0))
        return false;
    if (--location->parts_left == 0) {
        advance(self, location, record->end_ns);
        leave(location);
    }
    return true;
}

static bool add_scope(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record)
{
    const wp_label *region =
        wp_label_of(&self->regions, record->scope.name, (int)record->scope.role);
    advance(self, location, record->end_ns);
    if (!region || record->kind == WP_TRACE_ENTER)
        return enter(location, region);
    size_t depth = location->open_regions.count;
    if (depth && location->open_regions.items[depth - 1] == region->number)
        leave(location);
    return true;
}

static void add_sample(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record)
{
    static const OTF2_Type types[] = {OTF2_TYPE_DOUBLE, OTF2_TYPE_INT64, OTF2_TYPE_UINT64};
    OTF2_EvtWriter_Metric(location->writer, NULL, advance(self, location, record->end_ns),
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
        self->node_of_rank.items[rank] = node->number;
    return node;
}

bool wp_otf2_add_event(wp_otf2_export *self, const wp_traced *record)
{
    if (self->reading->batch != self->batch)
        close_locations(self);
    self->batch = self->reading->batch;
    if (!is_rank(self, record->rank))
        return true;
    if (record->kind == WP_TRACE_MEMBERS)
        return add_members(self, &record->members);
    size_t known = self->locations.count;
    bool is_sample = record->kind == WP_TRACE_SAMPLE;
    if (is_sample != (record->thread < 0))
        return true;
    wp_otf2_location *location =
        locate(self, record->rank, record->thread, is_sample ? &record->sample : NULL);
    if (!location ||
        (self->locations.count > known && !note_node(self, record->rank, record->node_name)))
        return false;
    switch (location->writer ? record->kind : 0) {
    case WP_TRACE_CALL:
    case WP_TRACE_SEND_STARTED:
    case WP_TRACE_ARRIVED:
        return add_call(self, location, record);
    case WP_TRACE_ENTER:
    case WP_TRACE_LEAVE:
        return add_scope(self, location, record);
    case WP_TRACE_SAMPLE:
        add_sample(self, location, record);
        break;
    case WP_TRACE_THREAD_END:
        close_location(self, location);
        break;
    default:
        break;
    }
    return true;
}

/* Each rank needs its main thread, even one that has left no record. */
bool wp_otf2_end_events(wp_otf2_export *self)
{
    close_locations(self);
    for (int32_t rank = 0; rank < self->reading->ranks; rank++) {
        bool is_known = wp_map_get(&self->locations_by_id, (uint64_t)rank);
        if (!is_known && !(locate(self, rank, 0, NULL) && note_node(self, rank, "unknown")))
            return false;
        close_locations(self);
    }
    OTF2_Archive_CloseEvtFiles(self->archive);
    return true;
}
