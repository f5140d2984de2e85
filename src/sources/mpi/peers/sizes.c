#include "sources/mpi/peers/sizes.h"

wp_known_type wp_known_types[256];

uint64_t wp_ask_type_size(MPI_Datatype type)
{
    MPI_Count size = 0;
    if (type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return (uint64_t)WP_MAX(size, 0);
}

void wp_sizes_start(void)
{
    /* Of two that want one slot, the earlier has it. */
    const MPI_Datatype types[] = {
        MPI_DOUBLE, MPI_INT,   MPI_BYTE,      MPI_CHAR,     MPI_DOUBLE_PRECISION, MPI_INTEGER,
        MPI_FLOAT,  MPI_REAL,  MPI_LONG,      MPI_UNSIGNED, MPI_DOUBLE_COMPLEX,   MPI_LONG_LONG,
        MPI_PACKED, MPI_REAL8, MPI_CHARACTER, MPI_LOGICAL,  MPI_UNSIGNED_LONG,    MPI_UINT64_T};
    for (size_t i = 0; i < WP_COUNT_OF(types); i++) {
        wp_known_type *slot = wp_known_type_slot(types[i]);
        if (!slot->size)
            *slot = (wp_known_type){types[i], wp_ask_type_size(types[i])};
    }
}
