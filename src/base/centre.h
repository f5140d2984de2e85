/*
 * The variables of a task that wattpath measures because its centre asks for it, not its user. See
 * docs/centre.md. The centre's settings have this prefix too, so that the user's own have no
 * effect.
 */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#define WP_CENTRE_PREFIX "WATTPATH_CENTRE_"

/* From the prolog: the wattpath command, and the keys of its configuration. */
#define WP_CENTRE_COMMAND WP_CENTRE_PREFIX "COMMAND"
#define WP_CENTRE_LIBRARY WP_CENTRE_PREFIX "LIBRARY"
#define WP_CENTRE_SYSLOG WP_CENTRE_PREFIX "SYSLOG"
#define WP_CENTRE_SKIP WP_CENTRE_PREFIX "SKIP"
#define WP_CENTRE_PATIENCE WP_CENTRE_PREFIX "PATIENCE"

/* From that command, for the task and all that it starts. */
#define WP_CENTRE_ON WP_CENTRE_PREFIX "ON"

static inline bool wp_serves_centre(void)
{
    return getenv(WP_CENTRE_ON);
}
