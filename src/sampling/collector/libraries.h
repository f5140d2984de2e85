/* The process's program and libraries at one time, for libdw. */
#pragma once

#include "sampling/session.h"

#include <elfutils/libdwfl.h>

/* NULL on failure. */
Dwfl *wp_libraries_open(wp_segment *segment, wp_session *session);

void wp_libraries_go_to(int64_t time_ns);

/* NULL if none holds the address. */
const wp_load *wp_libraries_find(uint64_t address);

/* Whether a file is one of wattpath's. After this it has its real path. */
bool wp_libraries_is_own(wp_offset offset);
