/* `wattpath run` as a centre's prolog has it: silent, and it never refuses. */
#pragma once

/* Does not return if the hook has called. Otherwise the command is the user's own from here on. */
void wp_serve_centre_if_asked(char **arguments);
