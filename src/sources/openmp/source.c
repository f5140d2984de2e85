#include "sources/openmp/tool.h"

#include "base/text.h"
#include "sources/openmp/coverage.h"
#include "sources/openmp/teams.h"

/* MPI may have started inside a parallel region, whose leader has no event until its end. */
static void begin(void)
{
    wp_omp_thread *self = wp_omp_this_thread;
    if (wp_omp_is_own(self) && self->led)
        wp_omp_slot(self);
}

static void end(bool is_finished)
{
    wp_ledger *ledger = wp_recorder.ledger;
    wp_error reason = {""};
    bool is_missed = wp_openmp_is_missed(&reason);
    wp_copy_text(ledger->unobserved_reason, sizeof ledger->unobserved_reason, reason.text);
    atomic_store(&ledger->openmp_unobserved, is_missed);
    if (is_finished)
        wp_team_count_last_waits(wp_now_ns());
}

/* The results then say why there are no factors. */
static bool is_worth_saving(void)
{
    return wp_openmp_is_missed(&(wp_error){""});
}

const wp_source wp_openmp_source = {.begin = begin, .end = end, .is_worth_saving = is_worth_saving};
