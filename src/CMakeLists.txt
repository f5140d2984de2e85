# The layers, from the bottom. Each folder is one target, and uses only the folders before it.
set(WP_GENERATED ${PROJECT_BINARY_DIR}/generated)
foreach(part folders mpi preload)
  include(../cmake/${part}.cmake)
endforeach()

wp_folder(base m)
wp_folder(os wp_base Threads::Threads)
wp_folder(settings wp_base)

wp_folder(code wp_os ${CMAKE_DL_LIBS})
if(LIBDW_FOUND)
  # The C++ runtime has the demangler.
  wp_folder(code/symbols wp_code PkgConfig::LIBDW -l:libstdc++.so.6)
  target_compile_definitions(wp_code_symbols PUBLIC WP_HAVE_LIBDW)
  set(symbols wp_code_symbols)
  # A measured program loads this only if it needs names while it runs.
  add_library(symbols MODULE $<TARGET_OBJECTS:wp_code_symbols>)
  target_link_libraries(symbols PRIVATE wp_code_symbols -Wl,--no-undefined,--gc-sections)
  wp_put_beside_libraries(symbols)
endif()
if(LIBELF_FOUND)
  wp_folder(code/elf wp_code PkgConfig::LIBELF)
endif()
wp_folder(code/patching wp_code)
set(patcher wp_code_patching)
if(WP_HAVE_PATCHER)
  wp_folder(code/patching/x86_64 wp_code ${WATTPATH_ZYDIS})
  target_include_directories(wp_code_patching_x86_64 SYSTEM PRIVATE ${WATTPATH_ZYDIS_HEADERS})
  target_compile_definitions(wp_code_patching PRIVATE WP_HAVE_PATCHER)
  set(patcher wp_code_patching_x86_64)
endif()
wp_folder(filter wp_base)

wp_folder(model wp_base)

wp_folder(energy/counters wp_code)
wp_folder(energy/sensors wp_energy_counters)
wp_next_folder(energy/reader)
add_executable(sensor-reader ${sources})
target_link_libraries(sensor-reader PRIVATE wp_energy_sensors -Wl,--gc-sections)
wp_put_beside_libraries(sensor-reader)
wp_folder(energy wp_energy_sensors wp_model wp_settings)

wp_folder(metrics wp_energy)
if(WP_HAVE_METRICQ)
  wp_folder(metricq wp_os PkgConfig::METRICQ)
  wp_protocol_buffers(metricq chunk)
endif()

wp_folder(format/results wp_metrics)
wp_folder(format/trace wp_format_results)

add_library(wp_calls STATIC ${WP_GENERATED}/calls.c)
add_dependencies(wp_calls wp_generated)
wp_folder(ledger wp_calls wp_code)
wp_folder(job wp_ledger wp_format_results)

wp_source(sources/trace wp_job wp_format_trace)
wp_source(sources/regions wp_job)
wp_source(sources/cpu_wait wp_job)
wp_source(sources/usage wp_job)
wp_source(sources/functions wp_sources_trace wp_filter ${patcher})
wp_keep_jumps(sources/functions/hooks.c)
wp_source(sources/metric_plugins wp_sources_trace)

wp_source(sources/openmp wp_job)
if(WP_HAVE_OMPT)
  target_include_directories(wp_sources_openmp SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/ompt)
  target_compile_definitions(wp_sources_openmp PRIVATE WP_HAVE_OMPT)
endif()
wp_folder(sources/openmp/gomp wp_sources_openmp)

wp_source(sources/mpi/interface wp_job)
wp_folder(sources/mpi/transport wp_os)
wp_inline_at_link(wp_sources_mpi_transport)
wp_mpi_folder(sources/mpi/presence)
wp_mpi_folder(sources/mpi/peers)
wp_mpi_folder(sources/mpi/path)
wp_mpi_folder(sources/mpi/calls)
wp_mpi_folder(sources/mpi/collectives)
wp_mpi_folder(sources/mpi)
wp_mpi_backends(wp_sources_mpi_transport wp_calls wp_model wp_settings wp_code)

wp_folder(analysis/parts wp_format_results)
wp_folder(analysis wp_analysis_parts)
wp_folder(analysis/profile wp_analysis)
wp_folder(analysis/naming wp_analysis_profile ${symbols})

wp_folder(output/text wp_analysis_profile)
wp_folder(output/json wp_analysis_profile PkgConfig::JANSSON)
wp_folder(output/export wp_output_json wp_format_trace)
if(OTF2_FOUND)
  wp_folder(output/otf2 wp_output_export PkgConfig::OTF2)
  target_compile_definitions(wp_output_otf2 PUBLIC WP_HAVE_OTF2)
  set(otf2 wp_output_otf2)
endif()
if(WP_HAVE_PPROF)
  wp_folder(output/pprof wp_output_export PkgConfig::PPROF)
  wp_protocol_buffers(output/pprof pprof)
  target_compile_definitions(wp_output_pprof PUBLIC WP_HAVE_PPROF)
  set(pprof wp_output_pprof)
endif()
wp_folder(output/html wp_output_export)
# The assembler puts these into the program.
file(GLOB assets CONFIGURE_DEPENDS output/html/assets/*)
set_source_files_properties(output/html/page.c PROPERTIES OBJECT_DEPENDS "${assets}"
  COMPILE_DEFINITIONS "WP_ASSETS=\"${CMAKE_CURRENT_SOURCE_DIR}/output/html/assets/\"")
wp_folder(output/compare wp_output_json)

wp_source(compat/mpitrace wp_job)
wp_folder(compat/eecpt wp_job wp_output_text)
wp_plugin(compat/meric meric_plugin wp_metrics)
if(WP_HAVE_METRICQ)
  wp_plugin(compat/metricq metricq_plugin wp_metrics wp_metricq)
endif()
if(LIBELF_FOUND)
  wp_plugin(compat/dynamic_filtering scorep_substrate_dynamic_filtering
            wp_filter ${patcher} wp_code_elf)
endif()

wp_next_folder(products)
wp_folder(products/wattpath ${WP_SOURCES})
wp_folder(products/mpitrace wp_compat_mpitrace)
wp_folder(products/eecpt wp_compat_eecpt wp_sources_mpi_interface wp_sources_openmp
          wp_sources_cpu_wait)

wp_folder(preload wp_sources_mpi_interface wp_sources_openmp_gomp wp_sources_regions)
target_sources(wp_preload PRIVATE ${WP_GENERATED}/forwarders.c)
wp_folder(preload/gomp wp_preload)
wp_folder(preload/no_gomp)
wp_folder(preload/loading wp_preload)
wp_keep_jumps(${WP_GENERATED}/forwarders.c preload/loading/loading.c preload/gomp/exports.c
              preload/thread_start.c)
set_property(SOURCE ${WP_GENERATED}/forwarders.c preload/gomp/exports.c APPEND PROPERTY
             COMPILE_OPTIONS -g0)
wp_folder(preload/wattpath wp_preload wp_sources_functions)

set(always wp_ledger wp_job wp_preload wp_preload_loading)
wp_preloaded_library(wattpath ${always} ${WP_SOURCES} wp_products_wattpath wp_preload_gomp
                     wp_preload_wattpath)
# mpitrace knows no OpenMP, so its stand-in leaves libgomp's entry points alone.
wp_preloaded_library(mpitrace ${always} wp_products_mpitrace wp_preload_no_gomp)
wp_preloaded_library(EECPT ${always} wp_products_eecpt wp_preload_gomp)

wp_next_folder(cli)
add_executable(wattpath ${sources})
target_link_libraries(wattpath PRIVATE wp_analysis_naming wp_output_text wp_output_html
                      wp_output_compare ${otf2} ${pprof} wp_filter wp_compat_mpitrace)
