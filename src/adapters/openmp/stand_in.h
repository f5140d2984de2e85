/* LLVM's runtime, where the loader has been made to take it in place of GCC's. */
#pragma once

#include <stdbool.h>

/* Set by wp_notice_stand_in, which is for when the runtime starts. */
extern bool wp_stands_in;
void wp_notice_stand_in(void);

/*
 * If it does stand in, starts it now and as GCC's would start: that one reads the environment as
 * it is loaded, has other defaults, and knows no KMP_* variable. For a constructor.
 */
void wp_start_stand_in(void);

/* If it does stand in, says so on standard error and in the results. */
void wp_announce_stand_in(void);
