#include "analysis/parts/safe_text.h"
#include "analysis/parts/words.h"
#include "unit.h"

#include <jansson.h>

TEST(figures_have_three_digits_on_both_sides_of_a_prefix)
{
    assert_string_equal(wp_say_amount(0, "J").text, "0 J");
    assert_string_equal(wp_say_amount(0.9994, "J").text, "999 mJ");
    assert_string_equal(wp_say_amount(0.9996, "J").text, "1.00 J");
    assert_string_equal(wp_say_amount(9.996, "J").text, "10.0 J");
    assert_string_equal(wp_say_amount(999.4, "J").text, "999 J");
    assert_string_equal(wp_say_amount(999.6, "J").text, "1.00 kJ");
    assert_string_equal(wp_say_amount(4.2e12, "J").text, "4.20 TJ");
    assert_string_equal(wp_say_seconds(3e-9).text, "3.00 ns");
    assert_string_equal(wp_say_seconds(7200).text, "7200 s");
    assert_string_equal(wp_say_seconds(7 * 24 * 3600).text, "168 h");
}

TEST(a_bound_is_rounded_so_that_it_stays_true)
{
    assert_string_equal(wp_say_rounded_amount(34.19, "J", WP_ROUND_DOWN).text, "34.1 J");
    assert_string_equal(wp_say_rounded_amount(34.11, "J", WP_ROUND_UP).text, "34.2 J");
    assert_string_equal(wp_say_rounded_amount(999.9, "J", WP_ROUND_DOWN).text, "999 J");
    assert_string_equal(wp_say_rounded_amount(999.1, "J", WP_ROUND_UP).text, "1.00 kJ");
    assert_string_equal(wp_say_rounded_amount(9.999, "J", WP_ROUND_DOWN).text, "9.99 J");
    assert_string_equal(wp_say_rounded_amount(0.29, "J", WP_ROUND_DOWN).text, "290 mJ");
    assert_string_equal(wp_say_rounded_amount(0.07, "J", WP_ROUND_UP).text, "70.0 mJ");
    assert_string_equal(wp_say_rounded_seconds(0.9999, WP_ROUND_DOWN).text, "999 ms");
    assert_string_equal(wp_say_rounded_seconds(7209.9, WP_ROUND_DOWN).text, "7209 s");
    assert_string_equal(wp_say_rounded_seconds(0, WP_ROUND_UP).text, "0 s");
    assert_string_equal(wp_say_rounded_bytes(14699999, WP_ROUND_DOWN).text, "14.6 MB");
}

static double value_of(wp_figure figure)
{
    static const char prefixes[] = "num kMGTPE";
    char *rest;
    double value = strtod(figure.text, &rest);
    const char *prefix = rest[2] ? strchr(prefixes, rest[1]) : NULL;
    return value * (rest[1] == 'h' ? 3600 : prefix ? pow(1e3, (double)(prefix - prefixes - 3)) : 1);
}

static void check_bounds(wp_figure low, double value, wp_figure high)
{
    assert_true(value_of(low) <= value * (1 + 1e-8) && value_of(low) >= value * 0.99);
    assert_true(value_of(high) >= value * (1 - 1e-8) && value_of(high) <= value * 1.01);
}

TEST(any_value_lies_between_its_two_bounds_and_near_both)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        /* Half of them lie just below a power of ten, where the digits and the prefix change. */
        double digits = 99999 - (double)random_below(&seed, round % 2 ? 200 : 90000);
        double value = digits * pow(10, (double)random_below(&seed, 20) - 13);
        check_bounds(wp_say_rounded_amount(value, "J", WP_ROUND_DOWN), value,
                     wp_say_rounded_amount(value, "J", WP_ROUND_UP));
        check_bounds(wp_say_rounded_seconds(value, WP_ROUND_DOWN), value,
                     wp_say_rounded_seconds(value, WP_ROUND_UP));
    }
}

static void check_safe(const char *text, wp_text_level level, const char *expected)
{
    char *safe = wp_safe_text(text, level);
    assert_string_equal(safe, expected);
    free(safe);
}

TEST(only_what_falls_short_is_replaced)
{
    check_safe("\u00e5\u8a08\U0001f50b", WP_TEXT_PRINTABLE, "\u00e5\u8a08\U0001f50b");
    check_safe("a\n\033", WP_TEXT_VALID, "a\n\033");
    check_safe("a\n\033\xc2\x9b", WP_TEXT_PRINTABLE, "a\ufffd\ufffd\ufffd");
    check_safe("cut \xe8\xa8", WP_TEXT_VALID, "cut \\xe8\\xa8");
    check_safe("overlong \xc0\xaf", WP_TEXT_VALID, "overlong \\xc0\\xaf");
}

TEST(any_bytes_become_text_that_jansson_accepts)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[7] = "";
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)(random_below(&seed, 2) ? 0x80 + random_below(&seed, 0x40)
                                                    : 1 + random_below(&seed, 255));
        char *safe = wp_safe_text(text, WP_TEXT_VALID);
        json_t *before = json_string(text), *after = json_string(safe);
        assert_non_null(after);
        if (before)
            assert_string_equal(safe, text);
        wp_restore_bytes(safe);
        assert_string_equal(safe, text);
        json_decref(before);
        json_decref(after);
        free(safe);
    }
}

TEST(text_is_cut_between_characters)
{
    char line[64] = "";
    FILE *stream = fmemopen(line, sizeof line, "w");
    require(stream);
    assert_int_equal(wp_print_within(stream, "\u00e5\u00e5", 5), 3);
    assert_int_equal(wp_print_within(stream, "\u00f6\u00f6\u00f6\u00f6\u00f6\u00f6", 5), 0);
    assert_int_equal(wp_print_within(stream, "\u8a08\u8a08\u8a08\u8a08", 6), 1);
    fclose(stream);
    assert_string_equal(line, "\u00e5\u00e5\u00f6\u00f6...\u8a08...");
}

TEST(a_sentence_shows_where_its_text_was_no_utf8)
{
    wp_sentence words = {0};
    wp_say(&words, "%.3s, %s, %s", "ab\u00e9", "\u00e9\u20ac", "caf\xe9.c");
    assert_string_equal(words.text, "ab\\xc3, \u00e9\u20ac, caf\\xe9.c");
}

TEST(a_long_name_keeps_both_ends)
{
    assert_string_equal(wp_say_within("solve_north", 11).text, "solve_north");
    assert_string_equal(wp_say_within("solver_north", 11).text, "solv...orth");
    assert_string_equal(wp_say_within("\u8a08\u7b97\u9818\u57df.c", 11).text, "\u8a08....c");
}

TEST(a_full_sentence_ends_with_a_whole_character)
{
    for (int left = 0; left < 8; left++) {
        wp_sentence words = {0};
        int blanks = (int)sizeof words.text - 1 - left;
        wp_say(&words, "%*s%s", blanks, "", "\U0001f50b\U0001f50b");
        assert_string_equal(words.text + blanks, left < 4 ? "" : "\U0001f50b");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_have_three_digits_on_both_sides_of_a_prefix),
        cmocka_unit_test(a_bound_is_rounded_so_that_it_stays_true),
        cmocka_unit_test(any_value_lies_between_its_two_bounds_and_near_both),
        cmocka_unit_test(only_what_falls_short_is_replaced),
        cmocka_unit_test(any_bytes_become_text_that_jansson_accepts),
        cmocka_unit_test(a_sentence_shows_where_its_text_was_no_utf8),
        cmocka_unit_test(a_long_name_keeps_both_ends),
        cmocka_unit_test(a_full_sentence_ends_with_a_whole_character),
        cmocka_unit_test(text_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
