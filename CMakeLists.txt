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

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# The C files of some folders of src/.
function(wp_sources variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Lets folders of src/ add their own libraries and include paths, in a file libraries.cmake.
macro(wp_include_libraries)
  foreach(folder ${ARGN})
    file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/libraries.cmake)
    foreach(list ${lists})
      include(${list})
    endforeach()
  endforeach()
endmacro()

# What both the command and the preloaded libraries are made of.
wp_sources(sources base model energy metrics results)
add_library(wp_core STATIC ${sources})
target_link_libraries(wp_core PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
wp_include_libraries(energy)

enable_testing()
foreach(folder src/filter src/metricq src/symbols src/adapters/mpi src/library src/plugins src/report src/export src/cli examples bench tests packaging)
  add_subdirectory(${folder})
endforeach()
