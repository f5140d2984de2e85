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

/* For each job, on a thread of the program's, as it reads the environment. */
void wp_patience_begin(void);

/*
 * False if the work was given up, which leaves `request` unchanged. The next call waits for that
 * work once more, and later ones fail at once until it has ended. One thread at a time.
 */
bool wp_within_patience(wp_file_work *work, void *request, size_t request_size, const char *data,
                        size_t data_size);

/* Ends that thread, if there is one and it is idle. */
void wp_patience_end(void);
