# src/energy/reader_process.c looks for this program in the same place.
wp_sources(reader_sources energy/reader)
add_executable(sensor-reader ${reader_sources})
target_link_libraries(sensor-reader PRIVATE wp_core -Wl,--gc-sections)
set_target_properties(sensor-reader PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wattpath)
