pkg_check_modules(LIBDW IMPORTED_TARGET GLOBAL libdw)
if(NOT LIBDW_FOUND)
  message(NOTICE "libdw was not found: reports will show addresses, not functions and lines")
  return()
endif()

add_library(wp_symbols STATIC symbol_file.c)
target_compile_definitions(wp_symbols PUBLIC WP_HAVE_LIBDW)
# The C++ runtime has the demangler.
target_link_libraries(wp_symbols PRIVATE wp_core PkgConfig::LIBDW -l:libstdc++.so.6)

# A measured program loads this only if it needs names while it runs.
add_library(symbols MODULE symbol_file.c)
target_link_libraries(symbols PRIVATE wp_core PkgConfig::LIBDW -l:libstdc++.so.6)
target_link_options(symbols PRIVATE -Wl,--no-undefined,--gc-sections)
set_target_properties(symbols PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                      ${PROJECT_BINARY_DIR}/lib/wattpath)
