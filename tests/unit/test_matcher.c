/*
 * Plays random programs against a plain model of MPI's matching rules. Each receive is served with
 * the next message of its envelope, which must be the one that the model gave it.
 */
#include "unit.h"

#include "sources/mpi/transport/matcher.h"

enum { SENDERS = 3, TAGS = 2, CONTEXTS = 2, STEPS = 400, MOST = 2048 };

typedef struct {
    wp_envelope envelope;
    bool arrived, taken, served;
} message;

typedef struct {
    wp_receive receive;
    wp_envelope pattern;
    message *match, *served;
    bool cancelled; /* successfully */
    bool slow;      /* it has matched, but its data is still on the way */
    bool finished;  /* the program no longer holds it */
    int releases;
} request;

static struct {
    message messages[MOST]; /* by order of sending */
    request requests[MOST]; /* by order of posting */
    size_t sent, posted;
    int senders[SENDERS];
    wp_matcher matcher;
    int misses, checks, wrong;
} world;

static message *next_of(wp_envelope envelope, const int *sender, bool consume)
{
    assert_int_equal(sender - world.senders, envelope.source);
    message *sent = world.messages;
    while (sent < world.messages + world.sent &&
           (sent->served || wp_envelope_key(sent->envelope) != wp_envelope_key(envelope)))
        sent++;
    require(sent < world.messages + world.sent);
    sent->served = consume;
    return sent;
}

static void serve(wp_receive *receive, void *sender)
{
    request *served = WP_CONTAINER_OF(receive, request, receive);
    assert_null(served->served);
    served->served = next_of(receive->envelope, sender, true);
}

static wp_fate inquire(wp_receive *receive, wp_envelope *envelope)
{
    const request *asked = WP_CONTAINER_OF(receive, request, receive);
    /* MPI would have freed its handle by now. */
    assert_false(asked->finished);
    if (!asked->match || asked->slow)
        return asked->cancelled ? WP_FATE_CANCELLED : WP_FATE_UNKNOWN;
    *envelope = asked->match->envelope;
    return WP_FATE_MATCHED;
}

static void release(wp_receive *receive)
{
    assert_int_equal(++WP_CONTAINER_OF(receive, request, receive)->releases, 1);
}

static void miss(void)
{
    world.misses++;
}

static void start_world(void)
{
    wp_matcher_clear(&world.matcher);
    memset(&world, 0, sizeof world);
    world.matcher =
        (wp_matcher){.serve = serve, .inquire = inquire, .release = release, .miss = miss};
}

static bool fits(wp_envelope pattern, const message *sent)
{
    return !sent->taken && pattern.context == sent->envelope.context &&
           (pattern.source == WP_ANY || pattern.source == sent->envelope.source) &&
           (pattern.tag == WP_ANY || pattern.tag == sent->envelope.tag);
}

static message *first_unexpected(wp_envelope pattern)
{
    for (message *sent = world.messages; sent < world.messages + world.sent; sent++)
        if (sent->arrived && fits(pattern, sent))
            return sent;
    return NULL;
}

static void send(wp_envelope envelope)
{
    require(world.sent < MOST);
    world.messages[world.sent++].envelope = envelope;
}

/* The sender's oldest message on the way arrives, and goes to the oldest receive that fits. */
static void deliver(int source)
{
    message *sent = world.messages, *end = sent + world.sent;
    while (sent < end && (sent->arrived || sent->envelope.source != source))
        sent++;
    if (sent == end)
        return;
    sent->arrived = true;
    for (request *open = world.requests; open < world.requests + world.posted; open++) {
        if (!open->match && !open->cancelled && fits(open->pattern, sent)) {
            open->match = sent;
            sent->taken = true;
        }
    }
}

static request *post(wp_envelope pattern)
{
    require(world.posted < MOST);
    request *added = &world.requests[world.posted++];
    added->pattern = added->receive.envelope = pattern;
    added->receive.uncertain = pattern.source == WP_ANY || pattern.tag == WP_ANY;
    wp_matcher_post(&world.matcher, &added->receive);
    added->match = first_unexpected(pattern);
    if (added->match)
        added->match->taken = true;
    return added;
}

static void check(const message *served, const message *sent)
{
    world.wrong += served != sent;
    world.checks++;
}

static void receive_or_probe(wp_envelope pattern, bool consume)
{
    message *sent = first_unexpected(pattern);
    if (!sent)
        return;
    sent->taken = consume;
    int *sender = &world.senders[sent->envelope.source];
    wp_matcher_make_way(&world.matcher, sent->envelope, sender);
    check(next_of(sent->envelope, sender, consume), sent);
}

/* MPI_Test, or MPI_Request_get_status if the request is kept. */
static void test_request(request *tested, bool keep)
{
    if (tested->finished || !(tested->match || tested->cancelled))
        return;
    tested->slow = false;
    if (tested->match) {
        wp_envelope envelope = tested->match->envelope;
        if (tested->receive.uncertain)
            wp_matcher_resolve(&world.matcher, &tested->receive, envelope);
        wp_matcher_complete(&world.matcher, &tested->receive, &world.senders[envelope.source]);
        check(tested->served, tested->match);
    }
    if (!keep) {
        wp_matcher_withdraw(&world.matcher, &tested->receive);
        tested->finished = true;
    }
}

static void cancel(request *unwanted)
{
    wp_matcher_doubt(&world.matcher, &unwanted->receive);
    unwanted->cancelled = !unwanted->match;
}

static void free_request(request *freed)
{
    wp_matcher_abandon(&world.matcher, &freed->receive);
    freed->finished = true;
}

/* Communicators are known by hashes. Small numbers would give different envelopes one key. */
static uint64_t context_number(int64_t number)
{
    return wp_hash_word(WP_HASH_SEED, (uint64_t)number);
}

static wp_envelope random_envelope(uint64_t *seed, int wildcard_percent)
{
    wp_envelope envelope = {.context = context_number(random_below(seed, CONTEXTS))};
    envelope.source =
        random_below(seed, 100) < wildcard_percent ? WP_ANY : random_below(seed, SENDERS);
    envelope.tag = random_below(seed, 100) < wildcard_percent ? WP_ANY : random_below(seed, TAGS);
    return envelope;
}

static void handle_some_request(uint64_t *seed)
{
    size_t age = random_below(seed, 12);
    if (age >= world.posted || world.requests[world.posted - 1 - age].finished)
        return;
    request *chosen = &world.requests[world.posted - 1 - age];
    int64_t action = random_below(seed, 10);
    /* Of a freed wildcard that has not matched, nobody can learn what it takes. */
    bool traceable = chosen->match || chosen->cancelled || !chosen->receive.uncertain;
    if (action == 0)
        cancel(chosen);
    else if (action == 1 && traceable)
        free_request(chosen);
    else
        test_request(chosen, action == 2);
}

static void take_step(uint64_t *seed, int wildcard_percent)
{
    int64_t action = random_below(seed, 20);
    if (action < 4)
        send(random_envelope(seed, 0));
    else if (action < 9)
        deliver(random_below(seed, SENDERS));
    else if (action < 12)
        post(random_envelope(seed, wildcard_percent));
    else if (action < 14)
        receive_or_probe(random_envelope(seed, wildcard_percent), action == 12);
    else
        handle_some_request(seed);
}

/* Ends every receive, then takes one last message of each envelope. Nothing may be left then. */
static void drain(void)
{
    for (size_t i = world.posted; i-- > 0;) {
        request *open = &world.requests[i];
        if (!open->finished)
            cancel(open);
        else if (!open->match && !open->cancelled)
            send(open->pattern);
        test_request(open, false);
    }
    for (int i = 0; i < CONTEXTS * SENDERS * TAGS; i++)
        send((wp_envelope){context_number(i % CONTEXTS), i / CONTEXTS % SENDERS,
                           i / CONTEXTS / SENDERS});
    for (size_t i = 0; i < world.sent; i++)
        deliver(world.messages[i].envelope.source);
    for (size_t i = 0; i < world.sent; i++)
        if (!world.messages[i].taken)
            receive_or_probe(world.messages[i].envelope, true);
}

TEST(every_receive_gets_the_chain_of_its_message)
{
    int checks = 0;
    for (uint64_t program = 0; program < 1500; program++) {
        uint64_t seed = program;
        start_world();
        for (int step = 0; step < STEPS; step++)
            take_step(&seed, (int)(program % 4) * 25);
        drain();
        assert_int_equal(world.misses + world.wrong, 0);
        assert_int_equal(world.matcher.channels.count, 0);
        assert_int_equal(world.matcher.abandoned, 0);
        checks += world.checks;
    }
    assert_true(checks > 100000);
}

static const wp_envelope plain = {.context = 1, .source = 0, .tag = 0};
static const wp_envelope any_source = {.context = 1, .source = WP_ANY, .tag = 0};

static void send_and_deliver(wp_envelope envelope)
{
    send(envelope);
    deliver(envelope.source);
}

TEST(receives_that_complete_in_order_touch_no_table)
{
    start_world();
    for (int i = 0; i < 100; i++) {
        request *first = post(plain), *second = post(any_source);
        send_and_deliver(plain);
        send_and_deliver(plain);
        test_request(first, false);
        test_request(second, false);
    }
    assert_true(world.checks == 200 && world.misses + world.wrong == 0);
    assert_int_equal(world.matcher.channels.capacity, 0);
}

TEST(many_receives_may_complete_backwards)
{
    start_world();
    for (int i = 0; i < 1000; i++)
        post(plain);
    for (int i = 0; i < 1000; i++)
        send_and_deliver(plain);
    for (int i = 1000; i-- > 0;)
        test_request(&world.requests[i], false);
    assert_true(world.checks == 1000 && world.misses + world.wrong == 0);
}

TEST(many_wildcards_may_complete_backwards)
{
    start_world();
    for (int i = 0; i < 1000; i++)
        post(any_source);
    for (int i = 0; i < 1000; i++)
        send_and_deliver(plain);
    for (int i = 1000; i-- > 0;)
        test_request(&world.requests[i], false);
    assert_true(world.checks == 1000 && world.misses + world.wrong == 0);
}

TEST(overtaking_a_slow_wildcard_gives_no_wrong_chain_in_silence)
{
    start_world();
    request *large = post(any_source);
    large->slow = true;
    send_and_deliver(plain);
    send_and_deliver(plain);
    receive_or_probe(plain, true);
    test_request(large, false);
    assert_true(world.wrong == 2 && world.misses == 1);
}

TEST(a_freed_wildcard_counts_as_a_miss)
{
    start_world();
    request *freed = post(any_source);
    free_request(freed);
    assert_true(world.misses == 1 && freed->releases == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_receive_gets_the_chain_of_its_message),
        cmocka_unit_test(receives_that_complete_in_order_touch_no_table),
        cmocka_unit_test(many_receives_may_complete_backwards),
        cmocka_unit_test(many_wildcards_may_complete_backwards),
        cmocka_unit_test(overtaking_a_slow_wildcard_gives_no_wrong_chain_in_silence),
        cmocka_unit_test(a_freed_wildcard_counts_as_a_miss),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    wp_matcher_clear(&world.matcher);
    return failed;
}
