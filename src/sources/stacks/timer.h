/*
 * Samples a thread by a timer of its CPU time. Its signal only copies the stack. The program never
 * sees that signal, as long as its calls go through the last five functions here.
 */
#pragma once

#include "base/log.h"
#include "sampling/session.h"

#include <signal.h>

/* It is ignored by default, so one that outlives the handler does no harm. */
#define WP_TIMER_SIGNAL SIGURG

/* Set if the program's calls do come here. */
extern bool wp_timer_is_hidden;

/* Installs the handler. `is_asked_for` overrides the doubt about an older kernel. */
bool wp_timers_begin(wp_segment *segment, bool is_asked_for, wp_error *error);
/* Deletes those of all threads. */
void wp_timers_end(void);

/* For the calling thread, which has its entry. */
bool wp_timer_start(void);
void wp_timer_stop(void);

/* The rest are safe in a signal handler. Before the program sets an action for the signal. */
void wp_timers_stand_aside(void);
/* After it has asked for the action. */
void wp_timers_hide_action(struct sigaction *action);

/* Before it changes its thread's mask: a signal that stayed pending would show in sigwait. */
void wp_timer_before_mask(int how, const sigset_t *set);
/* After that, unless the call has failed. */
void wp_timer_after_mask(int how, bool had_signal);

/* Around its sigaltstack. */
int wp_timer_change_stack(int (*change)(const stack_t *, stack_t *), const stack_t *stack,
                          stack_t *old);
