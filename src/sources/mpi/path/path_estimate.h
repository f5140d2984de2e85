/* A rank's final chains, or their estimates where the path was followed only in windows. */
#pragma once

#include <stdbool.h>

/* Once no step waits. Writes them into the ledger. Needs the lock. */
void wp_waits_conclude(bool estimates);
