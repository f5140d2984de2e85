/*
 * A centre's folder of results is no choice of the user's, so no job waits for it longer than the
 * centre's `patience`. For that, a thread does the work on its files. Outside a centre's
 * measurement, and where no thread may start, the caller does it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* It may outlast the call, so it gets copies, and must use nothing else that does not last. */
typedef void wp_file_work(void *request, const char *data);

/*
 * False if the work was given up. `request` is then unchanged, and later calls fail at once until
 * that work has ended. One thread at a time.
 */
bool wp_within_patience(wp_file_work *work, void *request, size_t request_size, const char *data,
                        size_t data_size);

/* Ends that thread, if there is one and it is idle. */
void wp_patience_end(void);
