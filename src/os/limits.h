/*
 * What `ulimit -u`, `-v` and `-d` leave to spare. Nobody can tell how much of that the program will
 * want, so wattpath does without wherever its own needs would be more than a sliver.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the user may start few more processes and threads. The first answer stands. */
bool wp_processes_are_scarce(void);

/* The limit that forbids threads of wattpath's own, such as "ulimit -u", or NULL. */
const char *wp_limit_on_threads(void);

/* The bytes that this process may yet map; SIZE_MAX without a limit. It allocates nothing. */
size_t wp_address_room(void);

/* No measured program runs in this process, so its address space is all wattpath's. */
void wp_own_address_space(void);
