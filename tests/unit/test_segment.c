#include "unit.h"

#include "os/rank_segments.h"
#include "os/segment.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { SEGMENT_SIZE = 1 << 20, THREADS = 4 };

TEST(a_second_mapping_sees_the_same_memory)
{
    wp_segment *creator = wp_segment_create(SEGMENT_SIZE, true);
    require(creator);
    wp_segment *guest = wp_segment_attach(creator->name);
    require(guest && guest != creator);
    wp_offset first = wp_segment_allocate(creator, 1);
    assert_int_equal(first, WP_SEGMENT_ROOT);
    assert_int_equal(wp_segment_allocate(guest, 1), first + WP_CACHE_LINE);
    int *written = wp_segment_at(creator, first);
    require(written);
    *written = 42;
    wp_segment_detach(creator);
    assert_memory_equal(wp_segment_at(guest, first), &(int){42}, sizeof(int));
    wp_segment_detach(guest);
}

TEST(a_guest_holds_only_the_pages_that_it_has_touched)
{
    enum { HALF = SEGMENT_SIZE / 2, MAPPED_AROUND_A_FAULT = 64 << 10 };
    wp_segment *creator = wp_segment_create(SEGMENT_SIZE, true);
    require(creator);
    wp_offset offset = wp_segment_allocate(creator, HALF);
    require(offset);
    memset((char *)creator + offset, 1, HALF);
    wp_segment *guest = wp_rank_segment_attach(creator->name);
    require(guest);
    assert_in_range(wp_rank_segments_resident_bytes(), 1, MAPPED_AROUND_A_FAULT);
    memset((char *)guest + offset, 2, HALF);
    assert_in_range(wp_rank_segments_resident_bytes(), HALF, HALF + MAPPED_AROUND_A_FAULT);
    wp_rank_segment_detach(guest);
    assert_int_equal(wp_rank_segments_resident_bytes(), 0);
    wp_segment_detach(creator);
}

TEST(nothing_is_left_after_the_last_detach)
{
    wp_segment *segment = wp_segment_create(SEGMENT_SIZE, true);
    require(segment);
    wp_segment_name name = segment->name;
    wp_segment_detach(segment);
    assert_null(wp_segment_attach(name));
}

TEST(only_a_shared_segment_with_the_right_token_attaches)
{
    wp_segment *shared = wp_segment_create(SEGMENT_SIZE, true);
    wp_segment *own = wp_segment_create(SEGMENT_SIZE, false);
    require(shared && own);
    assert_null(wp_segment_attach((wp_segment_name){shared->name.id, shared->name.token + 1}));
    assert_int_equal(errno, EIDRM);
    assert_null(wp_segment_attach(own->name));
    wp_segment_detach(shared);
    wp_segment_detach(own);
}

/* Counts up each byte that it is given, until the segment is full. */
static void *mark_allocations(void *segment)
{
    for (char *line; (line = wp_segment_at(segment, wp_segment_allocate(segment, WP_CACHE_LINE)));)
        for (int i = 0; i < WP_CACHE_LINE; i++)
            line[i]++;
    return NULL;
}

TEST(threads_get_each_byte_exactly_once)
{
    wp_segment *segment = wp_segment_create(SEGMENT_SIZE, false);
    require(segment);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, mark_allocations, segment) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t offset = WP_SEGMENT_ROOT; offset < SEGMENT_SIZE; offset++)
        require(((char *)segment)[offset] == 1);
    /* A full segment stays full, even once the requests add up to more than an offset holds. */
    for (int i = 0; i < 5000; i++)
        assert_int_equal(wp_segment_allocate(segment, SEGMENT_SIZE), 0);
    wp_segment_detach(segment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_mapping_sees_the_same_memory),
        cmocka_unit_test(a_guest_holds_only_the_pages_that_it_has_touched),
        cmocka_unit_test(nothing_is_left_after_the_last_detach),
        cmocka_unit_test(only_a_shared_segment_with_the_right_token_attaches),
        cmocka_unit_test(threads_get_each_byte_exactly_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
