# wattpath::regions is the header for named regions, and wattpath::wattpath the command.
# Fortran programs compile the file wattpath_FORTRAN_SOURCE.
get_filename_component(wattpath_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(wattpath_FORTRAN_SOURCE "${wattpath_PREFIX}/include/wattpath.f90")
if(NOT TARGET wattpath::regions)
  add_library(wattpath::regions INTERFACE IMPORTED)
  set_target_properties(wattpath::regions PROPERTIES INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}"
                        INTERFACE_INCLUDE_DIRECTORIES "${wattpath_PREFIX}/include")
  add_executable(wattpath::wattpath IMPORTED)
  set_target_properties(wattpath::wattpath PROPERTIES IMPORTED_LOCATION
                        "${wattpath_PREFIX}/bin/wattpath")
endif()
