/* Saves what the wrappers have counted: calls, their sizes, and the traffic between ranks. */
#pragma once

#include "job/source.h"

extern const wp_source wp_mpi_source;
