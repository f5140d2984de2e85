#include "unit.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/list.h"
#include "base/map.h"

enum { KEYS = 200, STEPS = 40000 };

/* The model is an array that says which keys are in. A key's value is its place in that array. */
static void compare_map_with_model(const uint64_t keys[KEYS], uint64_t seed)
{
    wp_map map = {0};
    bool held[KEYS] = {0};
    size_t count = 0;
    for (int step = 0; step < STEPS; step++) {
        int64_t i = random_below(&seed, KEYS);
        void *expected = held[i] ? &held[i] : NULL;
        assert_ptr_equal(wp_map_get(&map, keys[i]), expected);
        /* Phases of filling and of draining, so that every load is met. */
        bool add = random_below(&seed, 10) < (step / 2000 % 2 ? 1 : 8);
        if (add)
            assert_true(wp_map_put(&map, keys[i], &held[i]));
        else
            assert_ptr_equal(wp_map_remove(&map, keys[i]), expected);
        count += add - held[i];
        held[i] = add;
        assert_int_equal(map.count, count);
    }
    size_t cursor = 0;
    for (bool *value; (value = wp_map_next(&map, &cursor)); count--) {
        assert_true(*value);
        *value = false;
    }
    assert_int_equal(count, 0);
    assert_in_range(map.capacity, 1, 4 * KEYS);
    wp_map_clear(&map, NULL);
}

TEST(a_map_agrees_with_a_model)
{
    const uint64_t strides[] = {1, 64, UINT64_C(1) << 32, UINT64_C(1) << 56, UINT64_MAX};
    for (size_t s = 0; s < WP_COUNT_OF(strides); s++) {
        uint64_t keys[KEYS];
        for (size_t i = 0; i < KEYS; i++)
            keys[i] = i * strides[s];
        compare_map_with_model(keys, s);
    }
}

TEST(keys_that_collide_across_the_end_of_the_table_are_kept)
{
    const wp_map largest = {.capacity = 1024};
    uint64_t keys[KEYS], seed = 1;
    for (size_t i = 0; i < KEYS;) {
        keys[i] = random_word(&seed);
        i += wp_map_home(&largest, keys[i]) >= largest.capacity - 3;
    }
    compare_map_with_model(keys, seed);
}

static void count_release(void *value)
{
    ++*(int *)value;
}

TEST(clearing_releases_each_current_value_once)
{
    int replaced = 0, first = 0, second = 0;
    wp_map map = {0};
    wp_map_put(&map, 0, &replaced);
    wp_map_put(&map, 0, &first);
    wp_map_put(&map, 1, &second);
    wp_map_clear(&map, count_release);
    assert_true(replaced == 0 && first == 1 && second == 1);
    assert_null(wp_map_get(&map, 0));
    assert_null(wp_map_remove(&map, 1));
}

static void check_list(const wp_list *list, wp_link *const *order, size_t count)
{
    assert_ptr_equal(list->first, count ? order[0] : NULL);
    assert_ptr_equal(list->last, count ? order[count - 1] : NULL);
    for (size_t i = 0; i < count; i++) {
        assert_ptr_equal(order[i]->previous, i > 0 ? order[i - 1] : NULL);
        assert_ptr_equal(order[i]->next, i + 1 < count ? order[i + 1] : NULL);
    }
}

TEST(a_list_agrees_with_an_array)
{
    enum { LINKS = 6 };
    /* The first `count` of `order` are in the list, and the rest are spare. */
    wp_link links[LINKS], *order[LINKS];
    for (size_t i = 0; i < LINKS; i++)
        order[i] = &links[i];
    wp_list list = {0};
    size_t count = 0;
    uint64_t seed = 2;
    for (int step = 0; step < 5000; step++) {
        size_t place = random_below(&seed, (int64_t)count + 1);
        if (count < LINKS && random_below(&seed, 2)) {
            wp_link *link = order[count];
            if (place == count)
                wp_list_append(&list, link);
            else
                wp_list_insert(&list, place ? order[place - 1] : NULL, link);
            for (size_t i = count++; i > place; i--)
                order[i] = order[i - 1];
            order[place] = link;
        } else if (place < count) {
            wp_link *link = order[place];
            wp_list_remove(&list, link);
            for (size_t i = place + 1; i < count; i++)
                order[i - 1] = order[i];
            order[--count] = link;
        }
        check_list(&list, order, count);
    }
}

TEST(an_array_adds_zeroed_items_and_keeps_the_old)
{
    WP_ARRAY(int64_t) numbers = {0};
    for (int64_t i = 0; i < 1000; i++) {
        int64_t *added = WP_ARRAY_ADD(numbers);
        require(added && *added == 0);
        *added = i * i;
    }
    assert_int_equal(numbers.count, 1000);
    for (int64_t i = 0; i < 1000; i++)
        assert_int_equal(numbers.items[i], i * i);
    free(numbers.items);
}

TEST(the_checksum_of_stored_results_is_fnv_1a)
{
    assert_int_equal(wp_hash_bytes(WP_HASH_SEED, "a", 1), UINT64_C(0xaf63dc4c8601ec8c));
    assert_int_equal(wp_hash_bytes(wp_hash_bytes(WP_HASH_SEED, "foo", 3), "bar", 3),
                     UINT64_C(0x85944171f73967e8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_a_model),
        cmocka_unit_test(keys_that_collide_across_the_end_of_the_table_are_kept),
        cmocka_unit_test(clearing_releases_each_current_value_once),
        cmocka_unit_test(a_list_agrees_with_an_array),
        cmocka_unit_test(an_array_adds_zeroed_items_and_keeps_the_old),
        cmocka_unit_test(the_checksum_of_stored_results_is_fnv_1a),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
