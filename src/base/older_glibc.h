/* What glibc lacks before 2.30. Where it does, CMake puts this before every file. */
#pragma once

/* The stand-in for 32-bit programs is built without the C library, whose headers may be missing. */
#if __STDC_HOSTED__
#include <sys/syscall.h>
#include <unistd.h>

static inline pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}
#endif
