/* The file that a command's word stands for. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* 0, or why the file cannot be executed. */
int wp_why_not_runnable(const char *path);

/* Finds the program the way that execvp will. Gives 0, or why it cannot be run. */
int wp_find_program(const char *name, char path[PATH_MAX]);

bool wp_is_launcher(const char *program);

/* Whether it is a launcher, or this process has been started by one. */
bool wp_is_launched(const char *program);

/* Whether the program, or one whose path is among its arguments, needs a library named libmpi*. */
bool wp_command_links_mpi(char *const *command);
