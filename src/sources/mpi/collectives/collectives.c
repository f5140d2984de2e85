#include "sources/mpi/collectives/collectives.h"

#include "sources/mpi/collectives/relays.h"

#include <stdlib.h>

/* Up to this many ranks send their chains each to each. */
enum { FEW_RANKS = 4 };

/* How the chains of a persistent collective go at each start. */
typedef struct wp_route {
    wp_channel channel;
    bool is_relayed, gives;
    wp_relay_shape shape;
    int root;
    int source_count, target_count;
    wp_peer *peers[]; /* in that order */
} wp_route;

static bool varies(const wp_collective_arguments *arguments)
{
    return wp_blocks_vary(&arguments->out) || wp_blocks_vary(&arguments->in);
}

/* Whether no tree can follow its edges. To go along each is then no dearer than the call itself. */
static bool is_sparse(const wp_collective_arguments *arguments)
{
    wp_pattern pattern = arguments->pattern;
    return pattern == WP_NEIGHBOUR_GATHER || pattern == WP_NEIGHBOUR_ALLTOALL ||
           (varies(arguments) && pattern != WP_ALLGATHER && pattern != WP_REDUCE_SCATTER);
}

/* By its bytes: one end may describe nothing by a count of 0, and the other by an empty type. */
WP_INLINE bool carries(const wp_edges *edges, int edge)
{
    return !edges->blocks->form || wp_block_bytes(edges->blocks, wp_edge_block(edges, edge));
}

WP_INLINE bool carries_any(const wp_edges *edges)
{
    for (int edge = edges->first; edge < edges->end; edge++) {
        if (carries(edges, edge))
            return true;
        if (!wp_blocks_vary(edges->blocks))
            break;
    }
    return false;
}

/* Whether its bytes can be told without asking MPI about a type that it has yet to accept. */
static bool has_known_sizes(const wp_edges *edges)
{
    const wp_blocks *blocks = edges->blocks;
    return edges->first >= edges->end || !blocks->form ||
           (!blocks->types && wp_type_is_known(blocks->type));
}

WP_INLINE int choose_method(const wp_collective *collective)
{
    const wp_comm *comm = collective->comm;
    if (!wp_mpi.chains || !comm->tracked || (!comm->is_inter && comm->size == 1))
        return WP_BY_NOTHING;
    if (is_sparse(collective->arguments))
        return WP_BY_MESSAGE;
    /* Without data nobody waits, and so programs get away with leaving such a call out. */
    if (!comm->is_inter && !carries_any(&collective->to) && !carries_any(&collective->from))
        return WP_BY_NOTHING;
    return WP_MAX(comm->size, comm->peer_count) > FEW_RANKS ? WP_BY_TREE : WP_BY_MESSAGE;
}

WP_INLINE wp_peer *peer_at(const wp_collective *collective, const wp_edges *edges, int edge)
{
    wp_comm *comm = collective->comm;
    int rank = wp_edge_rank(edges, edge);
    if ((rank == comm->rank && !comm->is_inter) || rank < 0 || !carries(edges, edge))
        return NULL;
    return wp_comm_peer(comm, rank);
}

static wp_relay_shape shape_of(const wp_collective *collective)
{
    static const wp_relay_shape shapes[WP_NEIGHBOUR_ALLTOALL + 1] = {
        [WP_BROADCAST] = WP_FROM_ROOT, [WP_SCATTER] = WP_FROM_ROOT,   [WP_REDUCE] = WP_TO_ROOT,
        [WP_GATHER] = WP_TO_ROOT,      [WP_SCAN] = WP_TO_LATER_RANKS,
    };
    /* In the root's group, only the root itself knows that it is. */
    return collective->comm->is_inter ? WP_ALL_TO_ALL : shapes[collective->arguments->pattern];
}

static wp_channel next_channel(wp_comm *comm)
{
    uint64_t key = wp_hash_word(wp_hash_word(comm->id, UINT64_MAX), ++comm->collectives);
    return (wp_channel){key, WP_COLLECTIVE_COUNTER};
}

/* A rank that gives no data keeps nobody waiting. */
WP_INLINE wp_deferred contribution(const wp_call *call, bool gives)
{
    return gives && wp_path_is_followed() ? wp_call_chain(call) : (wp_deferred){0};
}

/* Hands out this rank's chain, once the method is chosen. Needs the lock. */
WP_INLINE void begin_chains(wp_call *call, wp_collective *collective)
{
    wp_comm *comm = collective->comm;
    if (collective->method == WP_BY_NOTHING)
        return;
    collective->channel = next_channel(comm);
    if (call->persistent)
        return;
    if (collective->method == WP_BY_TREE) {
        wp_deferred own = contribution(call, carries_any(&collective->to));
        collective->relayed = wp_relay(comm, shape_of(collective), collective->arguments->root,
                                       !comm->is_inter, collective->channel, &own);
        if (!wp_path_is_followed())
            collective->relayed.marks = WP_CHAIN_PARTIAL;
        if (collective->relayed.step)
            wp_step_hold(collective->relayed.step, 0);
        return;
    }
    for (int edge = collective->to.first; edge < collective->to.end; edge++) {
        wp_peer *peer = peer_at(collective, &collective->to, edge);
        if (peer)
            wp_call_send_chain(call, peer, collective->channel, 0);
    }
}

/*
 * A chain that leaves before the call is there when the others return. One that is not followed yet
 * waits until after the call, since a window may begin meanwhile. Needs the lock.
 */
WP_INLINE void plan(wp_call *call, wp_collective *collective)
{
    wp_edges_of(collective->arguments, collective->comm, &collective->to, &collective->from);
    if (!wp_path_is_followed() || !has_known_sizes(&collective->to) ||
        !has_known_sizes(&collective->from))
        return;
    collective->method = choose_method(collective);
    begin_chains(call, collective);
}

static WP_COLD void add_barrier(wp_call *call, MPI_Comm handle)
{
    if (handle == MPI_COMM_NULL || call->request)
        return;
    PMPI_Barrier(handle);
    int64_t now_ns = wp_clock_now_ns(&wp_recorder.clock);
    call->event.barrier_ns = now_ns - call->event.begin_ns;
    call->event.begin_ns = now_ns;
}

void wp_collective_begin(wp_call *call, wp_collective *collective,
                         const wp_collective_arguments *arguments)
{
    if (wp_mpi.events && WP_UNLIKELY(wp_source_needs.barrier_before[call->id]))
        add_barrier(call, arguments->handle);
    collective->arguments = arguments;
    collective->method = WP_NOT_BEGUN;
    WP_LOCKED;
    collective->comm = wp_comm_find(arguments->handle);
    if (collective->comm)
        plan(call, collective);
}

void wp_loose_skip(wp_collective *collective, wp_comm *members)
{
    static const wp_collective_arguments loose = {WP_LOOSE, MPI_COMM_NULL, WP_NONE};
    *collective = (wp_collective){&loose, members, WP_BY_NOTHING};
}

void wp_loose_begin(wp_call *call, wp_collective *collective, wp_comm *members)
{
    wp_loose_skip(collective, members);
    if (!members)
        return;
    collective->method = WP_NOT_BEGUN;
    WP_LOCKED;
    plan(call, collective);
}

void wp_founders_join(wp_call *call, MPI_Comm made)
{
    WP_LOCKED;
    wp_comm *comm = wp_mpi.chains ? wp_comm_find(made) : NULL;
    if (!comm || !comm->tracked)
        return;
    wp_call_has_waited(call);
    wp_deferred own = contribution(call, true);
    wp_deferred all = wp_relay(comm, WP_ALL_TO_ALL, WP_NONE, true, next_channel(comm), &own);
    wp_call_await(call, &all);
}

/* Whether MPI may let a rank go before the others have come. */
static bool is_lenient(const wp_collective *collective)
{
    /* Open MPI's non-blocking barrier of two groups does. */
    if (collective->arguments->pattern == WP_BARRIER)
        return collective->comm->is_inter;
    return !collective->from.blocks->form;
}

WP_INLINE void await(wp_call *call, const wp_collective *collective, const wp_deferred *chain)
{
    if (is_lenient(collective))
        wp_call_await_if_earlier(call, *chain);
    else
        wp_call_await(call, chain);
}

static void hear_all(wp_call *call, const wp_collective *collective)
{
    if (collective->method == WP_BY_TREE) {
        await(call, collective, &collective->relayed);
        return;
    }
    for (int edge = collective->from.first; edge < collective->from.end; edge++) {
        wp_peer *source = peer_at(collective, &collective->from, edge);
        wp_deferred chain;
        if (source && wp_chain_expect(source, collective->channel, NULL, &chain))
            await(call, collective, &chain);
    }
}

static wp_route *make_route(const wp_call *call, const wp_collective *collective)
{
    const wp_edges *from = &collective->from, *to = &collective->to;
    bool is_relayed = collective->method == WP_BY_TREE;
    int most =
        is_relayed ? 0 : from->end - from->first + (call->persistent ? to->end - to->first : 0);
    wp_route *route = calloc(1, sizeof *route + (size_t)WP_MAX(most, 0) * sizeof(wp_peer *));
    if (!route) {
        wp_miss_chain();
        return NULL;
    }
    *route = (wp_route){collective->channel, is_relayed, carries_any(to), shape_of(collective),
                        collective->arguments->root};
    for (int edge = from->first; !is_relayed && edge < from->end; edge++) {
        wp_peer *source = peer_at(collective, from, edge);
        if (source)
            route->peers[route->source_count++] = source;
    }
    for (int edge = to->first; !is_relayed && call->persistent && edge < to->end; edge++) {
        wp_peer *target = peer_at(collective, to, edge);
        if (target)
            route->peers[route->source_count + route->target_count++] = target;
    }
    return route;
}

/* Chains are counted as a collective starts, since it may complete in any order. */
static void expect_sources(wp_request *request)
{
    const wp_route *route = request->route;
    wp_deferred all = {0}, chain;
    for (int i = 0; i < route->source_count; i++)
        if (wp_chain_expect(route->peers[i], route->channel, NULL, &chain))
            wp_deferred_merge(&all, &chain);
    if (wp_path_is_followed())
        wp_request_keep_chain(request, &all);
}

/* For a call with a request. The other loose collectives are those of files. */
static bool is_idup(const wp_collective *collective)
{
    return collective->arguments->pattern == WP_LOOSE &&
           collective->arguments->handle != MPI_COMM_NULL;
}

static void remember(wp_call *call, const wp_collective *collective, bool hears, uint64_t bytes)
{
    wp_request *request = wp_request_add(call, WP_REQUEST_COLLECTIVE, collective->comm);
    if (!request)
        return;
    request->active = !call->persistent;
    request->bytes = bytes;
    request->route = collective->method == WP_BY_NOTHING ? NULL : make_route(call, collective);
    request->is_lenient = hears && is_lenient(collective);
    request->hears = hears;
    request->is_idup = is_idup(collective);
    wp_mpi.open_idups += request->is_idup;
    if (call->persistent || !request->route)
        return;
    if (collective->method == WP_BY_TREE)
        wp_request_keep_chain(request, &collective->relayed);
    else
        expect_sources(request);
}

void wp_collective_restart(wp_call *call, wp_request *request)
{
    wp_route *route = request->route;
    if (!route)
        return;
    route->channel.key = wp_hash_word(route->channel.key, 1);
    if (route->is_relayed) {
        wp_deferred own = contribution(call, route->gives);
        wp_deferred relayed = wp_relay(request->comm, route->shape, route->root,
                                       !request->comm->is_inter, route->channel, &own);
        if (wp_path_is_followed())
            wp_request_keep_chain(request, &relayed);
        return;
    }
    for (int i = 0; i < route->target_count; i++)
        wp_call_send_chain(call, route->peers[route->source_count + i], route->channel, 0);
    expect_sources(request);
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
    const wp_collective_arguments *arguments = collective->arguments;
    uint64_t block_bytes, bytes = wp_edges_bytes(arguments, collective->comm, &collective->to,
                                                 &collective->from, &block_bytes);
    call->bytes += call->persistent ? 0 : bytes;
    if (wp_mpi.events) {
        wp_event_name_comm(&call->event, collective->comm);
        call->event.block_bytes = block_bytes;
        bool is_rooted = arguments->pattern >= WP_BROADCAST && arguments->pattern <= WP_GATHER;
        call->event.root = is_rooted && arguments->root >= 0 ? arguments->root : WP_NONE;
        if (wp_source_needs.world_roots && call->event.root != WP_NONE)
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

WP_INLINE void end_chains(wp_call *call, wp_collective *collective, uint64_t bytes)
{
    WP_LOCKED;
    bool has_begun = collective->method != WP_NOT_BEGUN;
    if (!has_begun)
        collective->method = choose_method(collective);
    bool hears = collective->method != WP_BY_NOTHING && carries_any(&collective->from);
    if (hears && !call->request)
        wp_call_has_waited(call);
    if (!has_begun)
        begin_chains(call, collective);
    if (call->request && call->error == MPI_SUCCESS &&
        (call->persistent || hears || (wp_mpi.chains && is_idup(collective))))
        remember(call, collective, hears, bytes);
    else if (hears && !call->request)
        hear_all(call, collective);
}

void wp_collective_end(wp_call *call, wp_collective *collective)
{
    if (WP_LIKELY(wp_took_place(call->error)) &&
        (WP_LIKELY(collective->comm) || adopt(call, collective))) {
        if (WP_UNLIKELY(!collective->comm->tracked))
            wp_call_unmodelled(call);
        end_chains(call, collective, account(call, collective));
    } else if (collective->comm && collective->arguments->pattern == WP_LOOSE) {
        /* A file that is missing is no fault of the program's, and may be so a million times. */
        end_chains(call, collective, 0);
    }
    if (collective->method == WP_BY_TREE && !call->persistent && collective->relayed.step)
        wp_step_hold(0, collective->relayed.step);
    wp_call_dispatch(call);
}
