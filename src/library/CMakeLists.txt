# Everything that runs inside the measured program and needs no mpi.h.
set(folders runtime trace adapters/openmp adapters/openmp/gomp adapters/metric_plugins compat/*)
wp_sources(sources ${folders})
set_source_files_properties(${WP_GENERATED}/calls.c ${WP_GENERATED}/forwarders.c
                            PROPERTIES GENERATED ON)
add_library(wp_runtime STATIC ${sources} ${WP_GENERATED}/calls.c)
target_link_libraries(wp_runtime PUBLIC wp_core)
add_dependencies(wp_runtime wp_generated)

wp_sources(sources library)
add_library(wp_forward OBJECT ${sources} ${WP_GENERATED}/forwarders.c)
add_dependencies(wp_forward wp_generated)
# The forwarders have to be jumps in every build type.
set_source_files_properties(${WP_GENERATED}/forwarders.c gomp/exports.c loading.c PROPERTIES
                            COMPILE_OPTIONS "-O2;-g0;-foptimize-sibling-calls;-fno-sanitize=all")

# One library for each file of products/.
wp_sources(products library/products)
foreach(source ${products})
  get_filename_component(name ${source} NAME_WE)
  add_library(lib${name} SHARED ${source} $<TARGET_OBJECTS:wp_forward>)
  set_target_properties(lib${name} PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(lib${name} PRIVATE -Wl,--whole-archive wp_runtime -Wl,--no-whole-archive)
  # With its own hidden unwinder, it brings the program no other.
  target_link_options(lib${name} PRIVATE -static-libgcc -Wl,--no-undefined,--gc-sections,-z,nodelete)
endforeach()

target_sources(libwattpath PRIVATE signals/signals.c)

# mpitrace knows no OpenMP, so its stand-in leaves libgomp's entry points alone.
wp_sources(sources library/gomp)
add_library(wp_gomp_exports OBJECT ${sources})
add_dependencies(wp_gomp_exports wp_generated)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/gomp/versions.map)
foreach(library libwattpath libEECPT)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:wp_gomp_exports>)
  target_link_options(${library} PRIVATE -Wl,--version-script=${versions})
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${versions})
endforeach()

wp_include_libraries(${folders} adapters/functions)
