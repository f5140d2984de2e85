/* GCC's OpenMP runtime cannot be observed, so LLVM's takes its place where that is safe. */
#pragma once

#include "base/settings.h"

/*
 * Sets LD_AUDIT, through which each process of the command decides for itself as it is loaded.
 * Where that cannot be done, libgomp stays, and the report says that OpenMP was not observed.
 */
void wp_offer_libomp(const wp_settings *settings);
