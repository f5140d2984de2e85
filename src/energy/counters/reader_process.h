/* Starts lib/wattpath/sensor-reader so that the measured program does not notice. */
#pragma once

/*
 * Gives a socket to it, or -1 with errno set. `words` end in NULL, and the first is filled in here.
 * The reader is no child of this process, and neither its start nor its end raises SIGCHLD.
 */
int wp_reader_process_start(char **words);
