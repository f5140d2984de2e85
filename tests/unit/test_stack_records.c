/* What a node saves of its ranks' sessions, and what a session remembers. */
#include "unit.h"

#include "format/results/reader.h"
#include "sampling/stack_records.h"

static wp_segment *make_session(void)
{
    wp_segment *segment = wp_sampling_segment_create(1);
    require(segment);
    wp_sampling_root_in(segment)->session = wp_segment_allocate(segment, sizeof(wp_session));
    wp_session_in(segment)->collector_stage = WP_HELPER_DONE;
    return segment;
}

static uint32_t add_frame(wp_session *session, uint32_t caller, uint64_t address, int64_t time_ns)
{
    session->frames[++session->frame_count] =
        (wp_sampled_frame){caller, .counts = true, .address = address, time_ns};
    session->sums.computing_ns += (double)time_ns;
    return session->frame_count;
}

typedef struct {
    int64_t count, root_of[WP_FRAMES];
    double root_ns[2];
} saved_tree;

static bool visit(void *context, const wp_record *record, wp_error *error)
{
    (void)error;
    saved_tree *tree = context;
    if (record->kind != WP_RECORD_FRAME)
        return true;
    const wp_frame_record *frame = &record->frame;
    require(frame->caller <= tree->count && ++tree->count < WP_FRAMES);
    tree->root_of[tree->count] = frame->caller ? tree->root_of[frame->caller] : frame->address % 2;
    tree->root_ns[tree->root_of[tree->count]] += (double)frame->time_ns;
    return true;
}

TEST(thinning_bounds_the_frames_and_keeps_the_shares)
{
    enum { RANKS = 3, LEAVES = 60000 };
    wp_segment *segments[RANKS];
    wp_node_stacks stacks = {0};
    wp_writer writer;
    wp_writer_begin(&writer, 1);
    for (uint64_t rank = 0; rank < RANKS; rank++) {
        wp_session *session = wp_session_in(segments[rank] = make_session());
        uint32_t roots[] = {add_frame(session, 0, 100, 0), add_frame(session, 0, 101, 0)};
        /* In strict turns, which a choice at fixed steps would keep in step with. */
        for (uint64_t i = 0; i < LEAVES; i++)
            add_frame(session, roots[i % 2], 1000 + rank * LEAVES + i, i % 2 ? 3000 : 1000);
        wp_node_stacks_add(&stacks, &writer,
                           &(wp_sampled_rank){segments[rank], .useful_ns = 2000L * LEAVES});
    }
    wp_node_stacks_write(&stacks, &writer);
    require(wp_writer_finish(&writer));
    static saved_tree tree;
    FILE *stream = fmemopen(writer.data, writer.size, "r");
    assert_true(wp_read_results(stream, "file", &(uint64_t){0}, visit, &tree, &(wp_error){""}));
    assert_in_range(tree.count, 4000, 8200);
    double all_ns = 2000.0 * LEAVES * RANKS;
    assert_near(tree.root_ns[0] + tree.root_ns[1], all_ns, 1);
    assert_near(tree.root_ns[0] / all_ns, 0.25, 0.015);
    fclose(stream);
    free(writer.data);
    for (int rank = 0; rank < RANKS; rank++)
        wp_segment_detach(segments[rank]);
}

TEST(markers_tell_whether_a_moment_was_measured_until_they_are_forgotten)
{
    wp_segment *segment = make_session();
    wp_session *session = wp_session_in(segment);
    bool runs;
    wp_session_add_marker(session, false);
    wp_session_add_marker(session, true);
    wp_session_add_marker(session, true);
    wp_sleep_ns(1000);
    wp_session_add_marker(session, false);
    assert_int_equal(session->marker_count, 2);
    int64_t start_ns = session->markers[0].time_ns, stop_ns = session->markers[1].time_ns;
    assert_int_equal(wp_session_measured_ns(session, start_ns - 1, &runs), 0);
    assert_false(runs);
    assert_int_equal(wp_session_measured_ns(session, start_ns + 7, &runs), 7);
    assert_true(runs);
    assert_int_equal(wp_session_measured_ns(session, stop_ns + 500, &runs), stop_ns - start_ns);
    assert_false(runs);
    for (int i = 0; i < WP_MARKERS; i++)
        wp_session_add_marker(session, i % 2 == 0);
    assert_true(wp_session_measured_ns(session, start_ns + 7, &runs) < 0);
    wp_segment_detach(segment);
}

TEST(a_sample_gets_the_power_of_its_own_time)
{
    wp_segment *segment = make_session();
    wp_session *session = wp_session_in(segment);
    assert_true(wp_session_joules_per_ns(session, 0, 1) < 0);
    const double joules[] = {1, 11, 11, 71, 76};
    for (int64_t i = 0; i < 5; i++) {
        wp_session_add_energy(session, 10 * i, joules[i]);
        wp_sleep_ns(1000);
    }
    assert_int_equal(session->point_count, 4);
    const wp_energy_point *at = session->points;
    assert_near(wp_session_joules_per_ns(session, at[0].time_ns, at[1].time_ns), 1, 1e-9);
    assert_near(wp_session_joules_per_ns(session, at[1].time_ns + 1, at[1].time_ns + 2), 3, 1e-9);
    assert_near(wp_session_joules_per_ns(session, at[0].time_ns, at[3].time_ns), 75.0 / 40, 1e-9);
    assert_near(wp_session_joules_per_ns(session, INT64_MAX - 1, INT64_MAX), 0.5, 1e-9);
    wp_segment_detach(segment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thinning_bounds_the_frames_and_keeps_the_shares),
        cmocka_unit_test(markers_tell_whether_a_moment_was_measured_until_they_are_forgotten),
        cmocka_unit_test(a_sample_gets_the_power_of_its_own_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
