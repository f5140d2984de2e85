/* Random records, in any order, must give either a refusal or two sound reports. */
#include "output/json/report.h"
#include "output/text/report.h"
#include "unit.h"

#include <jansson.h>

static wp_record random_record(uint64_t *seed, wp_record_kind kind)
{
    static const int64_t numbers[] = {0, 0, 1, 1, 1, 2, 15, 4096, 3000000000, INT64_MAX};
    static const char *const texts[] = {"",          "-12e3",  "MPI_Send",
                                        "package-0", "%s\"\n", "\xff\033[2J"};
    wp_record record = {.kind = kind};
    for (const wp_field *field = wp_record_layouts[kind].fields; field->type; field++) {
        void *value = (char *)&record + WP_FIELDS_OFFSET + field->offset;
        if (field->type == WP_FIELD_TEXT)
            *(const char **)value = texts[random_below(seed, WP_COUNT_OF(texts))];
        else
            *(int64_t *)value = numbers[random_below(seed, WP_COUNT_OF(numbers))];
    }
    return record;
}

/* A refused record must leave the summary usable, so the rest are added regardless. */
static bool build_at_random(wp_summary *summary, uint64_t *seed)
{
    wp_error error;
    wp_record run = random_record(seed, WP_RECORD_RUN);
    run.run.ranks = run.run.nodes = 1 + random_below(seed, 2);
    assert_true(wp_summary_add(summary, &run, &error));
    for (int64_t left = random_below(seed, 200); left > 0; left--) {
        wp_record record = random_record(seed, random_below(seed, WP_RECORD_KINDS));
        /* One of these takes the factors away. */
        if (record.kind != WP_RECORD_BYPASS || random_below(seed, 50) == 0)
            wp_summary_add(summary, &record, &error);
    }
    return wp_summary_finish(summary, &error);
}

static void check_report(const wp_summary *summary, bool json)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    require(stream);
    if (json)
        assert_true(wp_report_json(stream, summary));
    else
        wp_report_text(stream, summary);
    fclose(stream);
    if (json) {
        json_t *parsed = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
        assert_non_null(parsed);
        json_decref(parsed);
    } else {
        assert_null(strstr(text, "nan "));
        assert_null(strstr(text, "inf "));
    }
    assert_null(strchr(text, '\033'));
    free(text);
}

TEST(random_records_give_sound_reports)
{
    uint64_t seed = 1;
    int with_factors = 0;
    for (int round = 0; round < 2000; round++) {
        wp_summary summary = {0};
        if (build_at_random(&summary, &seed)) {
            check_report(&summary, true);
            check_report(&summary, false);
            with_factors += summary.has_energy_factors;
        }
        wp_summary_release(&summary);
    }
    assert_true(with_factors > 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_records_give_sound_reports)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
