# Each tests/unit/test_*.c is a cmocka program. The system tests need no build: pytest runs them.
pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka (libcmocka-dev) is missing, so the unit tests are off")
  return()
endif()

# From static libraries, a test gets only the files that it uses.
get_property(libraries GLOBAL PROPERTY WP_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "^wp_(preload|products|sources_functions)")
list(REVERSE libraries)
list(APPEND libraries PkgConfig::CMOCKA)

# Each tests/fuzz/*.c is a target of libFuzzer, which only scripts/fuzz links.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.c)
if(NOT TARGET wp_metricq)
  list(FILTER sources EXCLUDE REGEX metricq.c$)
endif()
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE ${libraries} -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()

add_custom_target(unit_tests)
add_custom_target(concurrent_unit_tests)

file(GLOB sources CONFIGURE_DEPENDS unit/test_*.c)
if(NOT TARGET wp_metricq)
  list(FILTER sources EXCLUDE REGEX metricq)
endif()
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${libraries})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)

  # A test that includes pthread.h also runs under ThreadSanitizer.
  file(STRINGS ${source} uses_threads REGEX "^#include <pthread.h>")
  if(uses_threads)
    add_dependencies(concurrent_unit_tests ${name})
    set_tests_properties(${name} PROPERTIES LABELS concurrent)
  endif()
endforeach()

target_compile_definitions(test_results PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_definitions(test_compare PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

# test_node_size counts the steps that the meters take, in copies of its own.
set(sources energy/meter.c model/attribution.c format/results/meter_records.c sources/regions/source.c
            energy/key_meter.c energy/estimate.c energy/periods.c)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-pc)
target_sources(test_node_size PRIVATE ${sources})
target_link_options(test_node_size PRIVATE -Wl,--wrap=wp_sensors_discover)
target_link_options(test_key_meter PRIVATE -Wl,--wrap=wp_sensors_discover)
target_link_options(test_sites PRIVATE -Wl,--wrap=wp_loaded_file_at)
