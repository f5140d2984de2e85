# src/energy/likwid.c looks for this program in the same place.
add_executable(likwid-reader ${CMAKE_CURRENT_LIST_DIR}/likwid_reader/main.c)
target_link_libraries(likwid-reader PRIVATE m ${CMAKE_DL_LIBS})
set_target_properties(likwid-reader PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wattpath)
add_dependencies(wp_core likwid-reader)
