# What a centre needs to measure every job; see docs/centre.md.
include(CheckCSourceCompiles)
set(WP_CENTRE_BUILD ${PROJECT_BINARY_DIR}/lib/wattpath/centre)
install(DIRECTORY ${WP_CENTRE_BUILD} DESTINATION lib/wattpath)

# A 32-bit program would print the loader's complaint about a 64-bit library. So the paths hold
# $PLATFORM, which each loader replaces with its name for the processor.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT WATTPATH_SANITIZE)
  set(CMAKE_REQUIRED_LIBRARIES "")
  set(CMAKE_REQUIRED_FLAGS "-m32 -nostdlib -shared")
  check_c_source_compiles("int main(void) { return 0; }" WP_HAVE_32_BITS)
  unset(CMAKE_REQUIRED_FLAGS)
endif()

function(wp_centre_link folder name target)
  file(MAKE_DIRECTORY ${WP_CENTRE_BUILD}/${folder})
  file(CREATE_LINK ${target} ${WP_CENTRE_BUILD}/${folder}/${name} SYMBOLIC)
endfunction()

function(wp_centre_module name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${WP_CENTRE_BUILD})
  install(TARGETS ${name} DESTINATION lib/wattpath/centre)
endfunction()

function(wp_centre_hook folder)
  wp_next_folder(${folder})
  wp_centre_module(task-hook ${sources})
  target_link_libraries(task-hook PRIVATE ${ARGN} -Wl,--no-undefined,--gc-sections,--as-needed)
  wp_centre_link(. libwattpath.so ../../libwattpath.so)
endfunction()

function(wp_centre_stub folder)
  if(NOT WP_HAVE_32_BITS)
    return()
  endif()
  wp_next_folder(${folder})
  wp_centre_module(empty-32 ${sources})
  target_compile_options(empty-32 PRIVATE -m32 -ffreestanding -fno-stack-protector)
  target_link_options(empty-32 PRIVATE -m32 -nostdlib)
  # On an older glibc, every target gets libraries that exist only for 64 bits.
  set_target_properties(empty-32 PROPERTIES LINK_LIBRARIES "")
  foreach(name task-hook.so libwattpath.so)
    foreach(platform x86_64 haswell xeon_phi)
      wp_centre_link(${platform} ${name} ../${name})
    endforeach()
    foreach(platform i586 i686)
      wp_centre_link(${platform} ${name} ../empty-32.so)
    endforeach()
  endforeach()
endfunction()

# Slurm gives it the user's environment, and fails the task if it fails. Only a static program
# starts whatever LD_PRELOAD and LD_LIBRARY_PATH say.
function(wp_centre_prolog folder)
  wp_next_folder(${folder})
  add_executable(wattpath-prolog ${sources})
  target_link_libraries(wattpath-prolog PRIVATE ${ARGN} -Wl,--gc-sections)
  if(WP_HAVE_32_BITS)
    target_compile_definitions(wattpath-prolog PRIVATE WP_HAVE_32_BITS)
  endif()
  set(CMAKE_REQUIRED_LIBRARIES -static m)
  check_c_source_compiles("int main(void) { return 0; }" WP_HAVE_STATIC_LIBC)
  if(WP_HAVE_STATIC_LIBC AND NOT WATTPATH_SANITIZE)
    target_link_options(wattpath-prolog PRIVATE -static)
    set_target_properties(wattpath-prolog PROPERTIES SKIP_BUILD_RPATH ON
                          INSTALL_RPATH_USE_LINK_PATH OFF INSTALL_RPATH "")
  else()
    message(STATUS "The static C library (glibc-static) is missing, so a user's broken LD_PRELOAD "
                   "can fail wattpath-prolog, as it would a shell script")
  endif()
  wp_put_beside_libraries(wattpath-prolog)
endfunction()
