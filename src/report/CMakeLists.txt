# Loading and the text report need no other library, so a preloaded library can use them too.
wp_sources(sources report)
list(FILTER sources EXCLUDE REGEX "/(json[^/]*|symbols)\\.c$")
add_library(wp_summary STATIC ${sources})
target_link_libraries(wp_summary PUBLIC wp_core)

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB sources CONFIGURE_DEPENDS json*.c symbols.c)
add_library(wp_report STATIC ${sources})
target_link_libraries(wp_report PUBLIC wp_summary PkgConfig::JANSSON)

pkg_check_modules(LIBDW IMPORTED_TARGET libdw)
if(LIBDW_FOUND)
  target_compile_definitions(wp_report PRIVATE WP_HAVE_LIBDW)
  # The C++ runtime has the demangler.
  target_link_libraries(wp_report PRIVATE PkgConfig::LIBDW -l:libstdc++.so.6)
else()
  message(NOTICE "libdw was not found: reports will show addresses, not functions and lines")
endif()
