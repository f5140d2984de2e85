/* Everything that meanings.txt may use. */
#pragma once

#include "sources/mpi/calls/brief.h"
#include "sources/mpi/calls/completion.h"
#include "sources/mpi/calls/messages.h"
#include "sources/mpi/calls/polls.h"
#include "sources/mpi/collectives/files.h"
#include "sources/mpi/collectives/windows.h"
#include "sources/mpi/inspection.h"
#include "sources/mpi/lifecycle.h"
#include "sources/mpi/persistent.h"
