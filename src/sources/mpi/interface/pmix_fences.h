/*
 * The preloaded library passes on the MPI's PMIx fences, and tells the back end of them. That is
 * the one time at which PMIx is running and the ranks have not yet exchanged their keys. wattpath
 * cannot start PMIx earlier itself: Open MPI 5 would then not learn its rank.
 *
 * The types are those of the PMIx standard's binary interface. An MPI with a built-in PMIx installs
 * no header for them.
 */
#pragma once

#include "base/compiler.h"

enum { WP_PMIX_UNDEFINED = 0, WP_PMIX_BOOL = 1, WP_PMIX_GLOBAL = 3 };
#define WP_PMIX_ALL_RANKS (UINT32_MAX - 1)

typedef struct {
    char job[256];
    uint32_t rank;
} wp_pmix_process;

typedef struct {
    uint16_t type;
    union {
        bool flag;
        void *largest[3];
    };
} wp_pmix_value;

typedef struct {
    char key[512];
    uint32_t flags;
    wp_pmix_value value;
} wp_pmix_option;

/* Each gives 0 for success. */
typedef struct {
    int (*put)(uint8_t scope, const char *key, wp_pmix_value *value);
    int (*commit)(void);
    int (*get)(const wp_pmix_process *owner, const char *key, const wp_pmix_option *options,
               size_t option_count, wp_pmix_value **value);
} wp_pmix_functions;

/* `shares_keys`: the fence brings every rank's keys to every node. */
typedef void wp_fence_watcher(bool shares_keys);

typedef struct {
    /* If set, it is called before each fence of the whole job. */
    _Atomic(wp_fence_watcher *) watcher;
    /* Those of the PMIx that the MPI uses; filled in before the watcher is called. */
    wp_pmix_functions functions;
} wp_pmix_link;

WP_EXPORT extern wp_pmix_link wp_pmix;
