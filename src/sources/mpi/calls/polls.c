#include "sources/mpi/calls/polls.h"

#include "code/module.h"
#include "ledger/overhead.h"

#include <string.h>

enum {
    /* The wrappers, a Fortran binding and a look at the time take a third of this. */
    SHORT_GAP_NS = 300,
    SHORT_GAP_CLOCK_READINGS = 10,
    /* Python and mpi4py take up to 1.2 us from one poll to the next, where C takes 30 ns. */
    PYTHON_FACTOR = 7
};

wp_short_gaps_state wp_short_gaps;

static bool note_if_mpi4py(const wp_loaded_module *module, void *unused)
{
    (void)unused;
    if (!strstr(module->path, "mpi4py/MPI."))
        return false;
    wp_short_gaps.python_begin = module->base;
    for (size_t i = 0; i < module->header_count; i++)
        if (module->headers[i].p_type == PT_LOAD)
            wp_short_gaps.python_bytes = module->headers[i].p_vaddr + module->headers[i].p_memsz;
    return true;
}

void wp_polls_start(void)
{
    int64_t slow_ns = (int64_t)(SHORT_GAP_CLOCK_READINGS * wp_clock_reading_ns());
    wp_short_gaps.compiled_ns = WP_MAX(slow_ns, SHORT_GAP_NS);
    wp_short_gaps.python_ns = PYTHON_FACTOR * wp_short_gaps.compiled_ns;
    wp_find_module(note_if_mpi4py, NULL);
}
