#include "sampling/perf_ring.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLES_IN_RING = 16 };

static uint64_t register_mask(void)
{
    uint64_t mask = 0;
    for (int i = 0; i < WP_REGISTERS; i++)
        mask |= UINT64_C(1) << wp_register_in_perf(i);
    return mask;
}

static bool map_ring(wp_perf_ring *ring, int descriptor, size_t bytes)
{
    /* MPIs hook mmap and munmap, and may have gone by the time that a thread ends. */
    void *page = (void *)syscall(SYS_mmap, NULL, bytes + (size_t)getpagesize(),
                                 PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (page != MAP_FAILED)
        *ring = (wp_perf_ring){page, bytes};
    return page != MAP_FAILED;
}

void wp_perf_ring_unmap(wp_perf_ring *ring)
{
    if (ring->page)
        syscall(SYS_munmap, ring->page, ring->bytes + (size_t)getpagesize());
    *ring = (wp_perf_ring){0};
}

int wp_perf_ring_open(wp_perf_ring *ring, pid_t tid, int64_t period_ns, bool sees_kernel,
                      size_t most_bytes)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)period_ns,
        /* The period that the kernel would report stays the first, whatever it is changed to. */
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .exclude_kernel = !sees_kernel,
        .exclude_hv = true,
        .comm = true,
        .comm_exec = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .sample_regs_user = register_mask(),
    };
    for (size_t bytes = most_bytes; bytes >= WP_LEAST_RING_BYTES; bytes /= 2) {
        event.sample_stack_user = (uint32_t)(bytes / SAMPLES_IN_RING);
        int descriptor =
            (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (descriptor < 0 || map_ring(ring, descriptor, bytes))
            return descriptor;
        syscall(SYS_close, descriptor);
    }
    errno = ENOMEM;
    return -1;
}

int wp_perf_probe(bool sees_kernel)
{
    wp_perf_ring ring;
    if (wp_perf_ring_open(&ring, 0, 3600 * WP_NS_PER_S, sees_kernel, WP_LEAST_RING_BYTES) < 0)
        return errno;
    wp_perf_ring_unmap(&ring);
    return 0;
}

static uint64_t word_at(const wp_perf_ring *ring, uint64_t index)
{
    const uint64_t *words = (const void *)((char *)ring->page + ring->page->data_offset);
    return words[index & (ring->bytes / sizeof *words - 1)];
}

/* From the word after the header. */
static void read_sample(const wp_perf_ring *ring, wp_perf_record *record, uint64_t at)
{
    record->time_ns = (int64_t)word_at(ring, at++);
    if (word_at(ring, at++) != PERF_SAMPLE_REGS_ABI_64)
        return;
    uint64_t mask = register_mask();
    for (int i = 0; i < WP_REGISTERS; i++) {
        uint64_t lower = mask & ((UINT64_C(1) << wp_register_in_perf(i)) - 1);
        record->registers[i] = word_at(ring, at + (uint64_t)__builtin_popcountll(lower));
    }
    at += WP_REGISTERS;
    uint64_t room = word_at(ring, at++) / sizeof(uint64_t);
    record->first_word = at;
    record->word_count = room ? word_at(ring, at + room) / sizeof(uint64_t) : 0;
    record->kind = WP_PERF_SAMPLE;
}

size_t wp_perf_record_copy_stack(const wp_perf_ring *ring, const wp_perf_record *record,
                                 uint64_t *words)
{
    const char *data = (char *)ring->page + ring->page->data_offset;
    size_t first = record->first_word * sizeof *words % ring->bytes;
    size_t bytes = record->word_count * sizeof *words,
           before_end = WP_MIN(bytes, ring->bytes - first);
    memcpy(words, data + first, before_end);
    memcpy((char *)words + before_end, data, bytes - before_end);
    return record->word_count;
}

bool wp_perf_ring_peek(const wp_perf_ring *ring, wp_perf_record *record)
{
    uint64_t tail = ring->page->data_tail, at = tail / sizeof(uint64_t);
    if (tail == atomic_load(wp_perf_ring_head(ring)))
        return false;
    *record = (wp_perf_record){0};
    union {
        uint64_t word;
        struct perf_event_header fields;
    } header = {word_at(ring, at++)};
    record->end = tail + header.fields.size;
    record->is_in_kernel =
        (header.fields.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (header.fields.type == PERF_RECORD_SAMPLE) {
        read_sample(ring, record, at);
    } else if (header.fields.type == PERF_RECORD_LOST) {
        record->kind = WP_PERF_LOSS;
        record->lost = (int64_t)word_at(ring, at + 1);
    } else if (header.fields.type == PERF_RECORD_COMM &&
               header.fields.misc & PERF_RECORD_MISC_COMM_EXEC) {
        record->kind = WP_PERF_EXEC;
    }
    return true;
}

void wp_perf_ring_drop(const wp_perf_ring *ring, const wp_perf_record *record)
{
    atomic_store((_Atomic uint64_t *)&ring->page->data_tail, record->end);
}
