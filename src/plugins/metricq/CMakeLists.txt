if(TARGET wp_metricq)
  wp_add_plugin(metricq_plugin wp_metricq)
endif()
