! A short function and a short subroutine of a module, in a long phase.
module kernels
    implicit none
    integer(8) :: total = 0
contains
    integer(8) function step(x)
        integer(8), intent(in) :: x
        step = x / 2
        if (mod(x, 2_8) == 0) return
        step = 3 * x + 1
    end function

    subroutine mix(x)
        integer(8), intent(in) :: x
        total = mod(total * 31 + x, 1000003_8)
    end subroutine

    subroutine long_phase()
        integer(8) :: i
        do i = 1, 20000
            call mix(step(i))
        end do
    end subroutine
end module

program shapes
    use kernels
    implicit none
    integer :: phase
    do phase = 1, 6
        call long_phase()
    end do
    print *, total
end program
