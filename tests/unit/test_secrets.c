#include "unit.h"

#include "base/secrets.h"

enum { LINE_BYTES = 2048 };

typedef struct {
    char text[LINE_BYTES];
} line;

/* A bar ends each argument but the last. */
static line joined(const char *arguments)
{
    line result;
    size_t size = (size_t)sprintf(result.text, "%s", arguments) + 1;
    for (char *bar = result.text; (bar = strchr(bar, '|'));)
        *bar++ = '\0';
    wp_join_without_secrets(result.text, size);
    return result;
}

static line spaced(const char *arguments)
{
    line result;
    sprintf(result.text, "%s", arguments);
    for (char *bar; (bar = strchr(result.text, '|'));)
        *bar = ' ';
    return result;
}

static line reported(line stored)
{
    wp_hide_secrets(stored.text);
    return stored;
}

static const char *const ordinary[] = {
    "--max-tokens|512", "--keyframes|3",    "--passes|2",         "--author|Curie",
    "--pass|2",         "--tokenizer=bpe",  "--sort-key|energy",  "--low-pass|0.3",
    "--bypass|cache",   "--eos-token|end",  "--token-budget=9",   "--password-file|/etc/p",
    "--no-auth|in.dat", "--secretion=0.4",  "PWD=/home/me",       "OMP_NUM_THREADS=4",
    "-u|1:10",          "http://host:80/a", "me@host:/data",      "img:1@sha256:ab",
    "./token|input",    "-genv|STEPS|40",   "--monkey=3",         "tcp://[::1]:80",
    "--auth-mode|none", "tcp://a:80,b:81",  "--export=A=1,B=two", "-n|4",
    "--npass=300",      "--lowpass|0.3",    "--Tukey=0.5",        "OLDPWD=/home"};

TEST(ordinary_options_stay_readable)
{
    for (size_t i = 0; i < WP_COUNT_OF(ordinary); i++) {
        assert_string_equal(joined(ordinary[i]).text, spaced(ordinary[i]).text);
        assert_string_equal(reported(spaced(ordinary[i])).text, spaced(ordinary[i]).text);
    }
}

TEST(only_the_secret_goes)
{
    static const char *const cases[][2] = {
        {"a|--password=b c|d", "a --password=*** d"},
        {"a|--token|b c|d", "a --token *** d"},
        {"SSHPASS=b|a|--licensekey=c|--dbpwd|d", "SSHPASS=* a --licensekey=* --dbpwd *"},
        {"a|UID=b;PWD=c;DSN=d", "a UID=b;PWD=*;DSN=d"},
        {"DATA_TOKEN=b|API_KEY_PROD=c|PRIMARY_KEY=d", "DATA_TOKEN=* API_KEY_PROD=* PRIMARY_KEY=*"},
        {"a|-c|f(password = 'b')|--token|=|c", "a -c f(password = **** --token = *"},
        {"a|docker://ubuntu:22.04|b", "a docker://ubuntu:22.04 b"},
        {"a|--auth|--verbose", "a --auth --verbose"},
        {"a|--auth|-password|b", "a --auth ********* *"},
        {"srun|--export=A=1,TOKEN=b,c,D=2|a", "srun --export=A=1,TOKEN=***,D=2 a"},
        {"sh|-c|TOKEN=b ./a --secret 'c d' -n 3", "sh -c TOKEN=* ./a --secret ***** -n 3"},
        {"sh|-c|a -H \"Authorization: Bearer b\" c", "sh -c a -H \"Authorization: Bearer *\" c"},
        {"sh|-c|ssh h 'a --token b' c", "sh -c ssh h 'a --token *' c"},
        {"sh|-c|a --token b\\ c d", "sh -c a --token **** d"},
        {"a|https://h/p?token=b&n=3", "a https://h/p?token=*&n=3"},
        {"a|amqp://me:b@c@h:1/|d@e", "a amqp://me:***@h:1/ d@e"},
        {"a|https://abcdefghij0123456789@h/", "a https://********************@h/"},
        {"a|{\"password\": \"b c\", \"n\": 3}", "a {\"password\": *****, \"n\": 3}"},
        {"curl|-u|me:b|h", "curl -u me:* h"},
    };
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        assert_string_equal(joined(cases[i][0]).text, cases[i][1]);
        assert_string_equal(reported(joined(cases[i][0])).text, cases[i][1]);
    }
}

#define PICK(seed, list) (list)[random_below(seed, WP_COUNT_OF(list))]

/* No other part of a made-up command has any of these letters. */
#define SECRET_LETTERS "JQZ7"

static void add_secret(char *command, uint64_t *seed)
{
    static const char *const names[] = {"password",
                                        "db-passwd",
                                        "api-key",
                                        "api_key",
                                        "apiKey",
                                        "token",
                                        "hf_token",
                                        "secret",
                                        "auth",
                                        "credentials",
                                        "db.pass",
                                        "PassWord",
                                        "AWS_SECRET_ACCESS_KEY"};
    /* N is the name, and V the value. */
    static const char *const forms[] = {"--N=V",
                                        "--N|V",
                                        "-N|V",
                                        "N=V",
                                        "-x|N=V",
                                        "-genv|N|V",
                                        "env|N=V",
                                        "--export=a=1,N=V,b=2",
                                        "sh|-c|a --N V b",
                                        "sh|-c|N='V V' a",
                                        "sh|-c|a \"--N=V V\" b",
                                        "sh|-c|a -N \"V V\"",
                                        "http://h/?N=V",
                                        "ftp://me:V@h/",
                                        "me:V@h",
                                        "-H|Authorization: Bearer V"};
    const char *name = PICK(seed, names);
    bool shouts = random_below(seed, 2);
    char *end = strchr(command, '\0');
    for (const char *letter = PICK(seed, forms); *letter; letter++) {
        for (const char *own = name; *letter == 'N' && *own; own++)
            *end++ = (char)(shouts && *own >= 'a' ? *own - 'a' + 'A' : *own);
        for (int64_t i = *letter == 'V' ? 3 + random_below(seed, 9) : 0; i > 0; i--)
            *end++ = (SECRET_LETTERS "+.%")[random_below(seed, i % 2 ? 3 : 7)];
        if (*letter != 'N' && *letter != 'V')
            *end++ = *letter;
    }
    *end = '\0';
}

TEST(no_part_of_a_secret_is_left_among_any_options)
{
    uint64_t seed = 15;
    for (int round = 0; round < 2000; round++) {
        line command = {"./app"};
        const char *kept = PICK(&seed, ordinary);
        for (int64_t count = 1 + random_below(&seed, 4); count > 0; count--) {
            sprintf(strchr(command.text, '\0'), "|%s|", PICK(&seed, ordinary));
            add_secret(command.text, &seed);
        }
        sprintf(strchr(command.text, '\0'), "|%s", kept);
        line stored = joined(command.text), old = reported(spaced(command.text));
        if (strpbrk(stored.text, SECRET_LETTERS) || strpbrk(old.text, SECRET_LETTERS))
            fail_msg("%s\n%s\n%s", command.text, stored.text, old.text);
        assert_contains(reported(stored).text, spaced(kept).text);
        assert_contains(old.text, spaced(kept).text);
    }
}

TEST(a_secret_that_is_cut_short_is_hidden_too)
{
    static const char *const commands[] = {"a|--token|JQZ", "a|amqp://me:JQZ@h",
                                           "sh|-c|a --password 'JQ Z'", "a|KEY=J Q Z"};
    for (size_t i = 0; i < WP_COUNT_OF(commands); i++)
        for (int length = 0; commands[i][length]; length++) {
            line part;
            sprintf(part.text, "%.*s", length + 1, commands[i]);
            assert_null(strpbrk(joined(part.text).text, SECRET_LETTERS));
        }
}

/* The sanitizers watch the bounds, so each text gets memory of its exact size. */
TEST(any_text_keeps_its_length_and_gains_only_stars)
{
    static const char *const pieces[] = {"--token", "pass",   "=",  ":",    "://", "@",
                                         " ",       "'",      "\"", "\\",   ",a",  "-c",
                                         "|",       "--user", "x",  "-genv"};
    uint64_t seed = 3;
    for (int round = 0; round < 20000; round++) {
        line command = {""};
        for (int64_t count = random_below(&seed, 12); count > 0; count--)
            sprintf(strchr(command.text, '\0'), "%s", PICK(&seed, pieces));
        size_t size = strlen(command.text) + 1;
        char *words = strdup(command.text);
        require(words);
        for (char *bar = words; (bar = strchr(bar, '|'));)
            *bar++ = '\0';
        wp_join_without_secrets(words, size);
        wp_hide_secrets(words);
        line plain = spaced(command.text);
        for (size_t i = 0; i < size; i++)
            assert_true(words[i] == plain.text[i] || (words[i] == '*' && i + 1 < size));
        free(words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_options_stay_readable),
        cmocka_unit_test(only_the_secret_goes),
        cmocka_unit_test(no_part_of_a_secret_is_left_among_any_options),
        cmocka_unit_test(a_secret_that_is_cut_short_is_hidden_too),
        cmocka_unit_test(any_text_keeps_its_length_and_gains_only_stars),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
