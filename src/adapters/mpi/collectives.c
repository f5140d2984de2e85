#include "adapters/mpi/collectives.h"

#include "adapters/mpi/replies.h"

#include <stdlib.h>

/* Up to this many ranks on different nodes mail each other. */
enum { FAR_COMM_LIMIT = 4 };

bool wp_needs_twins(const wp_comm *comm)
{
    return !comm->is_local && WP_MAX(comm->size, comm->peer_count) > FAR_COMM_LIMIT;
}

static bool varies(const wp_arguments *arguments)
{
    return wp_blocks_vary(&arguments->out) || wp_blocks_vary(&arguments->in);
}

/* Whether only mail can follow its edges. It is then no dearer than the call itself. */
static bool is_sparse(const wp_arguments *arguments)
{
    wp_pattern pattern = arguments->pattern;
    return pattern == WP_NEIGHBOUR_GATHER || pattern == WP_NEIGHBOUR_ALLTOALL ||
           (varies(arguments) && pattern != WP_ALLGATHER && pattern != WP_REDUCE_SCATTER);
}

static bool has_count(const wp_edges *edges)
{
    for (int edge = edges->first; edge < edges->end; edge++) {
        if (wp_edge_count(edges, edge) > 0)
            return true;
        if (!wp_blocks_vary(edges->blocks))
            break;
    }
    return false;
}

static int choose_method(const wp_collective *collective)
{
    const wp_comm *comm = collective->comm;
    if (!wp_mpi.chains || !comm->tracked || (!comm->is_inter && comm->size == 1))
        return WP_BY_NOTHING;
    if (is_sparse(collective->arguments))
        return WP_BY_MAIL;
    /* Without data nobody waits, and so programs get away with leaving such a call out. */
    if (!comm->is_inter && !has_count(&collective->to) && !has_count(&collective->from))
        return WP_BY_NOTHING;
    return wp_needs_twins(comm) ? WP_BY_TWIN : WP_BY_MAIL;
}

WP_INLINE wp_peer *peer_at(const wp_collective *collective, const wp_edges *edges, int edge)
{
    wp_comm *comm = collective->comm;
    int rank = wp_edge_rank(edges, edge);
    if ((rank == comm->rank && !comm->is_inter) || wp_edge_count(edges, edge) <= 0)
        return NULL;
    return wp_comm_peer(comm, rank);
}

/* A datatype can be empty, and then nothing comes though the count says otherwise. */
WP_INLINE wp_peer *source_at(const wp_collective *collective, int edge)
{
    const wp_edges *from = &collective->from;
    wp_peer *peer = peer_at(collective, from, edge);
    return peer && (!from->blocks->form || wp_block_bytes(from->blocks, wp_edge_block(from, edge)))
               ? peer
               : NULL;
}

WP_INLINE uint64_t key_from(uint64_t key, int world_rank)
{
    return wp_hash_word(key, (uint64_t)world_rank);
}

/* Needs the lock. */
WP_INLINE void plan(wp_call *call, wp_collective *collective)
{
    wp_comm *comm = collective->comm;
    wp_edges_of(collective->arguments, comm, &collective->to, &collective->from);
    collective->method = choose_method(collective);
    if (collective->method == WP_BY_NOTHING)
        return;
    collective->key = wp_hash_word(wp_hash_word(comm->id, UINT64_MAX), ++comm->collectives);
    if (call->persistent)
        return;
    collective->chain = wp_outgoing_chain(call);
    if (collective->method != WP_BY_MAIL)
        return;
    uint64_t key = key_from(collective->key, wp_mpi.rank);
    for (int edge = collective->to.first; edge < collective->to.end; edge++) {
        wp_peer *peer = peer_at(collective, &collective->to, edge);
        if (peer)
            wp_courier_send(peer, key, &collective->chain);
    }
}

static WP_COLD void add_barrier(wp_call *call, MPI_Comm handle)
{
    if (handle == MPI_COMM_NULL || call->request)
        return;
    PMPI_Barrier(handle);
    int64_t now_ns = wp_clock_now_ns(&wp_runtime.clock);
    call->event.barrier_ns = now_ns - call->event.begin_ns;
    call->event.begin_ns = now_ns;
}

void wp_collective_begin(wp_call *call, wp_collective *collective, const wp_arguments *arguments)
{
    if (wp_mpi.events && WP_UNLIKELY(wp_observer_wishes.barrier_before[call->id]))
        add_barrier(call, arguments->handle);
    collective->arguments = arguments;
    collective->method = WP_BY_NOTHING;
    WP_LOCKED;
    collective->comm = wp_comm_find(arguments->handle);
    if (collective->comm)
        plan(call, collective);
}

static wp_twin_plan twin_plan(const wp_collective *collective)
{
    static const wp_twin_shape shapes[WP_NEIGHBOUR_ALLTOALL + 1] = {
        [WP_BROADCAST] = WP_TWIN_FROM_ROOT, [WP_SCATTER] = WP_TWIN_FROM_ROOT,
        [WP_REDUCE] = WP_TWIN_TO_ROOT,      [WP_GATHER] = WP_TWIN_TO_ROOT,
        [WP_SCAN] = WP_TWIN_PREFIX,
    };
    return (wp_twin_plan){shapes[collective->arguments->pattern], collective->arguments->root,
                          collective->comm->handle};
}

/* A rank that gives no data keeps nobody waiting. */
static wp_chain twin_contribution(const wp_collective *collective)
{
    return has_count(&collective->to) ? collective->chain : (wp_chain){0};
}

static void run_twin(wp_call *call, const wp_collective *collective)
{
    wp_twin_plan shape = twin_plan(collective);
    wp_chain own = twin_contribution(collective), result = wp_twin_run(&shape, &own);
    if (has_count(&collective->from))
        wp_call_await(call, &result);
}

/* The program's call has done the waiting, so this one's time is all overhead. */
static void follow_with_twin(wp_call *call, const wp_collective *collective)
{
    int64_t begin_ns = wp_clock_now_ns(&wp_runtime.clock);
    run_twin(call, collective);
    wp_add_timed_effort(begin_ns);
}

void wp_meeting_skip(wp_collective *collective, wp_comm *members)
{
    static const wp_arguments meeting = {WP_MEETING, MPI_COMM_NULL, WP_NONE};
    *collective = (wp_collective){&meeting, members, WP_BY_NOTHING};
}

void wp_meeting_begin(wp_call *call, wp_collective *collective, wp_comm *members)
{
    wp_meeting_skip(collective, members);
    if (!members)
        return;
    {
        WP_LOCKED;
        plan(call, collective);
    }
    if (collective->method != WP_BY_TWIN)
        return;
    if (call->request || members->handle == MPI_COMM_NULL)
        wp_call_unmodelled(call);
    else
        run_twin(call, collective);
    collective->method = WP_BY_NOTHING;
}

/* In a meeting, a rank that has not mailed yet was evidently not waited for. */
static void hear(wp_peer *source, uint64_t key, bool is_lenient, wp_chain *chain)
{
    static wp_patience patience = {WP_NS_PER_MS, 0};
    key = key_from(key, source->world_rank);
    wp_chain heard;
    if (WP_LIKELY(!is_lenient)) {
        heard = wp_courier_collect(source, key);
    } else {
        for (int64_t deadline_ns = 0; !wp_courier_find(source, key, &heard);)
            if (source->is_local || !wp_patience_lasts(&patience, &deadline_ns)) {
                wp_courier_forsake(key);
                return;
            }
    }
    wp_chain_merge(chain, &heard);
}

static bool is_lenient(const wp_collective *collective)
{
    /* Open MPI's non-blocking barrier of two groups lets some ranks go before all have come. */
    if (collective->arguments->pattern == WP_BARRIER)
        return collective->comm->is_inter && wp_peers_are_all_local();
    return !collective->from.blocks->form;
}

static void hear_all(wp_call *call, const wp_collective *collective)
{
    WP_LOCKED;
    wp_chain chain = {0};
    for (int edge = collective->from.first; edge < collective->from.end; edge++) {
        wp_peer *source = source_at(collective, edge);
        if (source)
            hear(source, collective->key, is_lenient(collective), &chain);
    }
    wp_call_await(call, &chain);
}

static wp_route *make_route(const wp_call *call, const wp_collective *collective)
{
    const wp_edges *from = &collective->from, *to = &collective->to;
    int most = from->end - from->first + (call->persistent ? to->end - to->first : 0);
    wp_route *route = calloc(1, sizeof *route + (size_t)WP_MAX(most, 0) * sizeof(wp_peer *));
    if (!route)
        return NULL;
    for (int edge = from->first; edge < from->end; edge++) {
        wp_peer *source = source_at(collective, edge);
        if (source)
            route->peers[route->source_count++] = source;
    }
    for (int edge = to->first; call->persistent && edge < to->end; edge++) {
        wp_peer *target = peer_at(collective, to, edge);
        if (target)
            route->peers[route->source_count + route->target_count++] = target;
    }
    return route;
}

static void remember(wp_call *call, const wp_collective *collective, uint64_t bytes)
{
    wp_twin *twin = NULL;
    if (collective->method == WP_BY_TWIN) {
        wp_twin_plan shape = twin_plan(collective);
        if (call->persistent) {
            twin = wp_twin_make_persistent(&shape);
        } else {
            wp_chain own = twin_contribution(collective);
            twin = wp_twin_begin(&shape, &own);
        }
    }
    WP_LOCKED;
    wp_route *route = collective->method == WP_BY_MAIL ? make_route(call, collective) : NULL;
    if (collective->method != WP_BY_NOTHING && !route && !twin)
        wp_runtime_miss_clock();
    bool needed = call->persistent || twin || (route && route->source_count);
    wp_request *request =
        needed ? wp_request_add(call, WP_REQUEST_COLLECTIVE, collective->comm) : NULL;
    if (!request) {
        free(route);
        wp_twin_release(twin);
        return;
    }
    request->active = !call->persistent;
    request->bytes = bytes;
    request->key = collective->key;
    request->route = route;
    request->twin = twin;
    request->is_lenient = is_lenient(collective);
    request->hears = has_count(&collective->from);
}

static WP_COLD void name_world_root(wp_event *event, wp_comm *comm)
{
    WP_LOCKED;
    const wp_peer *root = wp_comm_peer(comm, event->root);
    event->root_world_rank = root ? root->world_rank : WP_NONE;
}

/* Returns its bytes. */
WP_INLINE uint64_t account(wp_call *call, const wp_collective *collective)
{
    const wp_arguments *arguments = collective->arguments;
    uint64_t block_bytes, bytes = wp_edges_bytes(arguments, collective->comm, &collective->to,
                                                 &collective->from, &block_bytes);
    call->bytes += call->persistent ? 0 : bytes;
    if (wp_mpi.events) {
        wp_event_name_comm(&call->event, collective->comm);
        call->event.block_bytes = block_bytes;
        bool is_rooted = arguments->pattern >= WP_BROADCAST && arguments->pattern <= WP_GATHER;
        call->event.root = is_rooted && arguments->root >= 0 ? arguments->root : WP_NONE;
        if (wp_observer_wishes.world_roots && call->event.root != WP_NONE)
            name_world_root(&call->event, collective->comm);
    }
    return bytes;
}

/* For a communicator that wattpath did not see being made. */
static WP_COLD bool adopt(wp_call *call, wp_collective *collective)
{
    WP_LOCKED;
    MPI_Comm handle = collective->arguments->handle;
    collective->comm = handle == MPI_COMM_NULL ? NULL : wp_comm_get(handle);
    if (collective->comm)
        wp_edges_of(collective->arguments, collective->comm, &collective->to, &collective->from);
    else
        wp_call_unmodelled(call);
    return collective->comm != NULL;
}

void wp_collective_end(wp_call *call, wp_collective *collective)
{
    bool is_meeting = collective->arguments->pattern == WP_MEETING;
    if (WP_UNLIKELY(!wp_took_place(call->error))) {
        /* A file that is missing is no fault of the program's, and may be so a million times. */
        if (is_meeting && collective->method == WP_BY_MAIL)
            hear_all(call, collective);
        return;
    }
    if (WP_UNLIKELY(!collective->comm) && !adopt(call, collective))
        return;
    if (WP_UNLIKELY(!collective->comm->tracked))
        wp_call_unmodelled(call);
    uint64_t bytes = account(call, collective);

    /* Open MPI runs collectives of its own for MPI_Comm_idup, and a twin could overtake them. */
    if (WP_UNLIKELY(is_meeting && call->request && collective->method == WP_BY_TWIN))
        wp_call_unmodelled(call);
    else if (call->request && (call->persistent || collective->method != WP_BY_NOTHING))
        remember(call, collective, bytes);
    else if (collective->method == WP_BY_MAIL)
        hear_all(call, collective);
    else if (collective->method == WP_BY_TWIN)
        follow_with_twin(call, collective);
}

wp_chain wp_collective_await(wp_request *request)
{
    wp_chain chain = {0};
    const wp_route *route = request->route;
    for (int i = 0; route && i < route->source_count; i++)
        hear(route->peers[i], request->key, request->is_lenient, &chain);
    if (request->twin && !wp_twin_end(request->twin, &chain) && request->hears)
        wp_runtime_miss_clock();
    return request->hears ? chain : (wp_chain){0};
}

wp_chain wp_collective_restart(wp_call *call, wp_request *request)
{
    wp_chain chain = wp_outgoing_chain(call);
    const wp_route *route = request->route;
    for (int i = 0; route && i < route->target_count; i++)
        wp_courier_send(route->peers[route->source_count + i], key_from(request->key, wp_mpi.rank),
                        &chain);
    return chain;
}
