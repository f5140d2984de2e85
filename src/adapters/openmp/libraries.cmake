file(GLOB llvm_folders /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_file(WATTPATH_OMPT_HEADER omp-tools.h HINTS ${llvm_folders} DOC "LLVM's omp-tools.h")
if(NOT WATTPATH_OMPT_HEADER OR NOT EXISTS ${WATTPATH_OMPT_HEADER})
  message(STATUS "omp-tools.h (libomp-dev) is missing, so OpenMP is not observed")
  return()
endif()

# The header lies among Clang's own, which another compiler must not see.
configure_file(${WATTPATH_OMPT_HEADER} ${PROJECT_BINARY_DIR}/ompt/omp-tools.h COPYONLY)
target_include_directories(wp_runtime SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/ompt)
target_compile_definitions(wp_runtime PRIVATE WP_HAVE_OMPT)

# LLVM's runtime can stand in for GCC's.
cmake_path(GET WATTPATH_OMPT_HEADER PARENT_PATH header_folder)
find_library(WATTPATH_LIBOMP NAMES libomp.so.5 omp HINTS ${header_folder}/../../..
             ${header_folder}/../lib DOC "LLVM's OpenMP runtime")
if(WATTPATH_LIBOMP)
  file(REAL_PATH ${WATTPATH_LIBOMP} libomp)
else()
  message(STATUS "libomp (libomp-dev) is missing, so programs from GCC need WATTPATH_LIBOMP")
endif()

wp_sources(audit_sources adapters/openmp/audit)
add_library(gomp-audit MODULE ${audit_sources})
target_compile_definitions(gomp-audit PRIVATE WP_LIBOMP_PATH="${libomp}")
target_link_libraries(gomp-audit PRIVATE wp_core)
target_link_options(gomp-audit PRIVATE -Wl,--no-undefined,--gc-sections,--as-needed)
set_target_properties(gomp-audit PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                      ${PROJECT_BINARY_DIR}/lib/wattpath)
