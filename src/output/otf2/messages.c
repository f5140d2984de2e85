/* The MPI events within a call. Their ranks are those of MPI_COMM_WORLD, as the groups declare. */
#include "output/export/transfers.h"
#include "output/otf2/archive.h"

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

typedef struct {
    uint32_t root;
    uint64_t sent, received;
} contribution;

static contribution contribution_of(const wp_otf2_export *self, const wp_traced *record,
                                    OTF2_CollectiveOp operation, const wp_otf2_comm *comm)
{
    const wp_traced_call *call = &record->call;
    uint32_t root = call->root < 0 || (comm && (comm->is_inter || call->root >= comm->size))
                        ? OTF2_UNDEFINED_UINT32
                    : comm ? (uint32_t)comm->members[call->root]
                           : (uint32_t)call->root;
    bool is_root = root == (uint32_t)record->rank;
    if (!is_root && wp_otf2_role_of(operation) == OTF2_REGION_ROLE_COLL_ONE2ALL)
        return (contribution){root, 0, call->bytes};
    uint64_t ranks = (uint64_t)(comm ? comm->size : self->reading->ranks);
    return (contribution){
        root, call->bytes,
        comm && comm->is_inter ? 0 : bytes_received(operation, call->bytes, ranks, is_root)};
}

static void add_collective(wp_otf2_export *self, wp_otf2_location *location,
                           const wp_traced *record, const wp_otf2_region *region,
                           const wp_otf2_comm *comm)
{
    const wp_traced_call *call = &record->call;
    uint64_t id = wp_request_id(call);
    if (region->operation == OTF2_UNDEFINED_TYPE || (!comm && call->comm != 1) || call->error ||
        (!region->blocks && !wp_survey_has_whole(&self->survey, record->rank, id)))
        return;
    OTF2_EvtWriter *out = location->writer;
    if (!region->blocks && record->kind < WP_TRACE_COMPLETED) {
        OTF2_EvtWriter_NonBlockingCollectiveRequest(out, NULL, location->time, id);
        return;
    }
    contribution own = contribution_of(self, record, region->operation, comm);
    uint32_t number = comm ? comm->number : 0;
    if (region->blocks) {
        OTF2_EvtWriter_MpiCollectiveBegin(out, NULL, location->time);
        OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, wp_otf2_advance(location, record->end_ns),
                                        region->operation, number, own.root, own.sent,
                                        own.received);
    } else {
        OTF2_EvtWriter_NonBlockingCollectiveComplete(
            out, NULL, wp_otf2_advance(location, record->end_ns), region->operation, number,
            own.root, own.sent, own.received, id);
    }
}

/* A request of which the trace has only one half becomes a plain send or receive, or nothing. */
static void add_send(const wp_otf2_export *self, wp_otf2_location *location,
                     const wp_traced *record, uint32_t comm)
{
    const wp_traced_peer *to = &record->call.to;
    uint64_t id = wp_request_id(&record->call);
    if (wp_survey_has_whole(&self->survey, record->rank, id))
        OTF2_EvtWriter_MpiIsend(location->writer, NULL, location->time, (uint32_t)to->world_rank,
                                comm, (uint32_t)to->tag, to->bytes, id);
    else
        OTF2_EvtWriter_MpiSend(location->writer, NULL, location->time, (uint32_t)to->world_rank,
                               comm, (uint32_t)to->tag, to->bytes);
}

static void add_receive(const wp_otf2_export *self, wp_otf2_location *location,
                        const wp_traced *record, uint32_t comm)
{
    const wp_traced_peer *from = &record->call.from;
    uint64_t id = wp_receive_id(&record->call), time = wp_otf2_advance(location, record->end_ns);
    if (wp_survey_has_whole(&self->survey, record->rank, id))
        OTF2_EvtWriter_MpiIrecv(location->writer, NULL, time, (uint32_t)from->world_rank, comm,
                                (uint32_t)from->tag, from->bytes, id);
    else
        OTF2_EvtWriter_MpiRecv(location->writer, NULL, time, (uint32_t)from->world_rank, comm,
                               (uint32_t)from->tag, from->bytes);
}

static void end_request(const wp_otf2_export *self, wp_otf2_location *location,
                        const wp_traced *record)
{
    uint64_t id = wp_ended_id(&record->call), time = wp_otf2_advance(location, record->end_ns);
    if (record->kind == WP_TRACE_LOST || !wp_survey_has_whole(&self->survey, record->rank, id))
        return;
    if (record->kind == WP_TRACE_CANCELLED)
        OTF2_EvtWriter_MpiRequestCancelled(location->writer, NULL, time, id);
    else
        OTF2_EvtWriter_MpiIsendComplete(location->writer, NULL, time, id);
}

void wp_otf2_add_messages(wp_otf2_export *self, wp_otf2_location *location, const wp_traced *record,
                          const wp_otf2_region *region)
{
    const wp_traced_call *call = &record->call;
    const wp_otf2_comm *comm =
        call->comm > 1 ? wp_map_get(&self->survey.comms_by_id, call->comm) : NULL;
    if (call->collective) {
        add_collective(self, location, record, region, comm);
        return;
    }
    if (wp_sends(self->reading, record) && call->to.world_rank < self->reading->ranks)
        add_send(self, location, record, comm ? comm->number : 0);
    if (wp_posts_receive(record) &&
        wp_survey_has_whole(&self->survey, record->rank, wp_receive_id(call)))
        OTF2_EvtWriter_MpiIrecvRequest(location->writer, NULL, location->time, wp_receive_id(call));
    if (wp_receives(record) && call->from.world_rank < self->reading->ranks)
        add_receive(self, location, record, comm ? comm->number : 0);
    if (record->kind >= WP_TRACE_COMPLETED)
        end_request(self, location, record);
}
