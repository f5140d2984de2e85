cmake_minimum_required(VERSION 3.21)
project(wattpath VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Tells where the seconds and joules of an MPI + OpenMP program went")

option(WATTPATH_WERROR "Treat compiler warnings as errors" OFF)
set(WATTPATH_SANITIZE "" CACHE STRING "Sanitizers for all targets, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE WP_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    $<$<BOOL:${WATTPATH_WERROR}>:-Werror>)
if(WATTPATH_SANITIZE)
  add_compile_options(-fsanitize=${WATTPATH_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WATTPATH_SANITIZE})
endif()
include_directories(src include ${PROJECT_BINARY_DIR})

include(cmake/dependencies.cmake)

enable_testing()
foreach(folder src examples bench tests packaging)
  add_subdirectory(${folder})
endforeach()
