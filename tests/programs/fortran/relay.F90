! Two ranks work one after the other, and then use the arguments that are special in Fortran.
! -DHEADER, -DMODULE or -DF08 chooses the binding.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

program relay
#if defined(F08)
    use mpi_f08
#elif defined(MODULE)
    use mpi
#endif
    use, intrinsic :: iso_c_binding, only: c_int
    implicit none
#ifdef HEADER
    include 'mpif.h'
#endif
    interface
        subroutine usleep(microseconds) bind(c)
            import :: c_int
            integer(c_int), value :: microseconds
        end subroutine
    end interface
    integer :: rank, other, error, provided

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    other = 1 - rank
    call take_turns()
    call in_place()
    call from_bottom()
    call requests()
    call communicator_and_file()
    call MPI_Pcontrol(0)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
    call require(error == MPI_SUCCESS, 'MPI_Finalize')

contains

    subroutine require(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop what
    end subroutine

    subroutine take_turns()
        integer :: baton(10)
        baton = rank
        if (rank == 1) call MPI_Recv(baton, 10, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        call usleep(200000)
        if (rank == 0) call MPI_Send(baton, 3, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error) ! place: send
        call require(all(baton(:3) == 0) .and. all(baton(4:) == rank), 'the baton')
    end subroutine

    subroutine in_place()
        integer :: values(2)
        values = rank + 1
        call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
        call require(all(values == 3), 'MPI_IN_PLACE in a sum')
        values(rank + 1) = rank
        call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values, 1, MPI_INTEGER, MPI_COMM_WORLD, error)
        call require(all(values == [0, 1]), 'MPI_IN_PLACE in a gather')
    end subroutine

    subroutine from_bottom()
        integer, volatile :: values(4)
        integer(MPI_ADDRESS_KIND) :: address(1)
        HANDLE(MPI_Datatype) :: absolute
        values = 7 + rank
        call MPI_Get_address(values, address(1), error)
        call MPI_Type_create_hindexed(1, [4], address, MPI_INTEGER, absolute, error)
        call MPI_Type_commit(absolute, error)
        call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, error)
        call require(all(values == 8), 'MPI_BOTTOM')
    end subroutine

    subroutine requests()
        integer, asynchronous :: sent(5), received(5)
        integer :: which, count
        HANDLE(MPI_Request) :: pending(2)
#ifdef F08
        type(MPI_Status) :: status
#else
        integer :: status(MPI_STATUS_SIZE)
#endif
        sent = rank
        call MPI_Irecv(received, 5, MPI_INTEGER, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, pending(1), error)
        call MPI_Isend(sent, 5, MPI_INTEGER, other, 1, MPI_COMM_WORLD, pending(2), error)
        call MPI_Waitall(2, pending, MPI_STATUSES_IGNORE, error)
        call require(all(received == other), 'MPI_STATUSES_IGNORE')
        call MPI_Irecv(received, 5, MPI_INTEGER, other, MPI_ANY_TAG, MPI_COMM_WORLD, pending(2), error)
        call MPI_Ssend(sent, 2, MPI_INTEGER, other, 9, MPI_COMM_WORLD, error)
        call MPI_Waitany(2, pending, which, status, error)
        call MPI_Get_count(status, MPI_INTEGER, count, error)
        call require(count == 2 .and. pending(2) == MPI_REQUEST_NULL, 'the status')
        print '(a, i0)', 'index ', which
    end subroutine

    subroutine communicator_and_file()
        HANDLE(MPI_Comm) :: copy
        HANDLE(MPI_File) :: file
        integer :: values(1)
        logical :: exists
        values = rank
        call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
        call MPI_File_open(copy, 'ranks  ', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
        call MPI_File_write_at_all(file, int(4*rank, MPI_OFFSET_KIND), values, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
        call MPI_File_close(file, error)
        call MPI_Comm_free(copy, error)
        inquire (file='ranks', exist=exists)
        call require(exists, 'the name of the file')
    end subroutine
end program
