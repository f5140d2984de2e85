! Usage: solver fixed|moving|formatted. As solver.c; spells.h describes the file that it writes.

! On one line, so that the time is that of the line that uses it.
#define COMPUTE(name, ms) begin_s = now_s(); do while (now_s() < begin_s + 1d-3 * (ms)); do turn = 1, 20000; x = 0.5 * x + 1; end do; end do; call note_spell(begin_s, __LINE__, name)

module fem
    use, intrinsic :: iso_fortran_env, only: int64, real64
    implicit none
    integer :: spells, worker, step
    real, volatile :: x = 0
    !$omp threadprivate(worker, step, x)
contains
    real(real64) function now_s()
        integer(int64) :: ticks, rate
        call system_clock(ticks, rate)
        now_s = real(ticks, real64) / rate
    end function

    subroutine note_spell(begin_s, line, names)
        real(real64), intent(in) :: begin_s
        integer, intent(in) :: line
        character(*), intent(in) :: names
        write (spells, '(2(i0, 1x), 2(f0.6, 1x), i0, 1x, a)') worker, step, begin_s, now_s(), line, names
    end subroutine

    subroutine assemble(ms)
        integer, intent(in) :: ms
        real(real64) :: begin_s
        integer :: turn
        COMPUTE('assemble', ms)
    end subroutine

    subroutine smooth()
        real(real64) :: begin_s
        integer :: turn
        COMPUTE('smooth', 110)
    end subroutine

    subroutine write_formatted()
        real(real64) :: start_s
        integer :: output, row
        start_s = now_s()
        open (newunit=output, file='output')
        do while (now_s() < start_s + 0.2)
            rewind (output)
            write (output, '(i8, es24.15)') (row, row / 7d0, row=1, 2000)
        end do
        close (output)
        call note_spell(start_s, __LINE__, 'write_formatted *')
    end subroutine
end module

program solver
    use fem
#ifdef _OPENMP
    use omp_lib
#else
    use mpi
#endif
    implicit none
    character(32) :: scene, path
    integer :: error, i

    call get_command_argument(1, scene)
    write (path, '(a, i0)') 'spells-', getpid()
    open (newunit=spells, file=path)
#ifdef _OPENMP
    !$omp parallel num_threads(2)
    worker = omp_get_thread_num()
#else
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, worker, error)
#endif
    do i = 0, 3
        step = i
        call smooth()
        if (scene /= 'formatted') then
            call assemble(merge(190, 30, worker == merge(mod(i, 2), 1, scene == 'moving')))
        else if (worker == 0) then
            call write_formatted()
        end if
#ifdef _OPENMP
        !$omp barrier
    end do
    !$omp end parallel
#else
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end do
    call MPI_Finalize(error)
#endif
end program
