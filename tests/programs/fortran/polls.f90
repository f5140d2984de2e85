! Rank 0 works for 0.2 s, while rank 1 polls for it.
program polls
  use mpi_f08
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      integer, value :: microseconds
    end subroutine
  end interface
  type(MPI_Request) :: requests(1)
  integer :: rank, word
  logical :: done, found

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) then
    call usleep(200000)
    call MPI_Send(rank, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
  else
    call MPI_Irecv(word, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1))
    done = .false.
    do while (.not. done)
      call MPI_Iprobe(0, 1, MPI_COMM_WORLD, found, MPI_STATUS_IGNORE)
      call MPI_Testall(1, requests, done, MPI_STATUSES_IGNORE)
    end do
  end if
  call MPI_Finalize()
end program
