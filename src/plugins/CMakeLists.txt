# The Score-P plugins. Each folder holds one, and its CMakeLists.txt calls wp_add_plugin.

# wp_add_plugin(NAME [LIBRARY...]) builds lib/libNAME.so from the C files of the calling folder.
function(wp_add_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(${name} SHARED ${sources})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(${name} PRIVATE ${ARGN} wp_core)
  target_link_options(${name} PRIVATE -Wl,--no-undefined,--gc-sections,-z,nodelete)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
