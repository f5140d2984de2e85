# The benchmarks that reach inside the libraries. The others compile their own programs.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(TARGET wp_metricq)
  add_executable(metricq metricq.c)
  target_link_libraries(metricq PRIVATE wp_metricq_source)
endif()
