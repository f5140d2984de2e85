"""The page of wattpath compare, in Chromium."""

import functools
import re

import pytest
from chromium import MARKUP, Keys, found, rows, settle, text_of, window
from stack_files import write_after, write_before, write_version
from test_compare_scaling import write_base, write_unbalanced


@pytest.fixture
def compare(page):
    return functools.partial(page, command="compare")


def bars(browser):
    """The share of the graph's width that each has, and whether it is red, blue or grey."""
    script = """return [...document.querySelectorAll('.frames div')].map(
        bar => [bar.frame.name, parseFloat(bar.style.width) / 100, bar.getAttribute('style')])"""
    return {
        name: (round(width, 3), re.findall("--(rose|mpi|rule)", style)[0])
        for name, width, style in browser.execute_script(script)
    }


def points(browser, plot, line):
    settle(browser)
    drawn = found(browser, ".plot")[plot].find_element("css selector", line)
    return [
        tuple(map(float, each.split(","))) for each in drawn.get_dom_attribute("points").split()
    ]


@pytest.mark.parametrize("basis", ["measured", "apportioned", "estimated"])
def test_a_before_and_after(browser, compare, basis):
    text = compare(write_before(basis=basis), write_after(basis=basis))
    assert text.startswith("Before and after: app\nafter took 40% less time than before")
    assert f"31% less energy ({basis}), mostly through less waiting in MPI_Allreduce" in text
    assert f"160 J → 110 J −50.0 J ({basis})" in text_of(browser, ".finding")
    assert "scaling" not in text and "Global" not in text and not found(browser, ".plot")
    assert text_of(browser, "#functions th:last-child") == f"change in {basis} joules"
    assert rows(browser, "#functions") == [
        "assemble (app.c:32) 8.00 s 5.00 s −3.00 s ± 71.7 ms −30.0 J",
        "pack (app.c:30) not seen 2.00 s +2.00 s ± 38.0 ms +20.0 J",
        "save (app.c:12) 1.00 s not seen −1.00 s ± 31.5 ms −10.0 J",
    ]
    assert rows(browser, "#sites")[0].endswith("was at app.c:50 6.00 s 500 ms −5.50 s −27.5 J")
    assert rows(browser, "#regions")[0] == "step 8.00 s 3.00 s −5.00 s −100 J"


def test_instances_of_a_template_are_short_and_told_apart(browser, compare, page):
    def write(name, *seconds):
        long = "Kernel<std::map<" + "std::basic_string<char>, " * 9 + "int>, {}>::apply"
        functions = {long.format(kind): time for kind, time in zip(("float", "double"), seconds)}
        return write_version(name, [sum(seconds)], 10, functions)

    def assert_apart(first, second, *_):
        assert "float" in first and "double" in second and max(len(first), len(second)) < 160

    compare(write("a", 1, 1), write("b", 6, 3))
    assert_apart(*rows(browser, "#functions"))
    page("b")
    assert_apart(*rows(browser, "#hotspots"))


def test_joules_of_two_bases_stand_side_by_side(browser, compare):
    text = compare(write_before(), write_after(basis="apportioned"))
    assert "Do not compare their joules" in text and "not subtracted (measured, then app" in text
    assert not re.search(r"[−+][\d.]+ .?J|change in \w+ joules", text)
    heads = text_of(browser, "#sites th")
    assert heads.endswith("before, measured joules after, apportioned joules")
    assert rows(browser, "#sites")[0].endswith("−5.50 s 30.0 J 2.50 J")
    assert "160 J measured → 110 J apportioned" in text_of(browser, "#chosen")


def test_the_flame_graph_shows_the_difference(browser, compare):
    compare(write_before(), write_after())
    moved = {"assemble": (3, "mpi"), "pack": (2, "rose"), "save": (1, "mpi"), "main": (6, "mpi")}
    moved |= {"[waiting]": (6.5, "mpi"), "MPI_Allreduce at app.c:70 in solve": (5.5, "mpi")}
    moved |= {"MPI_Recv at app.c:91 in halo": (0.75, "mpi"), "all threads": (12.5, "mpi")}
    moved["MPI_Barrier at app.c:5 in main"] = 0.25, "rose"
    assert bars(browser) == {name: (size / 12.5, paint) for name, (size, paint) in moved.items()}
    found(browser, "#flame input[type=radio]")[2].click()
    assert bars(browser)["solve"] == (0.25, "rule") and "save" not in bars(browser)


def test_the_keyboard_reaches_everything(browser, compare):
    compare(write_before(), write_after(), write_before("again"))
    found(browser, ".flame")[0].send_keys(Keys.DOWN, Keys.RIGHT, Keys.DOWN, Keys.RIGHT)
    assert "pack · app.c in app · not seen → 2.00 s: +2.00 s" in text_of(browser, "#chosen")
    found(browser, "#functions input")[0].send_keys(Keys.SPACE)
    assert "solve (app.c:31) 3.00 s 3.00 s unclear" in " ".join(rows(browser, "#functions")[3:])
    found(browser, "#functions th button")[0].send_keys(Keys.ENTER)
    assert [row.split()[0] for row in rows(browser, "#functions")][:2] == ["assemble", "main"]
    found(browser, "#detailed")[0].send_keys(Keys.DOWN)
    assert "From before to again" in text_of(browser, "#changes")
    assert "Nothing has clearly changed" in text_of(browser, "#sites")
    assert len(found(browser, ".finding")) == 2 and len(found(browser, "#flame")) == 1


def test_a_study_draws_the_ideal_line(browser, compare):
    text = compare(write_base(), write_version("n2", [8, 8], 8), write_unbalanced("n4"))
    assert text.startswith("Strong scaling of app\nThe scaling is limited most by MPI load balance")
    assert "Global efficiency 1.000 1.000 0.500" in rows(browser, "#figures")
    for plot in 0, 1:
        ideal, real = points(browser, plot, ".ideal"), points(browser, plot, ".series")
        assert ideal[1] == pytest.approx([(a + b) / 2 for a, b in zip(ideal[0], ideal[2])])
        assert real == [*ideal[:2], (ideal[2][0], ideal[1][1])]
    found(browser, ".plot")[1].send_keys(Keys.END)
    assert text_of(browser, "#tip") == "n4, 4 × 1 Time: 8.00 s Ideal: 4.00 s"
    compare("--weak", "n1", "n2", "n4")
    assert len({y for _, y in points(browser, 1, ".ideal")}) == 1


def test_threads_lie_where_their_number_puts_them(browser, compare):
    compare(*(write_version(f"n{ranks}", [1] * ranks) for ranks in (1, 2, 16)))
    first, second, third = (x for x, _ in points(browser, 0, ".series"))
    assert third - second == pytest.approx(3 * (second - first))


def test_an_incomplete_run_is_marked_and_on_no_line(browser, compare):
    cut = write_version("n2", [1, 1], 129, watts=9, finished=0)
    assert "The results are incomplete for n2" in compare(write_base(), cut, write_unbalanced())
    assert len(points(browser, 1, ".series")) == 2 and len(points(browser, 1, ".ideal")) == 3
    assert len(found(browser, ".plot .incomplete")) == len(found(browser, ".plot")) == 6
    assert len(found(browser, ".plot .bound")) == 2
    assert text_of(browser, "#figures th:last-child") == "n2 incomplete"
    assert "Energy to solution 160 J 240 J at least 1.29 kJ" in rows(browser, "#figures")
    assert "n2 is incomplete, so it cannot" in compare(write_before(), cut)
    assert "10.0 s → at least 129 s not subtracted" in text_of(browser, ".finding")


def test_no_line_joins_joules_of_two_bases(browser, compare):
    text = compare(write_base(), write_unbalanced(basis="estimated"))
    assert "Energy to solution (measured; estimated)" in text and "Do not compare" in text
    assert len(points(browser, 4, ".series")) == 1


@pytest.mark.parametrize("width", [400, 900])
def test_the_figures_are_in_view(browser, compare, width):
    overflow = """return [document.documentElement, ...document.querySelectorAll('.scroll')].map(
        box => box.scrollWidth - box.clientWidth)"""
    for runs in [write_before(), write_after()], [write_base(), write_unbalanced()]:
        compare(*runs)
        with window(browser, width):
            assert max(browser.execute_script(overflow)) <= 1


def test_names_stay_text(browser, compare):
    def write(name, seconds):
        sites = [("MPI_Send", MARKUP, 1, 1)]
        arguments = {"regions": {MARKUP: seconds}, "command": MARKUP}
        return write_version(name, [seconds], seconds + 1, {MARKUP: seconds}, sites, **arguments)

    assert compare(write("<img src=x>", 9), write("b", 3)).count(MARKUP) >= 4
    assert not found(browser, "img") and browser.title != "broken"


def test_a_page_has_room_for_any_runs(browser, compare):
    def write(name, seconds):
        functions = {f"f{number}{'<' * 400}": seconds / 1500 for number in range(1500)}
        return write_version(name, [seconds], seconds, functions, command="<" * 600)

    text = compare(
        write("a", 9), *[write("b", 3)] * 10, *[write_version("c", [1], command="<" * 600)] * 600
    )
    assert "of 1,501; ‘wattpath compare --json’ has all" in text
    assert "room for the code of 8 runs" in text and "of 611 runs" in text
