# Installation and packages. The command finds its libraries at ../lib, so the tree can be moved.
install(TARGETS wattpath DESTINATION bin)
foreach(target libwattpath libmpitrace libEECPT meric_plugin metricq_plugin
               scorep_substrate_dynamic_filtering)
  if(TARGET ${target})
    install(TARGETS ${target} DESTINATION lib)
  endif()
endforeach()
install(DIRECTORY ../include/ DESTINATION include)
install(DIRECTORY ../docs DESTINATION share/doc/wattpath)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/wattpath)
install(FILES ../LICENSE DESTINATION share/doc/wattpath RENAME copyright)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME wattpath)

add_custom_command(OUTPUT man1/wattpath.1 DEPENDS wattpath manual.py VERBATIM
                   COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/manual.py
                           $<TARGET_FILE:wattpath> man1)
add_custom_target(manual ALL DEPENDS man1/wattpath.1)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 DESTINATION share/man)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(wattpathConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(wattpath.pc.in wattpath.pc @ONLY)
install(FILES wattpathConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/wattpathConfigVersion.cmake
        DESTINATION lib/cmake/wattpath)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wattpath.pc DESTINATION lib/pkgconfig)
configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile DESTINATION share/modulefiles/wattpath
        RENAME ${PROJECT_VERSION})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The wattpath project" CACHE STRING "The maintainer of the .deb")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libunwind8")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME wattpath-${PROJECT_VERSION})
string(REGEX REPLACE "[^A-Za-z0-9/_-]" "." root "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${root}/([.]git$|[.]git/|build|wattpath-|_CPack)" /__pycache__/)
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  string(REGEX REPLACE "[^A-Za-z0-9/_-]" "." binaries "${PROJECT_BINARY_DIR}")
  list(APPEND CPACK_SOURCE_IGNORE_FILES "^${binaries}(/|$)")
endif()
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
