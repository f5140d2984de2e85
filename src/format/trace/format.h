/*
 * How a trace lies on disk, for its writer and its reader; docs/trace-format.md describes it. A
 * later release may add kinds of record, flags, and fields at the end of a record.
 */
#pragma once

#include "base/files.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they lie");

#define WP_TRACE_SIGNATURE "wattpath trace\n"
#define WP_TRACE_CHUNK_MARK "\xf7WPC"

/* A chunk has no room for the mark's final zero, of which GCC 15 would warn. */
#if __has_attribute(nonstring)
#define WP_NOT_TERMINATED __attribute__((nonstring))
#else
#define WP_NOT_TERMINATED
#endif

enum {
    WP_TRACE_VERSION = 1,
    WP_TRACE_CHUNK_LIMIT = 1 << 20, /* bytes of records */
};

/* One moment, on the node's clock and as the time since the trace began. */
typedef struct {
    int64_t node_ns, trace_ns;
} wp_trace_moment;

typedef struct {
    wp_trace_moment first, last; /* the same until the job has finished */
    int64_t uncertainty_ns;      /* the most by which either can be off */
} wp_trace_clock;

/* Of a header: every start of a persistent receive, and every end of a request, has a record. */
enum { WP_TRACE_FOLLOWS_REQUESTS = 1 << 0 };

/* Written when the job starts, and again in place when it finishes, which needs no free space. */
typedef struct {
    char signature[16];
    uint64_t version;
    uint64_t run_id;
    int64_t node;
    wp_trace_clock clock;
    int64_t finished;
    int64_t file_bytes;   /* once finished */
    int64_t lost_records; /* at least */
    char node_name[256];
    char failure[128]; /* why they were lost */
    uint64_t features;
    uint64_t reserved;
    uint64_t checksum; /* of all before it */
} wp_trace_header;

/* In place of a thread's number. The second has a rank's named regions and its markers. */
enum { WP_TRACE_OF_METRICS = -1, WP_TRACE_OF_RANK = -2 };
/* The file has this for the second: in format 1, no thread's number is below -1. */
enum { WP_TRACE_STORED_OF_RANK = INT32_MAX };

/* A chunk holds records of one thread, and can be read without any other chunk. */
typedef struct {
    char mark[4] WP_NOT_TERMINATED;
    uint32_t size;     /* of the records that follow */
    uint64_t checksum; /* of all after it */
    int32_t rank;
    int32_t thread;
} wp_trace_chunk;

_Static_assert(sizeof(wp_trace_header) == 512 && sizeof(wp_trace_chunk) == 24, "fixed sizes");

typedef enum {
    WP_TRACE_CALL_NAME = 1,
    WP_TRACE_CALL = 2,
    WP_TRACE_SEND_STARTED = 3,
    WP_TRACE_ARRIVED = 4,
    WP_TRACE_MEMBERS = 5,
    WP_TRACE_THREAD_END = 6,
    WP_TRACE_METRIC = 7,
    WP_TRACE_SAMPLE = 8,
    WP_TRACE_SCOPE_NAME = 9,
    WP_TRACE_ENTER = 10,
    WP_TRACE_LEAVE = 11,
    WP_TRACE_MESSAGES_MISSED = 12,
    WP_TRACE_MODULE = 14,
    WP_TRACE_PLACE = 15,
    WP_TRACE_WAIT = 16,
    WP_TRACE_TEAM_BEGIN = 17,
    WP_TRACE_TEAM_END = 18,
    WP_TRACE_MARKER = 19,
    WP_TRACE_STRETCH = 20,
    /* Steps of requests. They follow their call as its parts do, but are not counted among those.
     */
    WP_TRACE_RECEIVE_STARTED = 21,
    WP_TRACE_COLLECTIVE_STARTED = 22,
    WP_TRACE_COMPLETED = 23,
    WP_TRACE_CANCELLED = 24,
    WP_TRACE_LOST = 25,
    WP_TRACE_THREAD_BEGIN = 26
} wp_trace_kind;

enum {
    /* A call in progress. A reader gives it as a WP_TRACE_CALL: see open_calls.h. */
    WP_TRACE_OPEN_CALL = 13,
    /* Added to the kind of a record that an earlier chunk has too. */
    WP_TRACE_REPEATED = 0x80
};

WP_INLINE bool wp_trace_is_definition(uint8_t kind)
{
    return kind == WP_TRACE_CALL_NAME || kind == WP_TRACE_METRIC || kind == WP_TRACE_SCOPE_NAME ||
           kind == WP_TRACE_MODULE || kind == WP_TRACE_PLACE;
}

/* Which fields a call has. They follow in this order. */
enum {
    WP_TRACE_HAS_COMM = 1 << 0, /* takes no field: the one that the chunk named last */
    WP_TRACE_HAS_TO = 1 << 1,
    WP_TRACE_HAS_FROM = 1 << 2,
    WP_TRACE_HAS_BYTES = 1 << 3,
    WP_TRACE_HAS_RECEIVE = 1 << 4,
    WP_TRACE_HAS_PARTS = 1 << 5,
    WP_TRACE_HAS_ROOT = 1 << 6,
    WP_TRACE_HAS_NEW_COMM = 1 << 7,
    WP_TRACE_HAS_OFFSET = 1 << 8,
    WP_TRACE_HAS_ERROR = 1 << 9,
    WP_TRACE_HAS_PLACE = 1 << 10,
    WP_TRACE_HAS_REQUEST = 1 << 11
};

/* The flags of a wait. */
enum {
    WP_TRACE_STILL_WAITS = 1 << 0, /* at a save: see open_calls.h */
    WP_TRACE_GOES_IDLE = 1 << 1,   /* a field follows: how much of it came after its team's end */
    WP_TRACE_ENDS_TEAM = 1 << 2    /* with the flag before: the trace has that team's begin */
};

enum { WP_TRACE_COLLECTIVE = 1 << 0 };                               /* of a call's name */
enum { WP_TRACE_ACCUMULATED = 1 << 0, WP_TRACE_ESTIMATED = 1 << 1 }; /* of a metric */
enum { WP_TRACE_COUNTED = 1 << 0 };                                  /* of a sample */

static inline bool wp_trace_path(char path[PATH_MAX], const char *directory, int64_t node)
{
    return wp_path(path, "%s/node-%" PRId64 ".trace", directory, node);
}

/* Takes eight bytes a step, since the measured program waits for it. */
static inline uint64_t wp_trace_checksum(const void *data, size_t size)
{
    uint64_t sum = size;
    for (size_t done = 0; done < size; done += sizeof sum) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, (const char *)data + done, sizeof word);
        else
            memcpy(&word, (const char *)data + done, size - done);
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum;
}

static inline uint64_t wp_trace_header_checksum(const wp_trace_header *header)
{
    return wp_trace_checksum(header, offsetof(wp_trace_header, checksum));
}

static inline int32_t wp_trace_chunk_thread(const wp_trace_chunk *chunk)
{
    return chunk->thread == WP_TRACE_STORED_OF_RANK ? WP_TRACE_OF_RANK : chunk->thread;
}

/* The chunk's records must lie right behind it. */
static inline uint64_t wp_trace_chunk_checksum(const wp_trace_chunk *chunk)
{
    size_t skipped = offsetof(wp_trace_chunk, rank);
    return wp_trace_checksum((const char *)chunk + skipped, sizeof *chunk - skipped + chunk->size);
}

/* Each of these returns the place behind what it wrote. */
WP_INLINE uint8_t *wp_trace_put(uint8_t *cursor, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *cursor++ = (uint8_t)(number | 0x80);
    *cursor = (uint8_t)number;
    return cursor + 1;
}

WP_INLINE uint8_t *wp_trace_put_signed(uint8_t *cursor, int64_t number)
{
    return wp_trace_put(cursor, ((uint64_t)number << 1) ^ (uint64_t)(number >> 63));
}

static inline uint8_t *wp_trace_put_text(uint8_t *cursor, const char *text, size_t limit)
{
    if (text)
        cursor = mempcpy(cursor, text, strnlen(text, limit));
    *cursor = '\0';
    return cursor + 1;
}
