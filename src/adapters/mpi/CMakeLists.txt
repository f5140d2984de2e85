# One back end for each MPI that is installed, from wrappers generated out of its mpi.h.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
include(find_mpis.cmake)
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo)

set(WP_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(WP_GENERATED ${WP_GENERATED} PARENT_SCOPE)
file(CONFIGURE OUTPUT ${WP_GENERATED}/mpi_h.c CONTENT 
     "#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n")
wp_find_mpis(mpis)
wp_sources(sources adapters/mpi)

foreach(mpi ${mpis})
  list(TRANSFORM ${mpi}_includes PREPEND -I OUTPUT_VARIABLE flags)
  add_custom_command(
    OUTPUT ${WP_GENERATED}/${mpi}.i
    COMMAND ${CMAKE_C_COMPILER} ${flags} -E -P mpi_h.c -o ${mpi}.i
    DEPENDS ${${mpi}_library} ${WP_GENERATED}/mpi_h.c
    WORKING_DIRECTORY ${WP_GENERATED} VERBATIM)
  list(APPEND headers ${WP_GENERATED}/${mpi}.i)
  list(APPEND arguments ${mpi}=${WP_GENERATED}/${mpi}.i)
  list(APPEND outputs ${WP_GENERATED}/wrappers_${mpi}.c)
  string(APPEND WP_BACKENDS "{\"${${mpi}_soname}\", \"mpi-${mpi}.so\"}, ")
  string(APPEND WP_BACKEND_SONAMES " ${${mpi}_soname}")

  # The choice of a wrapper has to be a jump in every build type, to keep the caller's address.
  set_source_files_properties(${WP_GENERATED}/wrappers_${mpi}.c PROPERTIES COMPILE_OPTIONS
                              "-O2;-foptimize-sibling-calls;-fno-sanitize=all")

  # The containers on the path of every message are compiled in, so that they can be inlined.
  add_library(mpi-${mpi} MODULE ${sources} ${WP_GENERATED}/wrappers_${mpi}.c ${WP_GENERATED}/calls.c
              ../../runtime/mailbox.c ../../runtime/matcher.c ../../runtime/noticeboard.c
              ../../runtime/budget.c ../../runtime/rank_tree.c ../../base/map.c)
  set_target_properties(mpi-${mpi} PROPERTIES PREFIX "" INTERPROCEDURAL_OPTIMIZATION ${has_ipo}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wattpath)
  target_include_directories(mpi-${mpi} SYSTEM PRIVATE ${${mpi}_includes})
  target_compile_options(mpi-${mpi} PRIVATE -fno-plt)
  target_link_libraries(mpi-${mpi} PRIVATE wp_core ${${mpi}_library})
  add_dependencies(mpi-${mpi} wp_generated)
endforeach()

file(CONFIGURE OUTPUT ${WP_GENERATED}/backends.h CONTENT
     "#define WP_BACKENDS @WP_BACKENDS@\n#define WP_BACKEND_SONAMES \"@WP_BACKEND_SONAMES@\"\n")
file(GLOB generator CONFIGURE_DEPENDS generator/*.py generator/*.txt)
list(APPEND outputs ${WP_GENERATED}/call_ids.h ${WP_GENERATED}/calls.c ${WP_GENERATED}/forwarders.c)
add_custom_command(
  OUTPUT ${outputs}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py ${WP_GENERATED}
          ${arguments}
  DEPENDS ${generator} ${headers} VERBATIM)
add_custom_target(wp_generated DEPENDS ${outputs})
