! Rank 0 waits for a message from a rank that has finished. The tests find a line by its comment.
program stuck
  implicit none
  include 'mpif.h'
  integer :: rank, word, request, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print '(a, i0, a, i0)', 'ready ', rank, ' ', getpid()
  flush (6)
  if (rank == 0) then
    call MPI_Irecv(word, 1, MPI_INTEGER, 1, 9, MPI_COMM_WORLD, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error) ! wait
  end if
  call MPI_Finalize(error) ! finalize
end program
