/* A rank's notes, at and past their limit. */
#include "lone_job.h"

#include "job/notes.h"

#include <stdlib.h>
#include <string.h>

enum { LIMIT = 128 };

static void add_numbered(int count)
{
    for (int i = 0; i < count; i++) {
        char text[32];
        snprintf(text, sizeof text, "Numbered %d.", i);
        wp_job_note_copy(text);
    }
}

static int count_written(const char *words)
{
    wp_writer writer;
    wp_writer_begin(&writer, 1);
    wp_notes_write(&writer, wp_recorder.segment);
    require(wp_writer_finish(&writer));
    int count = 0;
    for (const char *at = writer.data; (at = strstr(at, words)); at++)
        count++;
    free(writer.data);
    return count;
}

TEST(each_is_kept_once_and_a_loss_is_said)
{
    add_numbered(LIMIT / 2);
    wp_notes_open(wp_recorder.segment);
    add_numbered(LIMIT);
    assert_int_equal(count_written("Numbered"), LIMIT);
    assert_int_equal(count_written("more notes"), 0);
    add_numbered(2 * LIMIT);
    assert_int_equal(count_written("Numbered"), LIMIT);
    assert_int_equal(count_written("more notes"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_is_kept_once_and_a_loss_is_said, start_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
