/* Bytes, from counts and statuses. */
#pragma once

#include "sources/mpi/peers/state.h"

typedef struct {
    MPI_Datatype type;
    uint64_t size; /* 0 in a free slot */
} wp_known_type;

/* The common predefined types. It does not change once wp_sizes_start has filled it. */
extern wp_known_type wp_known_types[256];

void wp_sizes_start(void);
uint64_t wp_ask_type_size(MPI_Datatype type);

WP_INLINE wp_known_type *wp_known_type_slot(MPI_Datatype type)
{
    return &wp_known_types[WP_HANDLE_KEY(type) * UINT64_C(0x9e3779b97f4a7c15) >> 56];
}

WP_INLINE bool wp_type_is_known(MPI_Datatype type)
{
    const wp_known_type *known = wp_known_type_slot(type);
    return known->type == type && known->size;
}

/* Only for arguments that a successful call has used: MPI may end the job over any others. */
WP_INLINE uint64_t wp_bytes(int64_t count, MPI_Datatype type)
{
    if (count <= 0)
        return 0;
    return (uint64_t)count * (WP_LIKELY(wp_type_is_known(type)) ? wp_known_type_slot(type)->size
                                                                : wp_ask_type_size(type));
}

/* The first two forms are part of those MPIs' binary interfaces, and save a call. */
WP_INLINE uint64_t wp_status_bytes(const MPI_Status *status)
{
#if defined(OPEN_MPI)
    return status->_ucount;
#elif defined(MPICH_NUMVERSION) && !defined(CRAY_MPICH_VERSION)
    return (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
#else
    MPI_Count count = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &count);
    return (uint64_t)WP_MAX(count, 0);
#endif
}

/* Of a receive or a read that has asked for `most_bytes`. */
WP_INLINE uint64_t wp_status_bytes_of(const MPI_Status *status, uint64_t most_bytes)
{
    uint64_t bytes = wp_status_bytes(status);
    return WP_MIN(bytes, most_bytes);
}
