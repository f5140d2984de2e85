/* Work in a child process, which may crash, or hang on a file system, at no cost to the task. */
#pragma once

#include "base/log.h"

/*
 * Gives the child's standard output in `text`. False unless `work` returned true, or a program that
 * it became exited with 0, within `patience_ns`. `error` is left empty if the child said no itself.
 */
bool wp_run_in_child(bool (*work)(void *context), void *context, int64_t patience_ns, char *text,
                     size_t size, wp_error *error);
