# How a folder of src/ becomes a target. scripts/layers.py reads the order of the calls.

# Sets `sources` to the C files of the folder.
function(wp_next_folder folder)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.c)
  set(sources ${files} PARENT_SCOPE)
endfunction()

# wp_folder(FOLDER [LIBRARY...]) builds the static library wp_FOLDER, with _ for each /.
function(wp_folder folder)
  wp_next_folder(${folder})
  string(REPLACE / _ name wp_${folder})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY WP_LIBRARIES ${name})
endfunction()

# The same for a source of data, all of which goes into libwattpath.so.
function(wp_source folder)
  wp_folder(${ARGV})
  string(REPLACE / _ name wp_${folder})
  set(WP_SOURCES ${WP_SOURCES} ${name} PARENT_SCOPE)
endfunction()

# Adds the code for the messages of src/FOLDER/NAME.proto to the folder's library.
function(wp_protocol_buffers folder name)
  set(code ${WP_GENERATED}/${name}.pb-c)
  add_custom_command(
    OUTPUT ${code}.c ${code}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${WP_GENERATED}
    COMMAND ${WATTPATH_PROTOC} --c_out=${WP_GENERATED} ${name}.proto
    DEPENDS ${folder}/${name}.proto WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src/${folder} VERBATIM)
  string(REPLACE / _ library wp_${folder})
  target_sources(${library} PRIVATE ${code}.c)
endfunction()

# wp_plugin(FOLDER NAME [LIBRARY...]) builds a plugin for Score-P, lib/libNAME.so.
function(wp_plugin folder name)
  wp_next_folder(${folder})
  add_library(${name} SHARED ${sources})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE -Wl,--no-undefined,--gc-sections,-z,nodelete)
endfunction()

# For what the libraries load or start while they run. They look for it in lib/wattpath.
function(wp_put_beside_libraries target)
  set_target_properties(${target} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wattpath
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wattpath)
  install(TARGETS ${target} DESTINATION lib/wattpath)
endfunction()

# These files hand over to another function by a jump, which keeps the caller's return address.
function(wp_keep_jumps)
  set(options -O2 -foptimize-sibling-calls -fno-sanitize=all)
  # There, GCC jumps only within one unit of code, and the linker's optimiser cuts a file in several.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(ppc|powerpc)64")
    list(APPEND options -fno-lto)
  endif()
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()
