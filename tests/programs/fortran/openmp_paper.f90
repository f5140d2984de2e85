! Locks, a workshare and tasks in Fortran, with factors known on paper. paper_steps.c has the steps.
program openmp_paper
    use omp_lib
    use, intrinsic :: iso_c_binding, only: c_int
    implicit none
    interface
        subroutine begin_paper() bind(c)
        end subroutine
        subroutine end_paper() bind(c)
        end subroutine
        subroutine take_next_turn(steps) bind(c)
            import :: c_int
            integer(c_int), value :: steps
        end subroutine
        subroutine await_last_turn() bind(c)
        end subroutine
    end interface
    integer(omp_lock_kind) :: plain
    integer(omp_nest_lock_kind) :: nestable
    integer :: values(100), order

    call begin_paper()
    call omp_init_lock(plain)
    call omp_init_nest_lock(nestable)
    !$omp parallel num_threads(2)
    call omp_set_lock(plain)
    call take_next_turn(1)
    call omp_unset_lock(plain)
    !$omp workshare
    values = 1
    !$omp end workshare
    call omp_set_nest_lock(nestable)
    if (omp_test_nest_lock(nestable) /= 2) error stop
    call omp_unset_nest_lock(nestable)
    call take_next_turn(1)
    call omp_unset_nest_lock(nestable)
    !$omp barrier
    !$omp single
    !$omp task depend(out: order) firstprivate(values)
    call take_next_turn(values(100))
    !$omp end task
    !$omp task depend(in: order)
    call take_next_turn(1)
    !$omp end task
    !$omp end single nowait
    !$omp end parallel
    call await_last_turn()
    call omp_destroy_lock(plain)
    call omp_destroy_nest_lock(nestable)
    call end_paper()
end program
