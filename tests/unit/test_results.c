#include "unit.h"

#include "base/hash.h"
#include "format/results/reader.h"
#include "format/results/writer.h"

#include <inttypes.h>

enum { RUN_ID = 0xabc };

/* Records to write, and then to expect. */
typedef struct {
    wp_record records[WP_RECORD_KINDS];
    char texts[WP_RECORD_KINDS][WP_FIELD_LIMIT][12];
    size_t count, seen;
} script;

static wp_error error;

static void *field_of(const wp_record *record, const wp_field *field)
{
    return (char *)record + WP_FIELDS_OFFSET + field->offset;
}

/* One record of every kind, with any bytes in its texts. */
static void fill_at_random(script *plan, uint64_t *seed)
{
    *plan = (script){.count = WP_RECORD_KINDS};
    for (wp_record_kind kind = 0; kind < WP_RECORD_KINDS; kind++) {
        wp_record *record = &plan->records[kind];
        const wp_field *fields = wp_record_layouts[kind].fields;
        record->kind = kind;
        for (int i = 0; fields[i].type != WP_FIELD_END; i++) {
            if (fields[i].type == WP_FIELD_NUMBER) {
                uint64_t word = random_word(seed);
                *(int64_t *)field_of(record, &fields[i]) = (int64_t)(word >> (1 + word % 63));
                continue;
            }
            char *text = plan->texts[kind][i];
            for (int64_t at = random_below(seed, sizeof plan->texts[0][0]); at-- > 0;)
                text[at] = (char)(random_below(seed, 2) ? "%\t\r\n 0a"[random_below(seed, 7)]
                                                        : 1 + random_below(seed, 255));
            *(const char **)field_of(record, &fields[i]) = text;
        }
    }
}

static wp_writer write_script(const script *plan)
{
    wp_writer writer;
    wp_writer_begin(&writer, RUN_ID);
    for (size_t i = 0; i < plan->count; i++)
        wp_write(&writer, &plan->records[i]);
    require(wp_writer_finish(&writer));
    return writer;
}

static bool same_record(const wp_record *a, const wp_record *b)
{
    bool same = a->kind == b->kind;
    for (const wp_field *field = wp_record_layouts[a->kind].fields;
         same && field->type != WP_FIELD_END; field++) {
        if (field->type == WP_FIELD_TEXT)
            same = strcmp(*(char **)field_of(a, field), *(char **)field_of(b, field)) == 0;
        else
            same = *(int64_t *)field_of(a, field) == *(int64_t *)field_of(b, field);
    }
    return same;
}

/* Accepts everything, so that only the reader can reject a file. A surprise spoils the count. */
static bool follow_script(void *context, const wp_record *record, wp_error *unused)
{
    (void)unused;
    script *plan = context;
    bool expected = plan->seen < plan->count && same_record(record, &plan->records[plan->seen]);
    plan->seen = expected ? plan->seen + 1 : plan->count + 1;
    return true;
}

static bool read_bytes(const char *data, size_t size, wp_record_visitor *visit, void *context)
{
    FILE *stream = fmemopen((void *)data, size, "r");
    require(stream);
    uint64_t run_id = RUN_ID;
    bool whole = wp_read_results(stream, "the-file", &run_id, visit, context, &error);
    fclose(stream);
    if (!whole)
        assert_contains(error.text, "the-file");
    return whole;
}

/* False if the reader rejects it. If it is accepted, it must hold exactly the script. */
static bool reads_as(const char *data, size_t size, script *plan)
{
    plan->seen = 0;
    if (!read_bytes(data, size, follow_script, plan))
        return false;
    assert_int_equal(plan->seen, plan->count);
    return true;
}

/* Adds the right trailer, so that the checksum is not what rejects a file. */
static size_t seal(char *data, size_t size)
{
    return size + (size_t)sprintf(data + size, "end\t%016" PRIx64 "\n",
                                  wp_hash_bytes(WP_HASH_SEED, data, size));
}

static bool sealed_reads_as(const char *text, script *plan)
{
    char data[256];
    return reads_as(data, seal(data, (size_t)(stpcpy(data, text) - data)), plan);
}

TEST(every_record_survives_the_round_trip)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 300; trial++) {
        script plan;
        fill_at_random(&plan, &seed);
        wp_writer file = write_script(&plan);
        assert_true(reads_as(file.data, file.size, &plan));
        free(file.data);
    }
}

TEST(the_writer_writes_only_what_the_reader_takes)
{
    static char text[20 * WP_TEXT_LIMIT];
    memset(text, '\n', sizeof text - 1);
    script plan = {.count = 1};
    plan.records[0] = (wp_record){WP_RECORD_GAP, .gap = {.counter = text, .begin_ns = -5}};
    wp_writer file = write_script(&plan);
    text[WP_TEXT_LIMIT] = '\0';
    plan.records[0].gap = (wp_gap_record){.counter = text, .reason = ""};
    assert_true(reads_as(file.data, file.size, &plan));
    free(file.data);
}

TEST(a_copy_through_windows_reads_the_same)
{
    script plan;
    fill_at_random(&plan, &(uint64_t){2});
    wp_writer file = write_script(&plan);
    char *copy = malloc(2 * file.size + 8);
    require(copy);
    char *end = stpcpy(copy, "\xef\xbb\xbf");
    for (size_t i = 0; i < file.size; i++) {
        if (file.data[i] == '\n')
            *end++ = '\r';
        *end++ = file.data[i];
    }
    end = stpcpy(end, "\r\n");
    assert_true(reads_as(copy, (size_t)(end - copy), &plan));
    free(copy);
    free(file.data);
}

TEST(a_line_reads_the_same_wherever_the_buffer_ends_in_it)
{
    enum { BUFFER = 64 * 1024 };
    static char data[2 * BUFFER];
    script plan = {.count = 1};
    plan.records[0] = (wp_record){WP_RECORD_NODE, .node = {.index = INT64_MAX, .name = "name"}};
    for (int filler = BUFFER - 100; filler < BUFFER + 2; filler++) {
        int size = sprintf(data, "wattpath\t1\tabc\n%0*d\nnode\t%" PRId64 "\tname\n", filler, 0,
                           INT64_MAX);
        assert_int_equal(reads_as(data, seal(data, (size_t)size), &plan), filler < BUFFER);
    }
}

TEST(a_later_release_may_add_records_and_fields)
{
    script plan = {.count = 1};
    plan.records[0] = (wp_record){WP_RECORD_NODE, .node = {.index = 3, .name = "a\tb"}};
    assert_true(sealed_reads_as("wattpath\t1\tabc\nnovelty\t1\nnode\t3\ta%09b\textra\n", &plan));
}

/* The `call` record as a later release could have it. */
WP_RECORD(later_call, WP_TEXT(name), WP_NUMBER(calls), WP_NUMBER(bytes), WP_NUMBER(time_ns),
          WP_ADDED_NUMBER(energy_uj, WP_UNKNOWN), WP_ADDED_TEXT(language, "unknown"));

static const wp_record_layout later_layouts[] = {
    {"call", later_call_fields}, {"novelty", later_call_fields}, {0}};

/* Lists the records that the later layouts have read, and the ranks between them. */
static bool list_calls(void *list, const wp_record *record, wp_error *unused)
{
    (void)unused;
    char *end = strchr(list, '\0');
    if (record->kind == WP_RECORD_RANK)
        sprintf(end, "rank %" PRId64 "\n", record->rank.rank);
    if (record->kind != WP_RECORD_OWN)
        return true;
    const later_call *call = record->own.fields;
    sprintf(end, "%s %s %" PRId64 " %" PRId64 " %s\n", record->own.layout->word, call->name,
            call->time_ns, call->energy_uj, call->language);
    return true;
}

/* NULL if the file is refused. */
static const char *read_later(const char *path)
{
    static char list[1024];
    *list = '\0';
    bool whole = wp_read_own_records(path, later_layouts, &(uint64_t){0}, list_calls, list, &error);
    return whole ? list : NULL;
}

TEST(stored_results_give_added_fields_their_defaults)
{
    assert_contains(
        read_later(FIXTURES "/format-1/node-0.wattpath"),
        "rank 0\ncall MPI_Send 20430 -1 unknown\ncall MPI_Barrier 299990009 -1 unknown\n");
    assert_contains(read_later(FIXTURES "/format-1/node-1.wattpath"), "rank 1\ncall ");
}

TEST(a_layout_of_the_callers_own_is_written_and_read_and_others_skip_it)
{
    wp_writer file;
    wp_writer_begin(&file, RUN_ID);
    wp_write_own(&file, &later_layouts[0], &(later_call){"a", 1, 2, 3, 0, "C"});
    wp_write_own(&file, &later_layouts[1], &(later_call){"b", 4, 5, 6, WP_UNKNOWN, ""});
    require(wp_writer_finish(&file));
    put_file(file.data, "file");
    assert_contains(read_later("file"), "call a 3 0 C\nnovelty b 6 -1 \n");

    script plan = {{{WP_RECORD_CALL, .call = {"a", 1, 2, 3}}}, .count = 1};
    assert_true(reads_as(file.data, file.size, &plan));
    free(file.data);
}

TEST(a_default_excuses_no_required_or_damaged_field)
{
    const char *cases[][2] = {{"call\ta\t1\t2", "field 4"},
                              {"call\ta\t1\t2\t", "field 4"},
                              {"call\ta\t1\t2\t3\t-1", "field 5"},
                              {"call\ta\t1\t2\t3\t4\t%", "field 6"}};
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        char data[256];
        seal(data, (size_t)sprintf(data, "wattpath\t1\tabc\n%s\n", cases[i][0]));
        put_file(data, "file");
        assert_null(read_later("file"));
        assert_contains(error.text, cases[i][1]);
    }
}

/* These numbers never change: one more would make every stored result unreadable. */
TEST(each_record_requires_the_fields_of_its_first_release)
{
    char list[1024] = "";
    for (wp_record_kind kind = 0; kind < WP_RECORD_KINDS; kind++) {
        const wp_field *fields = wp_record_layouts[kind].fields;
        int required = 0;
        for (int i = 0; fields[i].type != WP_FIELD_END; i++)
            required = fields[i].is_added ? required : i + 1;
        sprintf(strchr(list, '\0'), "%s %d, ", wp_record_layouts[kind].word, required);
    }
    assert_contains(list, "run 7, node 2, saved 4, rank 8, thread 3, call 4, traffic 3, sizes 5, "
                          "unmodelled 1, energy 4, counter 3, gap 6, note 1, site 7, holder 3, "
                          "region 9, region-thread 3, place 6, metric 10, symbol 4, function 9, "
                          "power 3, overhead 2, exit 1, estimate 2, bypass 1, "
                          "cpu-wait 2, cpus 7, shared-cpus 8, ");
    assert_contains(list, "stand 11, awaited 3, ");
    assert_contains(list, "sampling 3, ");
    assert_contains(list, "profiled 1, ");
}

TEST(a_refusal_names_its_cause)
{
    const char *cases[][2] = {
        {"{\"format\": 1}\n", "not a wattpath results file"},
        {"wattpath\t99\tabc\n", "newer wattpath"},
        {"wattpath\t1\tabd\n", "another run"},
        {"wattpath\t1\n", "header"},
        {"wattpath\t1\tabc\nnode\t3\n", "line 2: field 2"},
        {"wattpath\t1\tabc\nnode\t-3\tname\n", "line 2: field 1"},
        {"wattpath\t1\tabc\nnode\t3\tname%2\n", "line 2: field 2"},
        {"wattpath\t1\tabc\nend\t0\n", "checksum"},
    };
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        assert_false(sealed_reads_as(cases[i][0], &(script){0}));
        assert_contains(error.text, cases[i][1]);
    }
    static char endless[1 << 20];
    memset(endless, 'x', sizeof endless);
    assert_false(read_bytes(endless, sizeof endless, NULL, NULL));
    assert_contains(error.text, "longer than");
}

TEST(a_file_cut_short_or_appended_to_is_refused)
{
    script plan;
    fill_at_random(&plan, &(uint64_t){3});
    wp_writer file = write_script(&plan);
    /* Only the last line end can be spared. */
    for (size_t size = 1; size < file.size - 1; size++)
        assert_false(reads_as(file.data, size, &plan));
    /* The writer's buffer ends in a null byte. */
    file.data[file.size] = 'x';
    assert_false(reads_as(file.data, file.size + 1, &plan));
    free(file.data);
}

/* Changes, removes or repeats a byte. `data` must have room for one more. */
static size_t mutate(char *data, size_t size, uint64_t *seed)
{
    size_t at = random_below(seed, (int64_t)size);
    switch (random_below(seed, 4)) {
    case 0:
        data[at] = (char)random_word(seed);
        return size;
    case 1:
        data[at] = "\t\n%-9"[random_below(seed, 6)];
        return size;
    case 2:
        memmove(data + at, data + at + 1, size - at - 1);
        return size - 1;
    default:
        memmove(data + at + 1, data + at, size - at);
        return size + 1;
    }
}

TEST(damage_never_passes_as_other_figures)
{
    uint64_t seed = 4;
    int refused = 0;
    for (int trial = 0; trial < 3000; trial++) {
        script plan;
        fill_at_random(&plan, &seed);
        wp_writer file = write_script(&plan);
        refused += !reads_as(file.data, mutate(file.data, file.size, &seed), &plan);
        free(file.data);
    }
    assert_true(refused > 2800);
}

static bool check_fields(void *context, const wp_record *record, wp_error *unused)
{
    (void)context, (void)unused;
    for (const wp_field *field = wp_record_layouts[record->kind].fields;
         field->type != WP_FIELD_END; field++) {
        if (field->type == WP_FIELD_TEXT)
            assert_true(strlen(*(char **)field_of(record, field)) < WP_TEXT_LIMIT);
        else
            assert_true(*(int64_t *)field_of(record, field) >= WP_MIN(field->default_number, 0));
    }
    return true;
}

TEST(nonsense_with_a_good_checksum_gives_valid_records_or_a_refusal)
{
    uint64_t seed = 5;
    int accepted = 0, trials = 3000;
    for (int trial = 0; trial < trials; trial++) {
        script plan;
        fill_at_random(&plan, &seed);
        wp_writer file = write_script(&plan);
        char *data = realloc(file.data, file.size + 64);
        require(data);
        size_t size = file.size - strlen("end\t0123456789abcdef\n");
        for (int left = 1 + trial % 8; left > 0; left--)
            size = mutate(data, size, &seed);
        accepted += read_bytes(data, seal(data, size), check_fields, NULL);
        free(data);
    }
    assert_in_range(accepted, trials / 20, trials - trials / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_survives_the_round_trip),
        cmocka_unit_test(the_writer_writes_only_what_the_reader_takes),
        cmocka_unit_test(a_copy_through_windows_reads_the_same),
        cmocka_unit_test(a_line_reads_the_same_wherever_the_buffer_ends_in_it),
        cmocka_unit_test(a_later_release_may_add_records_and_fields),
        cmocka_unit_test(stored_results_give_added_fields_their_defaults),
        scratch_test(a_layout_of_the_callers_own_is_written_and_read_and_others_skip_it),
        scratch_test(a_default_excuses_no_required_or_damaged_field),
        cmocka_unit_test(each_record_requires_the_fields_of_its_first_release),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(a_file_cut_short_or_appended_to_is_refused),
        cmocka_unit_test(damage_never_passes_as_other_figures),
        cmocka_unit_test(nonsense_with_a_good_checksum_gives_valid_records_or_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
