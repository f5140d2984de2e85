! Three functions of work.c, through the MPI's Fortran binding.
integer(c_int) function solve(ranks) bind(c)
  use iso_c_binding
  use mpi
  integer(c_int) :: ranks
  call MPI_Allreduce(1, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, solve)
end function

integer(c_int) function begin(unused) bind(c)
  use iso_c_binding
  use mpi
  integer(c_int) :: unused
  call MPI_Init(begin)
end function

integer(c_int) function finish(unused) bind(c, name="end")
  use iso_c_binding
  use mpi
  integer(c_int) :: unused
  call MPI_Finalize(finish)
end function
