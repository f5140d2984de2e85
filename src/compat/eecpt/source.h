/* EE-CPT's part in a job: its options at the start, and its report at the end. */
#pragma once

#include "job/source.h"

void wp_eecpt_configure(wp_settings *settings);
void wp_eecpt_after_openmp_end(void);

extern const wp_source wp_eecpt_source;
