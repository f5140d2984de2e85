! Named regions for Fortran; wattpath.h describes them. Compile this file with the program.
! Without wattpath, the calls do nothing.
module wattpath
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: wattpath_region_begin, wattpath_region_end

    interface
        function dlsym(library, symbol) bind(c, name="dlsym")
            import :: c_char, c_funptr, c_ptr
            type(c_ptr), value :: library
            character(kind=c_char), intent(in) :: symbol(*)
            type(c_funptr) :: dlsym
        end function
    end interface

    abstract interface
        subroutine region_hook(name, length, begins) bind(c)
            import :: c_char, c_int, c_size_t
            character(kind=c_char), intent(in) :: name(*)
            integer(c_size_t), value :: length
            integer(c_int), value :: begins
        end subroutine
    end interface

    ! 0 until it has been looked for, and 1 if it is not there. Being one word, it needs no lock.
    integer(c_intptr_t), volatile, save :: hook_address = 0

contains

    recursive subroutine wattpath_region_begin(name)
        character(*), intent(in) :: name
        call tell(name, 1_c_int)
    end subroutine

    recursive subroutine wattpath_region_end(name)
        character(*), intent(in) :: name
        call tell(name, 0_c_int)
    end subroutine

    recursive subroutine tell(name, begins)
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: begins
        procedure(region_hook), pointer :: hook
        integer(c_intptr_t) :: address

        address = hook_address
        if (address == 0) then
            address = transfer(dlsym(c_null_ptr, "wattpath_region_mark" // c_null_char), address)
            if (address == 0) address = 1
            hook_address = address
        end if
        if (address == 1) return
        call c_f_procpointer(transfer(address, c_null_funptr), hook)
        call hook(name, len(name, c_size_t), begins)
    end subroutine

end module
