#include "base/text.h"
#include "sources/mpi/interface/implementation.h"
#include "sources/mpi/interface/pmix_fences.h"
#include "sources/mpi/presence/store.h"

#include <stdlib.h>

static void set(const char *key, bool is_present)
{
    wp_pmix_value value = {.type = WP_PMIX_BOOL, .flag = is_present};
    if (wp_pmix.functions.put(WP_PMIX_GLOBAL, key, &value) == 0)
        wp_pmix.functions.commit();
}

static void put(const char *key)
{
    set(key, true);
}

/* PMIx cannot delete a key. */
void wp_pmix_store_remove(const char *key)
{
    set(key, false);
}

/* Without one of the two options below, the server would wait for a key that it lacks. */
static bool get(int rank, const char *key, const char *option_name)
{
    wp_pmix_option option = {.value = {.type = WP_PMIX_BOOL, .flag = true}};
    wp_copy_text(option.key, sizeof option.key, option_name);
    const char *job = getenv("PMIX_NAMESPACE");
    wp_pmix_process owner = {.rank = (uint32_t)rank};
    wp_copy_text(owner.job, sizeof owner.job, job ? job : "");
    wp_pmix_value *value = NULL;
    if (wp_pmix.functions.get(&owner, key, &option, 1, &value) != 0 || !value)
        return false;
    bool is_present = value->flag;
    free(value);
    return is_present;
}

static bool has(int rank, const char *key)
{
    /*
     * Under Open MPI 5, the fence may leave a node without the others' keys, or with those of an
     * earlier program of the launch. Asking for a key that nobody has fetches all of a rank's anew.
     * The PMIx of Open MPI 4 may not know that option.
     */
    if (wp_is_open_mpi_5())
        get(rank, "wattpath-nothing", "pmix.get.refresh");
    return get(rank, key, "pmix.immediate");
}

const wp_store wp_pmix_store = {put, has};
