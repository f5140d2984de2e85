# One back end for each MPI that is installed, from wrappers generated out of its mpi.h.
include(${CMAKE_CURRENT_LIST_DIR}/find_mpis.cmake)
wp_find_mpis(mpis)

# The path of every message crosses folders, and is inlined when a back end is linked.
if(DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(has_ipo ${CMAKE_INTERPROCEDURAL_OPTIMIZATION})
elseif(NOT WATTPATH_SANITIZE)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT has_ipo)
endif()
function(wp_inline_at_link target)
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION "${has_ipo}")
  target_compile_options(${target} PRIVATE -fno-plt)
endfunction()

set(declarations ${PROJECT_SOURCE_DIR}/src/sources/mpi/interface/declarations.h)
foreach(mpi ${mpis})
  list(TRANSFORM ${mpi}_includes PREPEND -I OUTPUT_VARIABLE flags)
  list(TRANSFORM ${mpi}_definitions PREPEND -D OUTPUT_VARIABLE definitions)
  # A file of its own, so that another MPI of the same name is read anew.
  file(CONFIGURE OUTPUT ${WP_GENERATED}/${mpi}.c CONTENT
       "/* For ${${mpi}_library} */\n#include \"${declarations}\"\n")
  add_custom_command(
    OUTPUT ${WP_GENERATED}/${mpi}.i
    COMMAND ${CMAKE_C_COMPILER} ${flags} ${definitions} -E -P ${mpi}.c -o ${mpi}.i
    DEPENDS ${${mpi}_library} ${WP_GENERATED}/${mpi}.c ${declarations}
    WORKING_DIRECTORY ${WP_GENERATED} VERBATIM)
  list(APPEND headers ${WP_GENERATED}/${mpi}.i)
  list(APPEND arguments ${mpi}=${WP_GENERATED}/${mpi}.i)
  list(APPEND outputs ${WP_GENERATED}/wrappers_${mpi}.c)
  string(APPEND WP_BACKENDS "{\"${${mpi}_soname}\", \"mpi-${mpi}.so\"}, ")
  string(APPEND WP_BACKEND_SONAMES " ${${mpi}_soname}")
endforeach()

file(CONFIGURE OUTPUT ${WP_GENERATED}/backends.h CONTENT
     "#define WP_BACKENDS @WP_BACKENDS@\n#define WP_BACKEND_SONAMES \"@WP_BACKEND_SONAMES@\"\n")
set(generator ${PROJECT_SOURCE_DIR}/src/sources/mpi/generator)
file(GLOB generator_files CONFIGURE_DEPENDS ${generator}/*.py ${generator}/*.txt)
list(APPEND outputs ${WP_GENERATED}/call_ids.h ${WP_GENERATED}/calls.c ${WP_GENERATED}/forwarders.c)
add_custom_command(
  OUTPUT ${outputs}
  COMMAND Python3::Interpreter -B ${generator}/generate.py ${WP_GENERATED} ${arguments}
  DEPENDS ${generator_files} ${headers} VERBATIM)
add_custom_target(wp_generated DEPENDS ${outputs})

# A folder that includes mpi.h has one target for each MPI, as their binary interfaces differ.
function(wp_mpi_folder folder)
  wp_next_folder(${folder})
  foreach(mpi ${mpis})
    string(REPLACE / _ name wp_${folder}-${mpi})
    add_library(${name} OBJECT ${sources})
    target_include_directories(${name} SYSTEM PUBLIC ${${mpi}_includes})
    target_compile_definitions(${name} PUBLIC ${${mpi}_definitions})
    add_dependencies(${name} wp_generated)
    wp_inline_at_link(${name})
    set_property(GLOBAL APPEND PROPERTY WP_PARTS_${mpi} ${name})
  endforeach()
endfunction()

# Links those folders with these libraries. The ledger and the job are the preloaded library's.
function(wp_mpi_backends)
  foreach(mpi ${mpis})
    get_property(parts GLOBAL PROPERTY WP_PARTS_${mpi})
    add_library(mpi-${mpi} MODULE ${WP_GENERATED}/wrappers_${mpi}.c)
    wp_keep_jumps(${WP_GENERATED}/wrappers_${mpi}.c)
    set_target_properties(mpi-${mpi} PROPERTIES PREFIX "")
    target_link_libraries(mpi-${mpi} PRIVATE ${parts} ${ARGN} ${${mpi}_library})
    wp_inline_at_link(mpi-${mpi})
    wp_put_beside_libraries(mpi-${mpi})
  endforeach()
endfunction()
