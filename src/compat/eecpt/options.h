/* OTFCPT_OPTIONS, the one variable that steers EE-CPT and OTF-CPT. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define WP_EECPT_VARIABLE "OTFCPT_OPTIONS"

/* Plain data, so that rank 0 can hand it to the others. A path that was not given is empty. */
typedef struct {
    bool enable, stopped, verbose, help, print_max_rss, barrier, dump_on_stop;
    int64_t metric_factor;
    char data_path[PATH_MAX], log_path[PATH_MAX];
} wp_eecpt_options;

/* Told of each option that cannot be used, in one line that names it. */
typedef void wp_eecpt_complaint(void *context, const char *message);

/* Defaults, then the text from left to right. A bad option changes nothing. NULLs are allowed. */
void wp_eecpt_parse(wp_eecpt_options *options, const char *text, wp_eecpt_complaint *complain,
                    void *context);

/* Parses the variable. If this process `speaks`, it prints the warnings, and help if asked for. */
void wp_eecpt_load(wp_eecpt_options *options, bool speaks);
