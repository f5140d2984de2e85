#include "analysis/parts/safe_text.h"
#include "analysis/parts/words.h"
#include "output/layout/short_names.h"
#include "unit.h"

#include <fnmatch.h>

/* Each name is followed by the form that it should get. */
#define CHECK(columns, ...) check_forms(columns, (const char *[]){__VA_ARGS__, NULL})

static void check_forms(int columns, const char *const *pairs)
{
    const char *names[8] = {0};
    size_t count = 0;
    for (; pairs[2 * count]; count++)
        names[count] = pairs[2 * count];
    char **forms = wp_short_names(names, count, columns);
    require(forms);
    for (size_t i = 0; i < count; i++)
        assert_string_equal(forms[i], pairs[2 * i + 1]);
    wp_short_names_release(forms);
}

TEST(what_says_least_goes_first)
{
    const char *name = "app::fem::Grid<std::pair<int, long> >::fill(double*, int)";
    CHECK(57, name, name);
    CHECK(56, name, "app::fem::Grid<std::pair<int, long> >::fill(...)");
    CHECK(47, name, "app::fem::Grid<std::pair<...> >::fill(...)");
    CHECK(41, name, "app::fem::Grid<...>::fill(...)");
    CHECK(24, name, "...Grid<...>::fill(...)");
    CHECK(31, "md::NPairHalfBinAtomonlyNewton::build", "...NPairHalfBin...Newton::build");
    CHECK(24, "__ocean_dynamics_MOD_advect_tracers", "...advect_tracers");
    CHECK(24, "/scratch/project/runs/case-7/solver", ".../runs/case-7/solver");
    CHECK(44, "app::Mesh::refine::{lambda(int)#1}::operator()",
          "...Mesh::refine::{lambda(int)#1}::operator()");
}

TEST(the_part_that_differs_stays)
{
    CHECK(28, "solver::kernel<double, 3, Upwind>::run", "...kernel<...Upwind>::run",
          "solver::kernel<double, 3, Central>::run", "...kernel<...Central>::run");
    CHECK(24, "__ocean_dynamics_MOD_advect", "__ocean...advect", "__atmos_dynamics_MOD_advect",
          "__atmos...advect");
    CHECK(20, "/scratch/before/build/bin/solver", "...before.../solver",
          "/scratch/after/build/bin/solver", "...after.../solver");
    CHECK(22, "model_time_step_north_halo_exchange", "model...north...change",
          "model_time_step_south_halo_exchange", "model...south...change");
}

TEST(a_wide_character_takes_two_columns_and_a_mark_stays_with_its_letter)
{
    CHECK(10, "\u8a08\u7b97\u9818\u57df\u5206\u5272", "\u8a08\u7b97...\u5272");
    CHECK(10, "abce\u0301fghijk", "abce\u0301fghijk");
    CHECK(10, "abce\u0301fghijkl", "abce\u0301...jkl");
}

TEST(names_that_would_look_alike_are_numbered)
{
    CHECK(20, "step\n", "step\ufffd", "step\r", "step\ufffd #2", "step\n", "step\ufffd");
    CHECK(20, "step ", "step #2", "step", "step");
    CHECK(20, "caf\xe8", "caf\\xe8", "caf\xe9", "caf\\xe9");
}

enum { MOST_NAMES = 12, MOST_PARTS = 16 };

static const char *random_part(uint64_t *seed, bool is_tame)
{
    static const char *const parts[] = {
        "solver", "x", "Exchange", "_halo", "7", "\u8a08\u7b97", "e\u0301", "::", "/", "_MOD_", "<",
        ">", "(", ")", ", a", "{lambda#1}", "operator()", "averyveryverylongword",
        /* The rest change as they are printed, or look like what stands for a gap. */
        " ", "...", "\n", "\xff", " #2"};
    return parts[random_below(seed, (int64_t)WP_COUNT_OF(parts) - (is_tame ? 5 : 0))];
}

/* They share all their parts but one, as the names in one program do. They need not be UTF-8. */
static void make_family(uint64_t *seed, wp_sentence *texts, size_t count)
{
    const char *parts[MOST_PARTS];
    int64_t length = 1 + random_below(seed, MOST_PARTS);
    for (int64_t part = 0; part < length; part++)
        parts[part] = random_part(seed, false);
    for (size_t i = 0; i < count; i++) {
        int64_t changed = random_below(seed, length);
        char *end = texts[i].text;
        for (int64_t part = 0; part < length; part++)
            end = stpcpy(end, part == changed ? random_part(seed, false) : parts[part]);
    }
}

static void check_form(const char *name, const char *form, int columns)
{
    char *safe = wp_safe_text(form, WP_TEXT_PRINTABLE);
    char *whole = wp_safe_text(name, WP_TEXT_PRINTABLE);
    require(safe && whole);
    assert_string_equal(safe, form);
    assert_in_range(wp_text_columns(form), 0, columns);
    if (strcmp(whole, name) == 0 && name[strlen(name) - 1] != ' ' &&
        wp_text_columns(name) <= columns)
        assert_string_equal(form, name);
    free(safe);
    free(whole);
}

TEST(any_names_fit_and_differ_exactly_if_they_did)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        wp_sentence texts[MOST_NAMES];
        const char *names[MOST_NAMES];
        size_t count = 1 + (size_t)random_below(&seed, MOST_NAMES);
        int columns = WP_LEAST_NAME_COLUMNS + (int)random_below(&seed, 50);
        make_family(&seed, texts, count);
        for (size_t i = 0; i < count; i++)
            names[i] = texts[i].text;
        char **forms = wp_short_names(names, count, columns);
        require(forms);
        for (size_t i = 0; i < count; i++) {
            check_form(names[i], forms[i], columns);
            for (size_t j = 0; j < i; j++)
                assert_int_equal(!strcmp(forms[i], forms[j]), !strcmp(names[i], names[j]));
        }
        wp_short_names_release(forms);
    }
}

static bool could_stand_for(const char *form, const char *name)
{
    wp_sentence pattern = {0};
    for (char *end = pattern.text; *form; form += *form == '.' ? 3 : 1)
        *end++ = (char)(*form == '.' ? '*' : *form);
    return fnmatch(pattern.text, name, 0) == 0;
}

TEST(one_differing_word_is_kept_wherever_it_lies)
{
    static const char *const words[] = {"North", "West", "Bulk"};
    uint64_t seed = 2;
    for (int round = 0; round < 500; round++) {
        wp_sentence sides[2] = {0}, texts[3] = {0};
        for (int64_t left = random_below(&seed, 2 * (int64_t)MOST_PARTS); left > 0; left--)
            wp_say(&sides[random_below(&seed, 2)], "%s", random_part(&seed, true));
        for (size_t i = 0; i < 3; i++)
            wp_say(&texts[i], "%s_%s_%s", sides[0].text, words[i], sides[1].text);
        char **forms = wp_short_names((const char *[]){texts[0].text, texts[1].text, texts[2].text},
                                      3, 14 + (int)random_below(&seed, 40));
        require(forms);
        for (size_t i = 0; i < 3; i++)
            for (size_t j = 0; j < 3; j++)
                assert_int_equal(could_stand_for(forms[i], texts[j].text), i == j);
        wp_short_names_release(forms);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_says_least_goes_first),
        cmocka_unit_test(the_part_that_differs_stays),
        cmocka_unit_test(a_wide_character_takes_two_columns_and_a_mark_stays_with_its_letter),
        cmocka_unit_test(names_that_would_look_alike_are_numbered),
        cmocka_unit_test(any_names_fit_and_differ_exactly_if_they_did),
        cmocka_unit_test(one_differing_word_is_kept_wherever_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
