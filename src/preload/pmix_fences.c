#include "sources/mpi/interface/pmix_fences.h"

#include "base/scoped.h"
#include "preload/symbols.h"

#include <stdio.h>
#include <string.h>

enum { PMIX_ERROR = -1 };

typedef struct {
    const wp_pmix_process *members;
    size_t member_count;
    const wp_pmix_option *options;
    size_t option_count;
} fence;

static void *find(const char *prefix, const char *name)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%sPMIx_%s", prefix, name);
    return wp_next_symbol(symbol);
}

static bool find_functions(const char *prefix, wp_pmix_functions *functions)
{
    return (functions->put = find(prefix, "Put")) && (functions->commit = find(prefix, "Commit")) &&
           (functions->get = find(prefix, "Get"));
}

static bool is_of_whole_job(const fence *call)
{
    return !call->members || (call->member_count == 1 && call->members->rank == WP_PMIX_ALL_RANKS);
}

/* Only the first option is read, as the size of one differs between versions of PMIx. */
static bool shares_keys(const fence *call)
{
    if (!call->option_count || strcmp(call->options->key, "pmix.collect") != 0)
        return false;
    const wp_pmix_value *value = &call->options->value;
    return value->type == WP_PMIX_UNDEFINED || (value->type == WP_PMIX_BOOL && value->flag);
}

/* Gives the real function. */
static void *before_fence(const char *prefix, const char *name, const fence *call)
{
    WP_KEEP_ERRNO;
    wp_fence_watcher *watcher = atomic_load(&wp_pmix.watcher);
    if (watcher && is_of_whole_job(call) && find_functions(prefix, &wp_pmix.functions))
        watcher(shares_keys(call));
    return find(prefix, name);
}

typedef int blocking_fence(const wp_pmix_process *, size_t, const wp_pmix_option *, size_t);
typedef int nonblocking_fence(const wp_pmix_process *, size_t, const wp_pmix_option *, size_t,
                              void (*)(int, void *), void *);

#define PASS_ON_FENCES(prefix)                                                                     \
    WP_EXPORT blocking_fence prefix##PMIx_Fence;                                                   \
    int prefix##PMIx_Fence(const wp_pmix_process *members, size_t member_count,                    \
                           const wp_pmix_option *options, size_t option_count)                     \
    {                                                                                              \
        const fence call = {members, member_count, options, option_count};                         \
        blocking_fence *next = before_fence(#prefix, "Fence", &call);                              \
        return next ? next(members, member_count, options, option_count) : PMIX_ERROR;             \
    }                                                                                              \
    WP_EXPORT nonblocking_fence prefix##PMIx_Fence_nb;                                             \
    int prefix##PMIx_Fence_nb(const wp_pmix_process *members, size_t member_count,                 \
                              const wp_pmix_option *options, size_t option_count,                  \
                              void (*done)(int, void *), void *context)                            \
    {                                                                                              \
        const fence call = {members, member_count, options, option_count};                         \
        nonblocking_fence *next = before_fence(#prefix, "Fence_nb", &call);                        \
        return next ? next(members, member_count, options, option_count, done, context)            \
                    : PMIX_ERROR;                                                                  \
    }

PASS_ON_FENCES()
/* The PMIx that is built into Open MPI 4. */
PASS_ON_FENCES(OPAL_MCA_PMIX3X_)
