/* OTFCPT_OPTIONS: examples, every way to type a valid list, and noise. */
#include "compat/eecpt/options.h"
#include "unit.h"

#include <ctype.h>

#define PICK(seed, choices) (choices)[random_below(seed, WP_COUNT_OF(choices))]

typedef struct {
    wp_eecpt_options options;
    int complaints;
    char last[1024];
} outcome;

static void take_complaint(void *context, const char *message)
{
    outcome *result = context;
    result->complaints++;
    snprintf(result->last, sizeof result->last, "%s", message);
    assert_contains(message, WP_EECPT_VARIABLE);
    for (; *message; message++)
        assert_false(iscntrl((unsigned char)*message));
}

static outcome parse(const char *text)
{
    outcome result = {0};
    wp_eecpt_parse(&result.options, text, take_complaint, &result);
    return result;
}

static bool are_equal(const wp_eecpt_options *a, const wp_eecpt_options *b)
{
    return a->enable == b->enable && a->stopped == b->stopped && a->verbose == b->verbose &&
           a->help == b->help && a->print_max_rss == b->print_max_rss && a->barrier == b->barrier &&
           a->dump_on_stop == b->dump_on_stop && a->metric_factor == b->metric_factor &&
           strcmp(a->data_path, b->data_path) == 0 && strcmp(a->log_path, b->log_path) == 0;
}

static void expect(const char *text, const wp_eecpt_options *options, int complaints)
{
    outcome result = parse(text);
    if (!are_equal(&result.options, options) || result.complaints != complaints)
        fail_msg("[%s] gave other options, or %d complaints: %s", text, result.complaints,
                 result.last);
}

static const wp_eecpt_options defaults = {.enable = true, .metric_factor = 1};

TEST(nothing_gives_the_defaults)
{
    static const char *const texts[] = {NULL, "", " \r\n", ",,", "\"\"", "\xef\xbb\xbf"};
    for (size_t i = 0; i < WP_COUNT_OF(texts); i++)
        expect(texts[i], &defaults, 0);
}

TEST(flags_without_effect_are_accepted)
{
    expect("colorize=0 stacktrace=1 abort_on_error=1 continue_on_error=0 report_data_leak=1 "
           "exitcode=-3",
           &defaults, 0);
}

TEST(a_bare_name_switches_on)
{
    wp_eecpt_options wanted = defaults;
    wanted.verbose = wanted.stopped = true;
    expect("verbose stopped", &wanted, 0);
    expect("--verbose, stopped: yes, help: no", &wanted, 0);
}

TEST(a_bad_option_is_named_and_costs_only_itself)
{
    static const char *const cases[][2] = {
        {"stoped=1", "no such option"},
        {"=1", "no such option"},
        {"stopped=maybe", "expected 0 or 1"},
        {"stopped=", "expected 0 or 1"},
        {"data_path=", "expected data_path=PATH"},
        {"log_path", "expected log_path=PATH"},
        {"data_path='open", "quote is not closed"},
        {"metric_factor=0", "from 1 to"},
        {"metric_factor=1.5", "whole number"},
        {"metric_factor=99999999999999999999", "whole number"},
        {"exitcode=x", "whole number"},
    };
    wp_eecpt_options wanted = defaults;
    wanted.verbose = wanted.help = true;
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        char text[100];
        snprintf(text, sizeof text, "help=1 %s verbose=1", cases[i][0]);
        expect(text, &wanted, 1);
        outcome result = parse(text);
        assert_contains(result.last, cases[i][0]);
        assert_contains(result.last, cases[i][1]);
    }
}

TEST(a_path_may_be_as_long_as_the_system_allows)
{
    static char text[PATH_MAX + 20] = "data_path=";
    char *path = strchr(text, '\0');
    memset(path, 'x', PATH_MAX - 1);
    outcome result = parse(text);
    assert_string_equal(result.options.data_path, path);
    path[PATH_MAX - 1] = 'x';
    expect(text, &defaults, 1);
    result = parse(text);
    assert_contains(result.last, "at most 4095 characters");
}

static void type_name(FILE *text, const char *name, uint64_t *seed)
{
    static const char *const signs[] = {"=", "=", " = ", " =", "=\t"};
    for (; *name; name++)
        fputc(random_below(seed, 3) ? *name : *name == '_' ? '-' : toupper(*name), text);
    fputs(PICK(seed, signs), text);
}

static void type_flag(FILE *text, wp_eecpt_options *wanted, uint64_t *seed)
{
    static const char *const yes[] = {"1", "true", "YES", "On", "'1'"};
    static const char *const no[] = {"0", "False", "no", "OFF", "\"0\""};
    const struct {
        const char *name;
        bool *field;
    } flags[] = {
        {"enable", &wanted->enable},
        {"enabled", &wanted->enable},
        {"stopped", &wanted->stopped},
        {"verbose", &wanted->verbose},
        {"help", &wanted->help},
        {"barrier", &wanted->barrier},
        {"dump_on_stop", &wanted->dump_on_stop},
        {"print_max_rss", &wanted->print_max_rss},
    };
    int64_t which = random_below(seed, WP_COUNT_OF(flags));
    *flags[which].field = random_below(seed, 2);
    type_name(text, flags[which].name, seed);
    fputs(*flags[which].field ? PICK(seed, yes) : PICK(seed, no), text);
}

static void type_path(FILE *text, wp_eecpt_options *wanted, uint64_t *seed)
{
    static const char *const paths[][2] = {
        {"stderr", "stderr"},     {"Out/Run_1", "Out/Run_1"},
        {"%s%n", "%s%n"},         {"\xc3\xa9t\xc3\xa9", "\xc3\xa9t\xc3\xa9"},
        {"'a b,c:d'", "a b,c:d"}, {"\"it's help=1\"", "it's help=1"},
        {"'verbose'", "verbose"}, {"'n=4/x'", "n=4/x"},
    };
    bool log = random_below(seed, 2);
    const char *const *path = PICK(seed, paths);
    type_name(text, log ? "log_path" : "data_path", seed);
    fputs(path[0], text);
    snprintf(log ? wanted->log_path : wanted->data_path, PATH_MAX, "%s", path[1]);
}

/* The caller frees the text. */
static char *type_list(wp_eecpt_options *wanted, uint64_t *seed)
{
    static const char *const gaps[] = {" ", ",", ":", ", ", "\r\n", "\t", "; ", ",,"};
    static const char *const wrappings[][2] = {
        {"", ""}, {" ", " "}, {"\xef\xbb\xbf", "\r\n"}, {"", ","}, {"\"", "\""}};
    char *typed;
    size_t size;
    FILE *text = open_memstream(&typed, &size);
    require(text);
    const char *const *wrapping = PICK(seed, wrappings);
    fputs(wrapping[0], text);
    *wanted = defaults;
    for (int64_t left = random_below(seed, 9); left > 0; left--) {
        int64_t kind = random_below(seed, 6);
        if (kind == 0) {
            type_name(text, "metric_factor", seed);
            wanted->metric_factor = 1 + random_below(seed, 1000);
            fprintf(text, "%d", (int)wanted->metric_factor);
        } else {
            (kind == 1 ? type_path : type_flag)(text, wanted, seed);
        }
        fputs(left > 1 ? PICK(seed, gaps) : "", text);
    }
    fputs(wrapping[1], text);
    assert_int_equal(fclose(text), 0);
    return typed;
}

TEST(every_way_to_type_a_list_gives_its_last_values)
{
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        wp_eecpt_options wanted;
        char *text = type_list(&wanted, &seed);
        expect(text, &wanted, 0);
        free(text);
    }
}

TEST(damaged_lists_give_usable_options)
{
    static const char telling[] = "='\", :-\n\033";
    uint64_t seed = 2;
    int refused = 0;
    for (int round = 0; round < 20000; round++) {
        wp_eecpt_options silent;
        char *text = type_list(&silent, &seed);
        int64_t length = (int64_t)strlen(text);
        for (int64_t left = length ? 1 + random_below(&seed, 8) : 0; left > 0; left--)
            text[random_below(&seed, length)] =
                (char)(random_below(&seed, 2) ? PICK(&seed, telling) : random_below(&seed, 256));
        outcome result = parse(text);
        wp_eecpt_parse(&silent, text, NULL, NULL);
        assert_true(are_equal(&silent, &result.options));
        assert_in_range(silent.metric_factor, 1, 1000000);
        assert_contains(text, silent.data_path);
        assert_contains(text, silent.log_path);
        refused += result.complaints > 0;
        free(text);
    }
    assert_in_range(refused, 10000, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_gives_the_defaults),
        cmocka_unit_test(flags_without_effect_are_accepted),
        cmocka_unit_test(a_bare_name_switches_on),
        cmocka_unit_test(a_bad_option_is_named_and_costs_only_itself),
        cmocka_unit_test(a_path_may_be_as_long_as_the_system_allows),
        cmocka_unit_test(every_way_to_type_a_list_gives_its_last_values),
        cmocka_unit_test(damaged_lists_give_usable_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
