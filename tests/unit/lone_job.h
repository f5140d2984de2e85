/* The set-up of a test that needs a ledger: a job of one rank, measured from now on. */
#pragma once

#include "unit.h"

#include "ledger/recorder.h"

static inline int start_job(void **state __attribute__((unused)))
{
    wp_recorder_prepare();
    require(wp_recorder_open(0, 1, 1, false, &(wp_error){""}));
    wp_recorder_start(true);
    return 0;
}
