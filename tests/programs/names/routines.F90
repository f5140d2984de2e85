! A routine of each kind. With USE_MPI, each makes an MPI call of its own.
module Solver
#ifdef USE_MPI
  use mpi
#endif
  integer :: number, error
contains
  subroutine Mix()
    call Inner()
#ifdef USE_MPI
    call MPI_Barrier(MPI_COMM_SELF, error)
#endif
  contains
    subroutine Inner()
#ifdef USE_MPI
      call MPI_Comm_size(MPI_COMM_SELF, number, error)
#endif
    end subroutine
  end subroutine
end module

subroutine Free_Step()
  use Solver
#ifdef USE_MPI
  call MPI_Comm_rank(MPI_COMM_SELF, number, error)
#endif
end subroutine

program Demo
  use Solver
#ifdef USE_MPI
  call MPI_Init(error)
#endif
  call Mix()
  call Free_Step()
#ifdef USE_MPI
  call MPI_Bcast(number, 1, MPI_INTEGER, 0, MPI_COMM_SELF, error)
  call MPI_Finalize(error)
#endif
end program
