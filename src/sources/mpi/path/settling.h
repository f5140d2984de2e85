/* Brings in the chains that still run behind the program when the measurement ends. */
#pragma once

/* Collective. The path is not followed afterwards. */
void wp_settle_chains(void);
