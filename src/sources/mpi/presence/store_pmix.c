#include "base/text.h"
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

static bool has(int rank, const char *key)
{
    /* Without this, the server would wait for a key that it lacks. */
    static const wp_pmix_option immediate = {.key = "pmix.immediate",
                                             .value = {.type = WP_PMIX_BOOL, .flag = true}};
    const char *job = getenv("PMIX_NAMESPACE");
    wp_pmix_process owner = {.rank = (uint32_t)rank};
    wp_copy_text(owner.job, sizeof owner.job, job ? job : "");
    wp_pmix_value *value = NULL;
    if (wp_pmix.functions.get(&owner, key, &immediate, 1, &value) != 0)
        return false;
    bool is_present = value->flag;
    free(value);
    return is_present;
}

const wp_store wp_pmix_store = {put, has};
