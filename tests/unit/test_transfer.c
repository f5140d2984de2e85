/* Files between two members of a group, which are processes on a pair of sockets. */
#include "unit.h"

#include "job/transfer.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { PIECE = 256 << 10, LARGEST = 2 * PIECE + 1 };

static char bytes[LARGEST];
static int ends[2];

static void send_to(const wp_group *group, const void *data, size_t size, int to)
{
    (void)to;
    assert_true(wp_write_all(ends[group->rank], data, size));
}

static void receive_from(const wp_group *group, void *data, size_t size, int from)
{
    (void)from;
    assert_int_equal(recv(ends[group->rank], data, size, MSG_WAITALL), size);
}

static const wp_group_operations operations = {.send = send_to, .receive = receive_from};
static const wp_group receiver = {0, 2, &operations}, sender = {1, 2, &operations};

static bool is_sender(void)
{
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    bool is_child = fork() == 0;
    close(ends[!is_child]);
    return is_child;
}

/* It must have sent nothing that was not received. */
static int status_of_sender(void)
{
    int status;
    assert_int_equal(recv(ends[0], &(char){0}, 1, 0), 0);
    require(wait(&status) > 0 && WIFEXITED(status));
    close(ends[0]);
    return WEXITSTATUS(status);
}

TEST(files_of_any_size_arrive_whole_and_in_order)
{
    static const size_t sizes[] = {0, 1, PIECE - 1, PIECE, PIECE + 1, LARGEST, 0};
    for (uint64_t i = 0, seed = 1; i < LARGEST; i++)
        bytes[i] = (char)random_word(&seed);
    if (is_sender()) {
        for (size_t i = 0; i < WP_COUNT_OF(sizes); i++)
            wp_send_bytes(&sender, 0, sizes[i] ? bytes : NULL, sizes[i]);
        _exit(0);
    }
    wp_memory_file file = {0};
    for (size_t i = 0; i < WP_COUNT_OF(sizes); i++) {
        size_t before = file.size;
        assert_true(wp_receive_bytes(&receiver, 1, &file));
        assert_int_equal(file.size - before, sizes[i]);
        if (sizes[i])
            assert_memory_equal(file.data + before, bytes, sizes[i]);
    }
    assert_int_equal(status_of_sender(), 0);
    free(file.data);
}

static bool refuse(void *pieces, const void *piece, size_t size)
{
    (void)piece, (void)size;
    ++*(int *)pieces;
    return false;
}

TEST(a_receiver_that_refuses_lets_the_sender_go)
{
    if (is_sender()) {
        wp_send_bytes(&sender, 0, bytes, LARGEST);
        wp_send_bytes(&sender, 0, bytes, 1);
        _exit(0);
    }
    int pieces = 0;
    assert_false(wp_receive_file(&receiver, 1, refuse, &pieces));
    assert_false(wp_receive_file(&receiver, 1, refuse, &pieces));
    assert_int_equal(pieces, 2);
    assert_int_equal(status_of_sender(), 0);
}

static ssize_t fail_on_second_piece(void *unused, void *piece, size_t size, off_t offset)
{
    (void)unused, (void)piece;
    errno = EIO;
    return offset ? -1 : (ssize_t)size;
}

TEST(a_file_that_cannot_be_read_to_its_end_adds_nothing)
{
    if (is_sender())
        _exit(wp_send_file(&sender, 0, fail_on_second_piece, NULL));
    wp_memory_file file = {0};
    assert_false(wp_receive_bytes(&receiver, 1, &file));
    assert_int_equal(file.size, 0);
    assert_int_equal(status_of_sender(), EIO);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_any_size_arrive_whole_and_in_order),
        cmocka_unit_test(a_receiver_that_refuses_lets_the_sender_go),
        cmocka_unit_test(a_file_that_cannot_be_read_to_its_end_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
