/* The C library's calls for files and for sleeping, whose time belongs to the code that calls. */
#include "preload/wattpath/next.h"
#include "sources/stacks/timed_calls.h"

/* On the processors that can be sampled, one type of function serves for all, and for `open`. */
#if WP_CAN_SAMPLE

#define TIMED_IF(name, condition)                                                                  \
    WP_STAND_BEFORE(wp_plain_call, name);                                                          \
    long own_##name(long a, long b, long c, long d, long e)                                        \
    {                                                                                              \
        wp_plain_call *next = WP_NEXT_OF(name);                                                    \
        return (condition) && wp_calls_are_timed() ? wp_time_call(a, b, c, d, e, next)             \
                                                   : next(a, b, c, d, e);                          \
    }
#define TIMED(name) TIMED_IF(name, true)

/* A smaller one mostly ends in the stream's buffer, sooner than the clock could be read. */
#define TIMED_IF_LARGE(name, size, count) TIMED_IF(name, (size_t)(size) * (size_t)(count) >= 4096)

TIMED(read)
TIMED(write)
TIMED(pread)
TIMED(pread64)
TIMED(pwrite)
TIMED(pwrite64)
TIMED(readv)
TIMED(writev)
TIMED(fsync)
TIMED(fdatasync)
TIMED(open)
TIMED(open64)
TIMED(close)
TIMED(fopen)
TIMED(fopen64)
TIMED(fclose)
TIMED(fflush)
TIMED_IF_LARGE(fread, b, c)
TIMED_IF_LARGE(fwrite, b, c)
TIMED(sleep)
TIMED(usleep)
TIMED(nanosleep)
TIMED(clock_nanosleep)

/* What _FORTIFY_SOURCE makes of some of those. */
TIMED(__read_chk)
TIMED(__pread_chk)
TIMED(__pread64_chk)
TIMED(__open_2)
TIMED(__open64_2)
TIMED_IF_LARGE(__fread_chk, c, d)

#endif
