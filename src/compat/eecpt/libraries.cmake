# A library of its own, so that only those who call this code carry it and the summary.
get_target_property(sources wp_runtime SOURCES)
list(FILTER sources EXCLUDE REGEX "/compat/eecpt/[^/]*$")
set_target_properties(wp_runtime PROPERTIES SOURCES "${sources}")

wp_sources(sources compat/eecpt)
add_library(wp_eecpt STATIC ${sources})
target_link_libraries(wp_eecpt PUBLIC wp_summary)
add_dependencies(wp_eecpt wp_generated)
target_link_libraries(wp_runtime INTERFACE wp_eecpt)
