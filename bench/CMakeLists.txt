# The benchmarks that reach inside the libraries. The others compile their own programs.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(many_ranks many_ranks.c)
target_link_libraries(many_ranks PRIVATE wp_core)
if(TARGET wp_metricq)
  add_executable(metricq metricq.c)
  target_link_libraries(metricq PRIVATE wp_metricq_source)
endif()
