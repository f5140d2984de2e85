wp_sources(sources cli)
add_executable(wattpath ${sources})
target_link_libraries(wattpath PRIVATE wp_export wp_filter)
