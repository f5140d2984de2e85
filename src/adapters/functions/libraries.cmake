# Only libwattpath.so has the hooks: the tools that the other libraries replace had none.
wp_sources(sources adapters/functions)
target_sources(libwattpath PRIVATE ${sources})
target_link_libraries(libwattpath PRIVATE wp_filter)
if(TARGET symbols)
  add_dependencies(libwattpath symbols)
endif()
# Each hook hands over to another tool's by a jump, and must leave that tool its return address.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/adapters/functions/hooks.c PROPERTIES
                            COMPILE_OPTIONS -O2)
