# Loading and the text report need no other library, so a preloaded library can use them too.
wp_sources(sources report)
list(FILTER sources EXCLUDE REGEX "/(json[^/]*|symbols)\\.c$")
add_library(wp_summary STATIC ${sources})
target_link_libraries(wp_summary PUBLIC wp_core)

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB sources CONFIGURE_DEPENDS json*.c symbols.c)
add_library(wp_report STATIC ${sources})
target_link_libraries(wp_report PUBLIC wp_summary PkgConfig::JANSSON)

if(TARGET wp_symbols)
  target_link_libraries(wp_report PRIVATE wp_symbols)
endif()
