/* Chains for ranks that share no memory with this one, as messages. All of this needs the lock. */
#pragma once

#include "adapters/mpi/state.h"

/* Never waits. False if the mail is lost. */
bool wp_parcel_send(int world_rank, const wp_mail *mail);

/* The next mail from any rank. False if none has come yet. */
bool wp_parcel_receive(wp_mail *mail);

/* Collective. Whether all ranks have received all that was sent to them. */
bool wp_parcels_are_delivered(void);

/* Once they are delivered. */
void wp_parcels_finish(void);
