pkg_check_modules(METRICQ IMPORTED_TARGET librabbitmq libssl libprotobuf-c jansson kissfft-float)
find_program(WATTPATH_PROTOC protoc-c DOC "The compiler of protobuf-c")
if(NOT METRICQ_FOUND OR NOT WATTPATH_PROTOC)
  message(STATUS "The MetricQ plugin is off. It needs librabbitmq-dev, libssl-dev, "
                 "libprotobuf-c-dev, protobuf-c-compiler and libkissfft-dev")
  return()
endif()

set(chunk ${PROJECT_BINARY_DIR}/generated/chunk.pb-c)
add_custom_command(
  OUTPUT ${chunk}.c ${chunk}.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/generated
  COMMAND ${WATTPATH_PROTOC} --c_out=${PROJECT_BINARY_DIR}/generated chunk.proto
  DEPENDS chunk.proto WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
wp_sources(sources metricq)
add_library(wp_metricq STATIC ${sources} ${chunk}.c)
target_link_libraries(wp_metricq PUBLIC wp_core PkgConfig::METRICQ)
