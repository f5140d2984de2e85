#include "analysis/profile/cxx_names.h"
#include "unit.h"

static void check_stripped(const char *name, const char *expected)
{
    char *copy = strdup(name);
    wp_strip_signature(copy);
    assert_string_equal(copy, expected);
    free(copy);
}

static void check_shortened(const char *name, size_t length, const char *expected)
{
    char *copy = strdup(name);
    wp_shorten_name(copy, length);
    assert_string_equal(copy, expected);
    free(copy);
}

TEST(a_signature_goes_and_the_name_stays)
{
    check_stripped("fem::Mesh::at(int, void (*)(int)) const &", "fem::Mesh::at");
    check_stripped("unsigned long sum<3, std::pair<int, int> >(int)",
                   "sum<3, std::pair<int, int> >");
    check_stripped("(anonymous namespace)::step(double)", "(anonymous namespace)::step");
    check_stripped("title[abi:cxx11](int)", "title");
    check_stripped("run(int) const::{lambda(int)#1}::operator()(int) const",
                   "run::{lambda(int)#1}::operator()");
}

TEST(an_operator_keeps_its_signs)
{
    check_stripped("std::ostream::operator<<(double)", "std::ostream::operator<<");
    check_stripped("bool operator< <int>(int, int)", "operator< <int>");
    check_stripped("Cell::operator->() const", "Cell::operator->");
    check_stripped("operator new(unsigned long)", "operator new");
    check_stripped("Grid::operator()", "Grid::operator()");
    check_stripped("my_operator(int)", "my_operator");
}

TEST(other_names_and_damaged_ones_survive)
{
    check_stripped("mesh::refine", "mesh::refine");
    check_stripped("(int)", "(int)");
    check_stripped("f<(", "f<(");
    check_stripped("f)>(", "f)>");
}

TEST(a_name_is_shortened_no_more_than_it_must_be)
{
    const char *name = "one::two::Grid<std::size_t>::fill";
    check_shortened(name, strlen(name), name);
    check_shortened(name, 22, "one::two::Grid<>::fill");
    check_shortened(name, 21, "two::Grid<>::fill");
    check_shortened(name, 0, "Grid<>::fill");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signature_goes_and_the_name_stays),
        cmocka_unit_test(an_operator_keeps_its_signs),
        cmocka_unit_test(other_names_and_damaged_ones_survive),
        cmocka_unit_test(a_name_is_shortened_no_more_than_it_must_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
