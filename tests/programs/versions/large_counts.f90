! The large-count forms of mpi_f08, which have names of their own: one with a buffer, one without.
program large_counts
    use mpi_f08
    use, intrinsic :: iso_c_binding, only: c_ptr
    implicit none
    integer :: values(4)
    type(c_ptr) :: base
    type(MPI_Win) :: window

    call MPI_Init()
    values = 1
    call MPI_Bcast(values, 4_MPI_COUNT_KIND, MPI_INTEGER, 0, MPI_COMM_WORLD)
    call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 1_MPI_ADDRESS_KIND, MPI_INFO_NULL, MPI_COMM_WORLD, base, window)
    call MPI_Win_free(window)
    call MPI_Finalize()
end program
