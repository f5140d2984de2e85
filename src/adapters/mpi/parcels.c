#include "adapters/mpi/parcels.h"

#include "base/list.h"

#include <stdlib.h>

enum {
    MAIL_TAG = 0,
    /* Older than this many, a send has nearly always finished, and testing it costs nothing. */
    RECENT_PARCELS = 32,
    PARCEL_LIMIT = 1 << 16
};

typedef struct {
    wp_link link;
    MPI_Request request;
    wp_mail mail;
} parcel;

static struct {
    wp_list outgoing; /* the oldest first */
    size_t outgoing_count;
    parcel incoming;
    bool listening;
    int64_t balance; /* sent, less received */
} parcels;

static bool is_done(parcel *candidate)
{
    int done = 0;
    return PMPI_Test(&candidate->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done;
}

static parcel *find_free_parcel(void)
{
    for (int tries = 0; tries < 2 && parcels.outgoing_count >= RECENT_PARCELS; tries++) {
        parcel *oldest = WP_CONTAINER_OF(parcels.outgoing.first, parcel, link);
        wp_list_remove(&parcels.outgoing, &oldest->link);
        if (is_done(oldest))
            return oldest;
        wp_list_append(&parcels.outgoing, &oldest->link);
    }
    parcel *fresh = parcels.outgoing_count < PARCEL_LIMIT ? malloc(sizeof *fresh) : NULL;
    parcels.outgoing_count += fresh != NULL;
    return fresh;
}

bool wp_parcel_send(int world_rank, const wp_mail *mail)
{
    parcel *next = find_free_parcel();
    if (!next)
        return false;
    next->mail = *mail;
    bool sent = PMPI_Isend(&next->mail, sizeof next->mail, MPI_BYTE, world_rank, MAIL_TAG,
                           wp_mpi.world, &next->request) == MPI_SUCCESS;
    if (!sent)
        next->request = MPI_REQUEST_NULL;
    wp_list_append(&parcels.outgoing, &next->link);
    parcels.balance += sent;
    return sent;
}

bool wp_parcel_receive(wp_mail *mail)
{
    parcel *incoming = &parcels.incoming;
    if (!parcels.listening)
        parcels.listening =
            PMPI_Irecv(&incoming->mail, sizeof incoming->mail, MPI_BYTE, MPI_ANY_SOURCE, MAIL_TAG,
                       wp_mpi.world, &incoming->request) == MPI_SUCCESS;
    if (!parcels.listening || !is_done(incoming))
        return false;
    parcels.listening = false;
    parcels.balance--;
    *mail = incoming->mail;
    return true;
}

bool wp_parcels_are_delivered(void)
{
    int64_t balance = 0;
    PMPI_Allreduce(&parcels.balance, &balance, 1, MPI_INT64_T, MPI_SUM, wp_mpi.world);
    return balance == 0;
}

void wp_parcels_finish(void)
{
    if (parcels.listening) {
        PMPI_Cancel(&parcels.incoming.request);
        PMPI_Wait(&parcels.incoming.request, MPI_STATUS_IGNORE);
    }
    for (wp_link *link = parcels.outgoing.first, *next; link; link = next) {
        next = link->next;
        parcel *sent = WP_CONTAINER_OF(link, parcel, link);
        PMPI_Wait(&sent->request, MPI_STATUS_IGNORE);
        free(sent);
    }
    parcels.outgoing = (wp_list){0};
}
