/* A rank's final chains, or their estimates where the path was followed only in windows. */
#pragma once

#include <stdbool.h>

/* For checkpoints, once a window has ended. It does little if it has lately. Needs the lock. */
void wp_waits_publish_estimate(void);

/* Once no step waits. Writes them into the ledger. Needs the lock. */
void wp_waits_conclude(bool estimates);
