#include "output/export/stack_figures.h"

static const char *energy_caveat(const wp_summary *summary)
{
    if (summary->estimated_nodes)
        return summary->energy_at_least
                   ? "the energy is estimated from CPU time where no sensor was readable, and some "
                     "is missing"
                   : "the energy is estimated from CPU time where no sensor was readable";
    return summary->energy_at_least ? "some energy was not seen, so the joules are a lower bound"
                                    : NULL;
}

const char *wp_figure_caveat(const wp_summary *summary, wp_stack_figure figure)
{
    if (figure == WP_BY_JOULES)
        return energy_caveat(summary);
    if (figure == WP_BY_PATH)
        return summary->path.is_estimated ? "the critical path is estimated from the busiest rank"
                                          : NULL;
    return summary->complete ? NULL
                             : "the run is incomplete, so these are the stacks that it saved";
}
