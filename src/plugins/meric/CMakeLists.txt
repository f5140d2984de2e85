wp_add_plugin(meric_plugin)
