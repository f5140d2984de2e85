/*
 * A store is a place outside MPI in which a rank leaves keys for the other ranks. What a rank has
 * put there before a call that connects all ranks, each of them finds after that call.
 */
#pragma once

#include <stdbool.h>

typedef struct {
    /* For the calling rank. A failure shows as a key that nobody finds. */
    void (*put)(const char *key);
    /* Never waits for the key. */
    bool (*has)(int rank, const char *key);
} wp_store;

/* The launcher's PMIx server, through the MPI's own connection. */
extern const wp_store wp_pmix_store;

/* The launcher's PMI-1 or PMI-2 server, on the MPI's own socket. No other thread may use that. */
extern const wp_store wp_pmi_store;

/* Names of abstract sockets. It holds the keys of this node's ranks only. */
extern const wp_store wp_node_store;

/* Takes this rank's keys out of wp_node_store. */
void wp_node_store_clear(void);

/* Takes one of this rank's keys out of wp_pmix_store. */
void wp_pmix_store_remove(const char *key);
