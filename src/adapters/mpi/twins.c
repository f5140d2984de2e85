#include "adapters/mpi/twins.h"

#include "adapters/mpi/courier.h"

#include <stdlib.h>

struct wp_twin {
    wp_twin *next_leftover;
    MPI_Request request;
    bool running;
    wp_mail out, in;
};

static struct {
    MPI_Datatype type;
    MPI_Op merge;
    wp_twin *leftovers; /* nobody wants their results, but MPI still has their buffers */
    wp_patience patience;
} twins = {.patience = {100 * WP_NS_PER_MS, 100 * WP_NS_PER_US}};

static void merge_mail(wp_mail *mail, const wp_mail *other)
{
    mail->key = WP_MAX(mail->key, other->key);
    wp_chain_merge(&mail->chain, &other->chain);
}

static void merge_all(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        /* MPI aligns its buffers for the type that it knows, which is bytes. */
        wp_mail mail, other;
        __builtin_memcpy(&other, (char *)in + i * sizeof other, sizeof other);
        __builtin_memcpy(&mail, (char *)in_out + i * sizeof mail, sizeof mail);
        merge_mail(&mail, &other);
        __builtin_memcpy((char *)in_out + i * sizeof mail, &mail, sizeof mail);
    }
}

void wp_twins_start(void)
{
    PMPI_Type_contiguous(sizeof(wp_mail), MPI_BYTE, &twins.type);
    PMPI_Type_commit(&twins.type);
    PMPI_Op_create(merge_all, true, &twins.merge);
}

/* The blocking, non-blocking and persistent forms differ in their names and last arguments. */
#define CALL_FOR_SHAPE(plan, twin, allreduce, broadcast, reduce, scan, ...)                        \
    ((plan)->shape == WP_TWIN_ALL                                                                  \
         ? allreduce(&(twin)->out, &(twin)->in, 1, twins.type, twins.merge, __VA_ARGS__)           \
     : (plan)->shape == WP_TWIN_FROM_ROOT                                                          \
         ? broadcast(&(twin)->in, 1, twins.type, (plan)->root, __VA_ARGS__)                        \
     : (plan)->shape == WP_TWIN_TO_ROOT                                                            \
         ? reduce(&(twin)->out, &(twin)->in, 1, twins.type, twins.merge, (plan)->root,             \
                  __VA_ARGS__)                                                                     \
         : scan(&(twin)->out, &(twin)->in, 1, twins.type, twins.merge, __VA_ARGS__))

static void load(wp_twin *twin, const wp_chain *own)
{
    twin->out = twin->in = (wp_mail){.chain = *own};
}

wp_chain wp_twin_run(const wp_twin_plan *plan, const wp_chain *own)
{
    wp_twin twin;
    load(&twin, own);
    if (CALL_FOR_SHAPE(plan, &twin, PMPI_Allreduce, PMPI_Bcast, PMPI_Reduce, PMPI_Scan,
                       plan->comm) == MPI_SUCCESS)
        return twin.in.chain;
    wp_runtime_miss_clock();
    return *own;
}

void wp_twin_agree(MPI_Comm comm, bool is_inter, wp_mail *mail)
{
    /* Across an inter-communicator, each group gets only what the other has put in. */
    for (int round = 0; round <= is_inter; round++) {
        wp_mail result = *mail;
        PMPI_Allreduce(mail, &result, 1, twins.type, twins.merge, comm);
        merge_mail(mail, &result);
    }
}

wp_twin *wp_twin_begin(const wp_twin_plan *plan, const wp_chain *own)
{
    /* The other ranks count on this one, with or without memory. */
    static wp_twin spare;
    wp_twin *made = calloc(1, sizeof *made), *twin = made ? made : &spare;
    load(twin, own);
    twin->running = CALL_FOR_SHAPE(plan, twin, PMPI_Iallreduce, PMPI_Ibcast, PMPI_Ireduce,
                                   PMPI_Iscan, plan->comm, &twin->request) == MPI_SUCCESS;
    if (!twin->running)
        twin->request = MPI_REQUEST_NULL;
    return made;
}

wp_twin *wp_twin_make_persistent(const wp_twin_plan *plan)
{
    wp_twin *twin = calloc(1, sizeof *twin);
    if (!twin)
        return NULL;
    twin->request = MPI_REQUEST_NULL;
#if MPI_VERSION >= 4
    CALL_FOR_SHAPE(plan, twin, PMPI_Allreduce_init, PMPI_Bcast_init, PMPI_Reduce_init,
                   PMPI_Scan_init, plan->comm, MPI_INFO_NULL, &twin->request);
#elif defined OMPI_HAVE_MPI_EXT_PCOLLREQ
    CALL_FOR_SHAPE(plan, twin, PMPIX_Allreduce_init, PMPIX_Bcast_init, PMPIX_Reduce_init,
                   PMPIX_Scan_init, plan->comm, MPI_INFO_NULL, &twin->request);
#else
    (void)plan;
#endif
    return twin;
}

static bool is_over(wp_twin *twin)
{
    int done = 0;
    if (twin->running &&
        (PMPI_Test(&twin->request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done))
        twin->running = false;
    return !twin->running;
}

void wp_twin_restart(wp_twin *twin, const wp_chain *own)
{
    if (twin->request == MPI_REQUEST_NULL)
        return;
    /* This waits only for what the program's own last start has waited for. */
    if (twin->running)
        PMPI_Wait(&twin->request, MPI_STATUS_IGNORE);
    load(twin, own);
    twin->running = PMPI_Start(&twin->request) == MPI_SUCCESS;
}

bool wp_twin_end(wp_twin *twin, wp_chain *chain)
{
    for (int64_t deadline_ns = 0; !is_over(twin);)
        if (!wp_patience_lasts(&twins.patience, &deadline_ns))
            return false;
    *chain = twin->in.chain;
    return true;
}

static void destroy(wp_twin *twin)
{
    if (twin->request != MPI_REQUEST_NULL)
        PMPI_Request_free(&twin->request);
    free(twin);
}

void wp_twin_release(wp_twin *twin)
{
    if (twin) {
        twin->next_leftover = twins.leftovers;
        twins.leftovers = twin;
    }
    for (wp_twin **link = &twins.leftovers; (twin = *link);) {
        if (is_over(twin)) {
            *link = twin->next_leftover;
            destroy(twin);
        } else {
            link = &twin->next_leftover;
        }
    }
}

void wp_twins_finish(void)
{
    int64_t deadline_ns = wp_monotonic_ns() + WP_NS_PER_S;
    while (twins.leftovers && wp_monotonic_ns() < deadline_ns)
        wp_twin_release(NULL);
    PMPI_Op_free(&twins.merge);
    PMPI_Type_free(&twins.type);
}
