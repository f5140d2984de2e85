# wp_preloaded_library(NAME TARGET...) builds lib/libNAME.so. It gets every file of these folders'
# targets, since the program or a back end is the first to use them; of the rest, what those use.
function(wp_preloaded_library name)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  add_library(lib${name} SHARED ${objects})
  set_target_properties(lib${name} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(lib${name} PRIVATE ${ARGN})
  # With its own hidden unwinder, it brings the program no other.
  target_link_options(lib${name} PRIVATE -static-libgcc -Wl,--no-undefined,--gc-sections,-z,nodelete)
  if(wp_preload_gomp IN_LIST ARGN)
    set(versions ${PROJECT_SOURCE_DIR}/src/preload/gomp/versions.map)
    target_link_options(lib${name} PRIVATE -Wl,--version-script=${versions})
    set_property(TARGET lib${name} APPEND PROPERTY LINK_DEPENDS ${versions})
  endif()
endfunction()
