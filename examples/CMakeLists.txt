find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "There is no default MPI, so the example is off")
  return()
endif()

add_executable(wedge wedge.c)
target_link_libraries(wedge PRIVATE MPI::MPI_C m)
set_target_properties(wedge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
