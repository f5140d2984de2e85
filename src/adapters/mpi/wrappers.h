/* Everything that meanings.txt may use. */
#pragma once

#include "adapters/mpi/brief.h"
#include "adapters/mpi/completion.h"
#include "adapters/mpi/files.h"
#include "adapters/mpi/lifecycle.h"
#include "adapters/mpi/messages.h"
#include "adapters/mpi/persistent.h"
#include "adapters/mpi/windows.h"
