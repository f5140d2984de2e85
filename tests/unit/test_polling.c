#include "unit.h"

#include "ledger/thread_state.h"

enum { SHORT_NS = 300, POLL_NS = 60, GAP_NS = 30, STALL_NS = 4000000 };

typedef struct {
    wp_thread thread;
    int64_t now_ns;
} poller;

static int start(void **state)
{
    poller *self = *state = calloc(1, sizeof *self);
    require(self);
    wp_stopwatch_start(&self->thread.useful, 0);
    wp_stopwatch_start(&self->thread.outside_openmp, 0);
    return 0;
}

static int finish(void **state)
{
    free(*state);
    return 0;
}

static void wait_in(poller *self, wp_wait_kind kind, int64_t time_ns)
{
    wp_wait_begin(&self->thread, kind, self->now_ns);
    wp_wait_end(&self->thread, kind, NULL, self->now_ns += time_ns);
}

static void poll_after(poller *self, int64_t gap_ns, int64_t time_ns, wp_poll_outcome outcome)
{
    wp_poll_begin(&self->thread, SHORT_NS, self->now_ns += gap_ns);
    wait_in(self, WP_WAIT_MPI, time_ns);
    wp_poll_end(&self->thread, outcome, time_ns, self->now_ns);
}

static void spin(poller *self)
{
    for (int i = 0; i < 1000; i++)
        poll_after(self, GAP_NS, POLL_NS, WP_POLL_EMPTY);
}

static int64_t useful_ns(const poller *self)
{
    return wp_thread_useful_ns(&self->thread, self->now_ns);
}

static void only_short_gaps_after_an_empty_poll_are_waiting(void **state)
{
    poller *self = *state;
    poll_after(self, 10, POLL_NS, WP_POLL_FOUND);
    poll_after(self, 20, POLL_NS, WP_POLL_UNASKED);
    poll_after(self, 40, POLL_NS, WP_POLL_EMPTY);
    poll_after(self, SHORT_NS, POLL_NS, WP_POLL_UNASKED);
    poll_after(self, SHORT_NS, POLL_NS, WP_POLL_EMPTY);
    assert_int_equal(useful_ns(self), 70);
    poll_after(self, SHORT_NS + 1, POLL_NS, WP_POLL_EMPTY);
    assert_int_equal(useful_ns(self), 70 + SHORT_NS + 1);
}

static void another_call_ends_the_wait_and_a_lock_of_openmp_does_not(void **state)
{
    poller *self = *state;
    poll_after(self, 0, POLL_NS, WP_POLL_EMPTY);
    self->now_ns += GAP_NS;
    wait_in(self, WP_WAIT_OPENMP, 5000);
    poll_after(self, GAP_NS, POLL_NS, WP_POLL_EMPTY);
    assert_int_equal(useful_ns(self), 0);
    wait_in(self, WP_WAIT_MPI, 50);
    poll_after(self, GAP_NS, POLL_NS, WP_POLL_EMPTY);
    assert_int_equal(useful_ns(self), GAP_NS);
}

/* The gaps are half as long as the polls, so a stall in a poll stands for one in a gap. */
static void a_spin_is_excused_as_many_stalls_as_its_polls_have_shown(void **state)
{
    poller *self = *state;
    spin(self);
    poll_after(self, STALL_NS, POLL_NS, WP_POLL_EMPTY);
    assert_int_equal(useful_ns(self), GAP_NS + STALL_NS);
    spin(self);
    poll_after(self, GAP_NS, STALL_NS + 10000, WP_POLL_EMPTY);
    for (int64_t i = 1; i <= 2; i++) {
        spin(self);
        poll_after(self, STALL_NS, POLL_NS, WP_POLL_EMPTY);
        assert_int_equal(useful_ns(self), GAP_NS + i * STALL_NS);
    }
}

static void what_follows_a_find_or_a_few_polls_is_never_a_stall(void **state)
{
    poller *self = *state;
    spin(self);
    poll_after(self, GAP_NS, STALL_NS, WP_POLL_EMPTY);
    spin(self);
    poll_after(self, GAP_NS, POLL_NS, WP_POLL_FOUND);
    poll_after(self, GAP_NS, POLL_NS, WP_POLL_EMPTY);
    for (int i = 0; i < 100; i++)
        poll_after(self, 1000, POLL_NS, WP_POLL_EMPTY);
    assert_int_equal(useful_ns(self), GAP_NS + 100 * 1000);
}

static void a_wait_that_is_undone_leaves_openmps_waits_as_they_were(void **state)
{
    poller *self = *state;
    wp_wait_begin(&self->thread, WP_WAIT_MPI, self->now_ns = 100);
    wait_in(self, WP_WAIT_OPENMP, 5000);
    wp_wait_undo(&self->thread, WP_WAIT_MPI, 100, self->now_ns += 20);
    self->now_ns += 3;
    assert_int_equal(useful_ns(self), 123);
}

#define WITH_POLLER(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_POLLER(only_short_gaps_after_an_empty_poll_are_waiting),
        WITH_POLLER(another_call_ends_the_wait_and_a_lock_of_openmp_does_not),
        WITH_POLLER(a_spin_is_excused_as_many_stalls_as_its_polls_have_shown),
        WITH_POLLER(what_follows_a_find_or_a_few_polls_is_never_a_stall),
        WITH_POLLER(a_wait_that_is_undone_leaves_openmps_waits_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
