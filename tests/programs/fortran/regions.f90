! The same regions as regions.cpp, with a name that Fortran pads.
include 'wattpath.f90'

program regions
    use wattpath
    use, intrinsic :: iso_c_binding, only: c_int
    implicit none
    interface
        subroutine usleep(microseconds) bind(c)
            import :: c_int
            integer(c_int), value :: microseconds
        end subroutine
    end interface
    character(256) :: padded = 'inner'

    call wattpath_region_begin('outer')
    call wattpath_region_begin(padded)
    call usleep(100000)
    call wattpath_region_end('inner')
    print '(a)', 'done'
    call usleep(200000)
    call wattpath_region_end('outer')
end program
