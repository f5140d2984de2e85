#include "unit.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>

TEST(flags_take_any_case_and_blanks)
{
    const char *yes[] = {"yes", "Y", " TRUE\r\n", "On", "\t1"};
    const char *no[] = {"no", "N ", "False", "OFF\r", "0"};
    for (size_t i = 0; i < WP_COUNT_OF(yes); i++) {
        bool value = false;
        assert_true(wp_parse_flag(yes[i], &value) && value);
        assert_true(wp_parse_flag(no[i], &value) && !value);
    }
}

TEST(a_refused_value_changes_nothing)
{
    const char *refused[] = {"",  " ",  "ye",  "yess", "yes no", "1 0",
                             "-", "0x", "1,5", "nan",  "inf"};
    for (size_t i = 0; i < WP_COUNT_OF(refused); i++) {
        bool flag = true;
        int64_t integer = 7, duration_ns = 7;
        double number = 7;
        assert_false(wp_parse_flag(refused[i], &flag));
        assert_false(wp_parse_integer(refused[i], &integer));
        assert_false(wp_parse_number(refused[i], &number));
        assert_false(wp_parse_duration(refused[i], 1, &duration_ns));
        assert_true(flag && integer == 7 && number == 7 && duration_ns == 7);
    }
}

TEST(integers_are_decimal_and_fit_64_bits)
{
    int64_t value;
    assert_true(wp_parse_integer(" 010\r\n", &value) && value == 10);
    assert_true(wp_parse_integer("-9223372036854775808", &value) && value == INT64_MIN);
    assert_true(wp_parse_integer("+9223372036854775807", &value) && value == INT64_MAX);
    assert_false(wp_parse_integer("9223372036854775808", &value));
    assert_false(wp_parse_integer("1.0", &value));
    assert_false(wp_parse_integer("0x10", &value));
}

TEST(numbers_are_decimal_and_finite)
{
    double value;
    assert_true(wp_parse_number(" 2.5E1 ", &value) && value == 25);
    assert_true(wp_parse_number("-.5", &value) && value == -0.5);
    assert_false(wp_parse_number("1e999", &value));
    assert_false(wp_parse_number("2W", &value));
}

TEST(durations_have_units)
{
    const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"7ns", 7},
        {"3 US", 3000},
        {"3\xc2\xb5s", 3000},
        {"20ms\r\n", 20 * WP_NS_PER_MS},
        {" 1.5 s", 1500 * WP_NS_PER_MS},
        {"2Min", 120 * WP_NS_PER_S},
        {"168 hours", WP_NS_PER_S * 3600 * 168},
        {"0s", 0},
    };
    int64_t duration_ns;
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        assert_true(wp_parse_duration(cases[i].text, 0, &duration_ns));
        assert_int_equal(duration_ns, cases[i].ns);
    }
    assert_true(wp_parse_duration("5 ", WP_NS_PER_MS, &duration_ns));
    assert_int_equal(duration_ns, 5 * WP_NS_PER_MS);

    /* "m" could be minutes or milliseconds. */
    const char *refused[] = {"5", "5m", "-1s", "s", "1s 2s", "1e12h"};
    for (size_t i = 0; i < WP_COUNT_OF(refused); i++)
        assert_false(wp_parse_duration(refused[i], 0, &duration_ns));
}

TEST(lists_skip_empty_items)
{
    char text[] = " a,,b \t c,\r\n", *cursor = text;
    assert_string_equal(wp_next_item(&cursor), "a");
    assert_string_equal(wp_next_item(&cursor), "b");
    assert_string_equal(wp_next_item(&cursor), "c");
    assert_null(wp_next_item(&cursor));
    assert_null(wp_next_item(&cursor));
}

TEST(trimming_and_copying_stay_in_bounds)
{
    char blank[] = " \r\n", padded[] = "\t a b \r\n", small[4];
    assert_string_equal(wp_trim(blank), "");
    assert_string_equal(wp_trim(padded), "a b");
    wp_copy_text(small, sizeof small, "abcdef");
    assert_string_equal(small, "abc");
    wp_copy_text(small, 1, "abcdef");
    assert_string_equal(small, "");
}

TEST(printed_values_parse_back)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char text[64];
        int64_t integer = (int64_t)random_word(&seed) >> random_below(&seed, 64), parsed;
        snprintf(text, sizeof text, " %" PRId64 "\r\n", integer);
        assert_true(wp_parse_integer(text, &parsed) && parsed == integer);

        double number = ldexp((double)integer, (int)random_below(&seed, 200) - 100), read;
        snprintf(text, sizeof text, "%.17g", number);
        assert_true(wp_parse_number(text, &read) && read == number);

        int64_t duration_us = random_below(&seed, WP_NS_PER_S);
        snprintf(text, sizeof text, "%.3f ms", (double)duration_us / 1000);
        assert_true(wp_parse_duration(text, 0, &parsed));
        assert_int_equal(parsed, duration_us * WP_NS_PER_US);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_take_any_case_and_blanks),
        cmocka_unit_test(a_refused_value_changes_nothing),
        cmocka_unit_test(integers_are_decimal_and_fit_64_bits),
        cmocka_unit_test(numbers_are_decimal_and_finite),
        cmocka_unit_test(durations_have_units),
        cmocka_unit_test(lists_skip_empty_items),
        cmocka_unit_test(trimming_and_copying_stay_in_bounds),
        cmocka_unit_test(printed_values_parse_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
