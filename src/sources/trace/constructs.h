/* Records a thread's OpenMP waits, teams and tasks. These are members of wp_trace_hooks. */
#pragma once

#include "ledger/listener.h"

void wp_trace_wait_begin(wp_thread *slot, int construct, const void *address, int64_t now_ns);
void wp_trace_wait_end(int64_t now_ns);

void wp_trace_fork(_Atomic int32_t *leader);
void wp_trace_team_begin(wp_thread *slot, const wp_team_member *member, int64_t now_ns);
void wp_trace_join(const _Atomic int32_t *leader, int64_t now_ns);

void wp_trace_task_leave(const void *task);
void wp_trace_task_enter(wp_thread *slot, const void *task, const void *address);
