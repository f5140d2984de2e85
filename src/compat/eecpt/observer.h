/* EE-CPT's part in a job: its options at the start, and its report at the end. */
#pragma once

#include "runtime/observer.h"

void wp_eecpt_configure(wp_settings *settings);
void wp_eecpt_after_openmp_end(void);

extern const wp_observer wp_eecpt_observer;
