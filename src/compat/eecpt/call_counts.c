#include "compat/eecpt/call_counts.h"

#include <fnmatch.h>

#define COLLECTIVES                                                                                \
    "@([Bb]arrier|[Bb]cast|?([Aa]ll)[Rr]educe?(_scatter?(_block))|?([Ee]x)[Ss]can|"                \
    "[Ss]catter?(v)|?([Nn]eighbor_)@(?([Aa]ll)[Gg]ather|[Aa]lltoall)?([vw]))"

/* A call counts in every class whose pattern it fits: MPI_Sendrecv both sends and receives. */
static const struct {
    const char *label, *pattern;
} classes[] = {
    {"MPI_*send", "MPI_@(Send|[BRS]send|Sendrecv?(_replace))?(_c)"},
    {"MPI_I*send", "MPI_I@(?([brs])send|sendrecv?(_replace))?(_c)"},
    {"MPI_*mprobe", "MPI_@(M|Im)probe"},
    {"MPI_Recv", "MPI_@(Recv|Mrecv|Sendrecv?(_replace))?(_c)"},
    {"MPI_Irecv", "MPI_I@(?(m)recv|sendrecv?(_replace))?(_c)"},
    {"MPI_*coll", "MPI_" COLLECTIVES "?(_c)"},
    {"MPI_I*coll", "MPI_I" COLLECTIVES "?(_c)"},
    {"MPI_Test*", "MPI_Test?(all|any|some)"},
    {"MPI_Wait*", "MPI_Wait?(all|any|some)"},
};

void wp_eecpt_print_call_counts(FILE *stream, const wp_summary *summary)
{
    fputs("\n\n--------MPI stats:--------\n", stream);
    for (size_t i = 0; i < WP_COUNT_OF(classes); i++) {
        wp_total calls = 0;
        for (size_t k = 0; k < summary->calls.count; k++)
            if (fnmatch(classes[i].pattern, summary->calls.items[k]->name, FNM_EXTMATCH) == 0)
                calls += summary->calls.items[k]->total.calls;
        if (calls > 0)
            fprintf(stream, "%s: %.0Lf\n", classes[i].label, calls);
    }
}
