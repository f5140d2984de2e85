file(GLOB llvm_folders /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_file(WATTPATH_OMPT_HEADER omp-tools.h HINTS ${llvm_folders} DOC "LLVM's omp-tools.h")
if(NOT WATTPATH_OMPT_HEADER OR NOT EXISTS ${WATTPATH_OMPT_HEADER})
  message(STATUS "omp-tools.h (libomp-dev) is missing, so only GCC's OpenMP is observed")
  return()
endif()

# The header lies among Clang's own, which another compiler must not see.
configure_file(${WATTPATH_OMPT_HEADER} ${PROJECT_BINARY_DIR}/ompt/omp-tools.h COPYONLY)
target_include_directories(wp_runtime SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/ompt)
target_compile_definitions(wp_runtime PRIVATE WP_HAVE_OMPT)
