/* Names for functions while the program runs, which only a filter file and a trace need. */
#pragma once

#include "settings/settings.h"
#include "sources/functions/function_ledger.h"

/* After a failure the functions are measured all the same. */
bool wp_names_open(const wp_settings *settings, wp_error *error);

/* Gives a new function its name and the filter file's verdict. One thread at a time. */
void wp_names_describe(wp_function *function);
