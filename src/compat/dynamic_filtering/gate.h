/*
 * A gate in front of Score-P's hooks. A plugin hears of a call only when Score-P has recorded it,
 * which is too late to keep enters and exits in pairs while instrumentation goes away. The gate
 * passes an exit exactly if it has passed the enter. A closed region's instrumentation goes once no
 * thread has a passed call of it open.
 */
#pragma once

#include "base/log.h"
#include "compat/dynamic_filtering/state.h"

/* Before other threads run instrumented code. `cause` explains any call that comes past it. */
void wp_gate_install(wp_error *cause);

/* Whether any call has come through it. */
bool wp_gate_is_used(void);

/* From Score-P's enter event. */
void wp_gate_note_enter(wp_watched_thread *thread, wp_watched_region *region);

/* The thread has ended, and its open calls with it. */
void wp_gate_forget_calls(wp_watched_thread *thread);
