/* The configuration of a centre's prolog, and what is taken out of a task's environment. */
#include "unit.h"

#include "base/clock.h"
#include "centre/environment.h"
#include "centre/prolog/configuration.h"

static wp_configuration configuration;
static char exports[1 << 16], complaints[1 << 16];

static void note_complaint(void *context, bool alias, const char *message)
{
    (void)context, (void)alias;
    size_t length = strlen(complaints);
    snprintf(complaints + length, sizeof complaints - length, "%s;", message);
}

static void parse(const char *text)
{
    char *copy = strdup(text);
    *exports = *complaints = '\0';
    FILE *stream = fmemopen(exports, sizeof exports - 1, "w");
    require(copy && stream);
    wp_configuration_parse(&configuration, copy, stream, note_complaint, NULL);
    fclose(stream);
    free(copy);
}

static void lines_are_read_as_people_type_them(void **state)
{
    (void)state;
    parse("# all jobs\r\n\r\n Installation=/opt/w#1 # here\r\nRESULTS = \"/a b\"\t\r\n"
          "--Idle_Watts = 2\nmeasure = MPI, energy,");
    assert_string_equal(complaints, "");
    assert_string_equal(configuration.installation, "/opt/w#1");
    assert_string_equal(configuration.results, "/a b");
    assert_string_equal(configuration.syslog, "/dev/log");
    assert_int_equal(configuration.patience_ns, 5 * WP_NS_PER_S);
    assert_string_equal(exports, "export WATTPATH_CENTRE_IDLE_WATTS=2\n"
                                 "export WATTPATH_CENTRE_MEASURE=MPI, energy,\n");
    assert_true(wp_configuration_check(&configuration, &(wp_error){""}));
}

static void a_bad_line_is_named_and_left_out(void **state)
{
    (void)state;
    parse("results = here\ntrace\noutput = /x\nsample-rate = fast\ntrace = no");
    assert_contains(complaints, "line 1: expected an absolute path;line 2: expected KEY = VALUE;"
                                "line 3: unknown key 'output';line 4: expected a number");
    assert_string_equal(exports, "export WATTPATH_CENTRE_TRACE=no\n");
    assert_false(wp_configuration_check(&configuration, &(wp_error){""}));
}

/* Any other line, such as `print`, would reach the job. */
static void any_text_gives_only_lines_that_export_our_variables(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "\n", "\nnode-name=", "\nsysfs = /", "results", "=",  " ",   "#", "\"",
        "'",  "\r",           "print",       "\xff",    "--", "skip"};
    uint64_t seed = 1;
    int lines = 0;
    for (int round = 0; round < 2000; round++) {
        char text[1024] = "", *end = text, *rest = exports;
        for (int64_t left = random_below(&seed, 40); left > 0; left--)
            end = stpcpy(end, pieces[random_below(&seed, WP_COUNT_OF(pieces))]);
        parse(text);
        for (const char *line; (line = strsep(&rest, "\n")) && rest; lines++)
            assert_ptr_equal(strstr(line, "export " WP_CENTRE_PREFIX), line);
    }
    assert_true(lines > 1000);
}

#define LIBRARY "/opt" WP_CENTRE_FOLDER "$PLATFORM/libwattpath.so"

static void check_left(char *entry, const char *expected)
{
    char **left = wp_users_variables((char *[]){WP_CENTRE_ON "=yes", entry, NULL});
    require(left);
    assert_string_equal(*left ? *left : "", expected);
    if (*left != entry)
        free(*left);
    free(left);
}

static void only_the_centres_additions_are_taken_out(void **state)
{
    (void)state;
    check_left("LD_PRELOAD=" LIBRARY, "");
    check_left("LD_PRELOAD=" LIBRARY ":", "LD_PRELOAD=");
    check_left("LD_PRELOAD=" LIBRARY ":a.so b.so", "LD_PRELOAD=a.so b.so");
    check_left("LD_PRELOAD=a.so " LIBRARY ":b.so", "LD_PRELOAD=a.so b.so");
    check_left("LD_PRELOAD=a.so:" LIBRARY, "LD_PRELOAD=a.so");
    check_left("LD_PRELOAD=/opt/lib/libwattpath.so", "LD_PRELOAD=/opt/lib/libwattpath.so");
    check_left("ASAN_OPTIONS=" WP_CENTRE_ASAN_OPTION ":" WP_CENTRE_ASAN_OPTION,
               "ASAN_OPTIONS=" WP_CENTRE_ASAN_OPTION);
    check_left("WATTPATH_RUN_MARK=1", "");
    check_left("WATTPATH_OUTPUT=mine", "WATTPATH_OUTPUT=mine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_read_as_people_type_them),
        cmocka_unit_test(a_bad_line_is_named_and_left_out),
        cmocka_unit_test(any_text_gives_only_lines_that_export_our_variables),
        cmocka_unit_test(only_the_centres_additions_are_taken_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
