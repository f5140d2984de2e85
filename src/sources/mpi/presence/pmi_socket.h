/*
 * The socket, named by PMI_FD, on which Hydra, Slurm and others serve PMI-1 and PMI-2. MPICH has
 * the client built in and hides its functions, so wattpath speaks the protocol itself.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { WP_PMI_MESSAGE_SIZE = 1024 };

/* Its descriptor; -1 if there is none. */
int wp_pmi_socket(void);

/* The process that made it; 0 if unknown. */
pid_t wp_pmi_server_process(void);

bool wp_pmi_send(int descriptor, const char *data, size_t size);

/* Sends a request, and reads its reply and no more. It adds and removes the version's framing. */
bool wp_pmi_ask(int descriptor, int version, const char *request, char reply[WP_PMI_MESSAGE_SIZE]);

/* Makes wp_pmi_store use this socket, whose server has been greeted in this version of PMI. */
void wp_pmi_store_open(int descriptor, int version);

/* The same socket now has this descriptor. */
void wp_pmi_store_move(int descriptor);
