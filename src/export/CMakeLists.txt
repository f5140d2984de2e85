wp_sources(sources export html compare)
pkg_check_modules(OTF2 IMPORTED_TARGET otf2>=3)
if(NOT OTF2_FOUND)
  message(STATUS "OTF2 3 (libopen-trace-format2-dev) is missing, so export --otf2 is off")
  list(FILTER sources EXCLUDE REGEX "/otf2[^/]*$")
endif()
add_library(wp_export STATIC ${sources})
target_link_libraries(wp_export PUBLIC wp_report)
if(OTF2_FOUND)
  target_link_libraries(wp_export PRIVATE PkgConfig::OTF2)
  target_compile_definitions(wp_export PUBLIC WP_HAVE_OTF2)
endif()

# The assembler puts these into the program.
file(GLOB assets CONFIGURE_DEPENDS ../html/assets/*)
set_source_files_properties(../html/page.c PROPERTIES OBJECT_DEPENDS "${assets}" COMPILE_DEFINITIONS
                            "WP_ASSETS=\"${PROJECT_SOURCE_DIR}/src/html/assets/\"")
