#include "sources/mpi/interface/notes.h"

#include "job/notes.h"

void wp_backend_note(const char *text)
{
    wp_job_note(text);
}
