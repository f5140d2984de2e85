#include "sources/mpi/presence/presence.h"

#include "launch/launcher.h"
#include "os/limits.h"
#include "sources/mpi/interface/implementation.h"
#include "sources/mpi/interface/pmix_fences.h"
#include "sources/mpi/presence/pmi_relay.h"
#include "sources/mpi/presence/pmi_socket.h"
#include "sources/mpi/presence/store.h"

#include <stdlib.h>

static const char *const keys[] = {
    [WP_STARTS_UNKNOWN] = "wattpath-session",
    [WP_STARTS_IN_INIT] = "wattpath-init",
    [WP_STARTS_IN_CREATION] = "wattpath-creation",
};

/*
 * On one node, MPICH 5 starts without a fence, and Slurm then shares no key. So ranks on PMI also
 * put this one in the node's store. It is not among the above, as they may never look there.
 */
#define SPARE_KEY "wattpath-spare"

/* A rank uses one store only, so that two ranks either see each other or both do not. */
static struct {
    bool announced[WP_COUNT_OF(keys)];
    bool has_begun, has_withdrawn, uses_spare_key;
    _Atomic(const wp_store *) store;
} own;

static void use_store(const wp_store *store)
{
    const wp_store *none = NULL;
    if (!atomic_compare_exchange_strong(&own.store, &none, store))
        return;
    for (size_t i = 0; i < WP_COUNT_OF(keys); i++)
        if (own.announced[i])
            store->put(keys[i]);
}

static void before_fence(bool shares_keys)
{
    atomic_store(&wp_pmix.watcher, NULL);
    use_store(shares_keys ? &wp_pmix_store : &wp_node_store);
}

static void use_pmi_store(void)
{
    use_store(&wp_pmi_store);
}

/* Hydra, unlike Slurm, lets itself be greeted twice. So it can be reached without a thread. */
static bool greet_hydra(int descriptor)
{
    char reply[WP_PMI_MESSAGE_SIZE];
    if (!getenv("MPI_LOCALNRANKS") || !wp_is_plain_mpich() ||
        !wp_pmi_ask(descriptor, 1, "cmd=init pmi_version=1 pmi_subversion=1", reply))
        return false;
    wp_pmi_store_open(descriptor, 1);
    use_pmi_store();
    return true;
}

/*
 * MPICH 5 uses the socket whenever a session makes a communicator. Another thread could be doing so
 * during the check of presence, and take the replies.
 */
static bool may_share_socket(void)
{
    int version = 0, subversion;
    PMPI_Get_version(&version, &subversion);
    return version < 5 || !own.announced[WP_STARTS_UNKNOWN];
}

static bool reach_pmi(void)
{
    int descriptor = wp_pmi_socket();
    if (descriptor < 0 || !may_share_socket())
        return false;
    if (own.announced[WP_STARTS_IN_INIT])
        wp_node_store.put(SPARE_KEY);
    return (!wp_limit_on_threads() && wp_pmi_relay_start(descriptor, use_pmi_store)) ||
           greet_hydra(descriptor);
}

static void choose_store(void)
{
    bool has_pmix = getenv("PMIX_NAMESPACE");
    if (has_pmix)
        atomic_store(&wp_pmix.watcher, before_fence);
    if (!reach_pmi() && !has_pmix)
        use_store(&wp_node_store);
}

void wp_presence_announce(wp_presence presence)
{
    if (own.announced[presence] || wp_launch_from_environment().size == 1)
        return;
    own.announced[presence] = true;
    const wp_store *store = own.store;
    if (store)
        store->put(keys[presence]);
    else if (!own.has_begun)
        choose_store();
    own.has_begun = true;
}

void wp_presence_mpi_started(void)
{
    wp_pmi_relay_stop();
}

wp_sight wp_presence_sight(int own_rank)
{
    if (!own.store)
        return WP_SEES_NOBODY;
    if (wp_presence_of(own_rank) != WP_ABSENT)
        return own.store == &wp_node_store ? WP_SEES_NODE : WP_SEES_JOB;
    /* A rank that misses its own key is in a job whose MPI has not had the keys shared. */
    own.uses_spare_key = wp_node_store.has(own_rank, SPARE_KEY);
    return own.uses_spare_key ? WP_SEES_NODE : WP_SEES_NOBODY;
}

wp_presence wp_presence_of(int rank)
{
    if (own.uses_spare_key)
        return wp_node_store.has(rank, SPARE_KEY) ? WP_STARTS_IN_INIT : WP_ABSENT;
    const wp_store *store = own.store;
    if (store->has(rank, keys[WP_STARTS_IN_INIT]))
        return WP_STARTS_IN_INIT;
    if (store->has(rank, keys[WP_STARTS_IN_CREATION]))
        return WP_STARTS_IN_CREATION;
    return store->has(rank, keys[WP_STARTS_UNKNOWN]) ? WP_STARTS_UNKNOWN : WP_ABSENT;
}

bool wp_presence_is_in_other_store(int rank)
{
    return wp_node_store.has(rank, SPARE_KEY) || wp_node_store.has(rank, keys[WP_STARTS_UNKNOWN]);
}

void wp_presence_withdraw(void)
{
    wp_node_store_clear();
    for (size_t i = 0; i < WP_COUNT_OF(keys); i++)
        if (own.announced[i] && !own.has_withdrawn && own.store == &wp_pmix_store)
            wp_pmix_store_remove(keys[i]);
    own.has_withdrawn = true;
}
