/* Traces that are cut short, damaged, foreign, or from a later release. */
#include "trace_support.h"

#include "output/export/csv.h"

enum { CHUNKS = 4, CALLS = 10 };

static struct {
    _Alignas(wp_trace_header) uint8_t bytes[16384];
    size_t size, chunk_ends[CHUNKS];
} original;

static void save(const void *data, size_t size)
{
    require(wp_replace_file(TRACE_PATH, data, size));
}

static int make_original(void **state)
{
    if (enter_scratch(state))
        return -1;
    test_trace trace;
    begin_trace(&trace);
    wp_tracers_start();
    uint64_t seed = 1;
    for (int i = 0; i < (CHUNKS - 1) * CALLS; i++) {
        wp_event event = random_event(&seed, i / CALLS * 2 * WP_TRACE_OLDEST_NS);
        if (i % CALLS == 5)
            wp_trace_members(&(wp_membership){5, 0, 2, 1, (int32_t[]){4, 2, 0}});
        else
            wp_trace_call(&event, false);
    }
    wp_trace_metric metric = {.info = {"=\"a\xff", "W", "b", .base = 10, .exponent = 3}};
    for (int i = 0; i < CALLS; i++)
        wp_trace_add_interval(&metric, i, i + 1, (wp_trace_value){i}, true);
    end_trace(&trace);

    FILE *file = fopen(TRACE_PATH, "r");
    require(file);
    original.size = fread(original.bytes, 1, sizeof original.bytes, file);
    fclose(file);
    for (size_t i = 0, offset = sizeof trace.header; i < CHUNKS; i++) {
        wp_trace_chunk chunk;
        memcpy(&chunk, original.bytes + offset, sizeof chunk);
        original.chunk_ends[i] = offset += sizeof chunk + chunk.size;
    }
    return original.chunk_ends[CHUNKS - 1] == original.size ? 0 : -1;
}

static bool count(void *context, const wp_traced *record, wp_error *error)
{
    (void)record, (void)error;
    ++*(size_t *)context;
    return true;
}

static size_t count_records(const void *data, size_t size)
{
    save(data, size);
    size_t records = 0;
    wp_error error;
    if (!read_trace(count, &records, &error))
        fail_msg("%s", error.text);
    return records;
}

TEST(a_file_cut_anywhere_gives_its_whole_chunks_and_a_caveat)
{
    for (size_t size = 0, chunks = 0; size < original.size; size++) {
        chunks += size == original.chunk_ends[chunks];
        assert_int_equal(count_records(original.bytes, size), chunks * CALLS);
        assert_contains(last_caveat, TRACE_PATH " is cut short");
    }
    assert_int_equal(count_records(original.bytes, original.size), CHUNKS * CALLS);
    assert_string_equal(last_caveat, "");
}

TEST(chunks_behind_a_torn_one_are_found)
{
    size_t begin = original.chunk_ends[0], end = original.chunk_ends[1];
    uint8_t torn[2 * sizeof original.bytes];
    /* Zeros are what a file system leaves of a write that a crash has cut off. */
    for (size_t zeros = 0; zeros < 4200; zeros += zeros < 4000 ? 1000 : 1) {
        size_t kept = begin + (zeros + 1) % (end - begin - 8);
        memcpy(torn, original.bytes, kept);
        memset(torn + kept, 0, zeros);
        memcpy(torn + kept + zeros, original.bytes + end, original.size - end);
        assert_int_equal(count_records(torn, kept + zeros + original.size - end),
                         (CHUNKS - 1) * CALLS);
        assert_contains(last_caveat, "damaged");
    }
}

TEST(no_changed_byte_goes_unnoticed)
{
    uint64_t seed = 2;
    uint8_t changed[sizeof original.bytes];
    for (size_t place = 0; place < original.size; place++) {
        memcpy(changed, original.bytes, original.size);
        changed[place] ^= 1 << random_below(&seed, 8);
        save(changed, original.size);
        size_t records = 0;
        wp_error error;
        bool done = read_trace(count, &records, &error);
        assert_int_equal(done, place >= sizeof(wp_trace_header));
        assert_int_equal(records, done ? (CHUNKS - 1) * CALLS : 0);
        assert_contains(done ? last_caveat : error.text, TRACE_PATH);
    }
}

static void assert_refused(wp_trace_header header, const char *message)
{
    header.checksum = wp_trace_header_checksum(&header);
    save(&header, sizeof header);
    wp_error error;
    assert_false(read_trace(count, &(size_t){0}, &error));
    assert_contains(error.text, message);
}

TEST(files_of_another_format_or_run_are_refused)
{
    wp_trace_header header;
    memcpy(&header, original.bytes, sizeof header);
    header.run_id++;
    assert_refused(header, TRACE_PATH " belongs to another run");
    header.version++;
    assert_refused(header, TRACE_PATH " has format 2");
}

static wp_chunk_outcome decode(const wp_trace_header *header, const void *records, size_t size,
                               wp_trace_visitor *visit, void *context)
{
    /* Of just that size, so that the sanitizer sees any read beyond it. */
    wp_trace_chunk *chunk = calloc(1, sizeof *chunk + size);
    require(chunk);
    chunk->size = (uint32_t)size;
    memcpy(chunk + 1, records, size);
    wp_chunk_outcome outcome = wp_trace_decode(header, chunk, NULL, visit, context, &(wp_error){0});
    free(chunk);
    return outcome;
}

static bool print(void *stream, const wp_traced *record, wp_error *error)
{
    (void)error;
    assert_in_range(record->begin_ns, 0, record->end_ns);
    return wp_csv_add_row(&(wp_csv_table){stream, .has_heading = true}, record);
}

static void assert_rows(const void *records, size_t size, const char *expected)
{
    char text[1024] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    require(stream);
    assert_int_equal(decode(&(wp_trace_header){.node_name = "n"}, records, size, print, stream),
                     WP_CHUNK_READ);
    fclose(stream);
    assert_string_equal(text, expected);
}

TEST(records_and_fields_of_a_later_release_are_skipped)
{
    static const char records[] = "\x01\x04\x00X\x00\x00"             /* a name */
                                  "\x63\x03\x14\x01\x02"              /* unknown, at 10 ns */
                                  "\x02\x06\x0a\x03\x00\x80\x20\x07"; /* with an unknown field */
    assert_rows(records, sizeof records - 1,
                "call,n,0,0,0.000000012,0.000000015,X,,,,,,,,,,0,,,,,,,,,\n");
}

TEST(text_stays_text_in_csv)
{
    static const char records[] =
        "\x07\x16\x00\x00=1,\"\n\xff\x00 @u\x00-\x00\x01\x00\x00\x14\x05\x00\x00"
        "\x08\x05\x00\x00\x00\x00\x07";
    assert_rows(records, sizeof records - 1,
                "sample,n,0,0,0.000000000,0.000000000,\"'=1,\"\"\n\\xff\",,,,,,,,,,,,,,"
                "0.007,\"' @u\",\"'-\",beside,,\n");
}

/* Checksums would stop nearly every change, so this goes to the decoder itself. */
TEST(fuzzed_records_and_clocks_are_read_or_refused)
{
    FILE *sink = fopen("/dev/null", "w");
    require(sink);
    uint64_t seed = 3;
    int outcomes[3] = {0};
    for (int round = 0; round < 30000; round++) {
        int64_t pick = random_below(&seed, CHUNKS);
        size_t begin = (pick ? original.chunk_ends[pick - 1] : sizeof(wp_trace_header)) +
                       sizeof(wp_trace_chunk);
        size_t size = original.chunk_ends[pick] - begin;
        uint8_t records[sizeof original.bytes];
        memcpy(records, original.bytes + begin, size);
        for (int64_t changes = random_below(&seed, 3); changes >= 0; changes--) {
            size_t place = (size_t)random_below(&seed, (int64_t)size);
            bool long_number = random_below(&seed, 8) == 0;
            memset(records + place, long_number ? 0xff : (int)random_size(&seed),
                   long_number ? 9 : 1);
        }
        size -= random_below(&seed, 8) ? 0 : (size_t)random_below(&seed, (int64_t)size);
        wp_trace_header header = {.node_name = "n"};
        header.clock.first.node_ns = (int64_t)random_size(&seed) / 16;
        header.clock.first.trace_ns = (int64_t)random_size(&seed) / 16;
        header.clock.last.node_ns = (int64_t)random_size(&seed);
        header.clock.last.trace_ns = (int64_t)random_size(&seed);
        outcomes[decode(&header, records, size, print, sink)]++;
    }
    fclose(sink);
    assert_true(outcomes[WP_CHUNK_READ] > 1000 && outcomes[WP_CHUNK_MALFORMED] > 1000);
    assert_int_equal(outcomes[WP_CHUNK_STOPPED], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_anywhere_gives_its_whole_chunks_and_a_caveat),
        cmocka_unit_test(chunks_behind_a_torn_one_are_found),
        cmocka_unit_test(no_changed_byte_goes_unnoticed),
        cmocka_unit_test(files_of_another_format_or_run_are_refused),
        cmocka_unit_test(records_and_fields_of_a_later_release_are_skipped),
        cmocka_unit_test(text_stays_text_in_csv),
        cmocka_unit_test(fuzzed_records_and_clocks_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, make_original, leave_scratch);
}
