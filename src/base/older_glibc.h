/* What glibc lacks before 2.30. Where it does, CMake puts this before every file. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

static inline pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}
