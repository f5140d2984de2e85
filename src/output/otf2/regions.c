#include "output/otf2/regions.h"

#include "analysis/parts/lists.h"

#include <strings.h>

static bool is_spelled(const char *name, const char *stem, const char *ending)
{
    size_t length = strlen(stem), more = strlen(ending);
    return strncasecmp(name, stem, length) == 0 && strncmp(name + length, ending, more) == 0 &&
           (!name[length + more] || strcmp(name + length + more, "_c") == 0);
}

/* OTF2 knows only the standard's first kinds of collective. */
static void find_operation(wp_otf2_region *region)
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
    const char *prefix_end = strchr(region->name->text, '_');
    for (size_t i = 0; prefix_end && i < WP_COUNT_OF(names); i++) {
        const char *name = prefix_end + 1;
        bool blocks = is_spelled(name, names[i], "");
        if (blocks || is_spelled(name, names[i], "_init") ||
            (*name == 'I' && is_spelled(name + 1, names[i], ""))) {
            region->operation = (OTF2_CollectiveOp)i;
            region->blocks = blocks;
        }
    }
}

OTF2_RegionRole wp_otf2_role_of(OTF2_CollectiveOp operation)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return OTF2_REGION_ROLE_BARRIER;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return OTF2_REGION_ROLE_COLL_ONE2ALL;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
        return OTF2_REGION_ROLE_COLL_ALL2ONE;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
    case OTF2_UNDEFINED_TYPE:
        return OTF2_REGION_ROLE_COLL_OTHER;
    default:
        return OTF2_REGION_ROLE_COLL_ALL2ALL;
    }
}

/* Locks have no role of their own, being functions of the runtime. */
static OTF2_RegionRole role_of_mutex(const char *name)
{
    return strstr(name, "critical")  ? OTF2_REGION_ROLE_CRITICAL
           : strstr(name, "ordered") ? OTF2_REGION_ROLE_ORDERED
           : strstr(name, "atomic")  ? OTF2_REGION_ROLE_ATOMIC
                                     : OTF2_REGION_ROLE_WRAPPER;
}

static OTF2_RegionRole role_of(const wp_otf2_region *region)
{
    const char *name = region->name->text;
    switch (region->name->kind) {
    case WP_LABEL_TRANSFER:
        return OTF2_REGION_ROLE_POINT2POINT;
    case WP_LABEL_COLLECTIVE:
        return wp_otf2_role_of(region->operation);
    case WP_LABEL_TEAM:
        return OTF2_REGION_ROLE_PARALLEL;
    case WP_TRACE_OPENMP_PARALLEL:
        return OTF2_REGION_ROLE_IMPLICIT_BARRIER;
    case WP_TRACE_OPENMP_BARRIER:
        return strstr(name, "barrier") ? OTF2_REGION_ROLE_BARRIER
                                       : OTF2_REGION_ROLE_IMPLICIT_BARRIER;
    case WP_TRACE_OPENMP_TASK:
        return OTF2_REGION_ROLE_TASK;
    case WP_TRACE_OPENMP_TASKWAIT:
        return OTF2_REGION_ROLE_TASK_WAIT;
    case WP_TRACE_OPENMP_MUTEX:
        return role_of_mutex(name);
    case WP_TRACE_REGION:
    case WP_TRACE_OTHER_SCOPE:
        return OTF2_REGION_ROLE_CODE;
    default:
        return OTF2_REGION_ROLE_FUNCTION;
    }
}

static OTF2_Paradigm paradigm_of(int kind)
{
    return kind >= WP_LABEL_CALL              ? OTF2_PARADIGM_MPI
           : kind >= WP_TRACE_OPENMP_PARALLEL ? OTF2_PARADIGM_OPENMP
           : kind == WP_TRACE_FUNCTION        ? OTF2_PARADIGM_COMPILER
                                              : OTF2_PARADIGM_USER;
}

const wp_otf2_region *wp_otf2_region_of(wp_otf2_regions *self, const wp_label *name,
                                        const wp_place_record *at)
{
    const wp_label *place = at ? wp_label_of_place(&self->places, at) : NULL;
    if (!name || (at && !place))
        return NULL;
    uint64_t key = (uint64_t)name->number << 32 | (place ? place->number + 1 : 0);
    wp_otf2_region *region = wp_map_get(&self->by_key, key);
    if (region || !(region = WP_ADD_KEYED(self->list, &self->by_key, key, sizeof *region)))
        return region;
    *region = (wp_otf2_region){(uint32_t)self->list.count - 1, name, place, OTF2_UNDEFINED_TYPE};
    if (name->kind == WP_LABEL_COLLECTIVE)
        find_operation(region);
    region->role = role_of(region);
    region->paradigm = paradigm_of(name->kind);
    return region;
}

void wp_otf2_regions_release(wp_otf2_regions *self)
{
    wp_labels_release(&self->names);
    wp_labels_release(&self->places);
    wp_map_clear(&self->by_key, free);
    free(self->list.items);
}
