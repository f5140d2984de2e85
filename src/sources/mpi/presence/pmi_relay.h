/*
 * Slurm takes one greeting on the PMI socket, in the version of PMI that the MPI will speak, and no
 * request before it. So wattpath has to speak after the MPI's greeting and before its fence, both
 * of which lie inside MPI_Init. For that call, a thread stands between the MPI and the socket.
 */
#pragma once

#include <stdbool.h>

/* If the MPI greets the server, that thread opens wp_pmi_store and then calls `on_open`. */
bool wp_pmi_relay_start(int descriptor, void (*on_open)(void));

/* Gives the socket back to the MPI, which must not be using it. Does nothing without a relay. */
void wp_pmi_relay_stop(void);
