/* A back end's way to the notes of the job, which the preloaded library holds. */
#pragma once

#include "base/compiler.h"

/* The text must last. */
WP_EXPORT void wp_backend_note(const char *text);
