"""How the pages round: a bound must stay true as it is printed."""

import re
from collections import Counter
from pathlib import Path

from chromium import rows, text_of
from results_files import JOULE, MEASURED, SECOND, hybrid_nodes, rank, write_run
from test_compare import make

# Rounded down, to the nearest, and up.
ROUNDINGS = {
    ("joules", 129.96): ["129 J", "130 J", "130 J"],
    ("joules", 999.7): ["999 J", "1.00 kJ", "1.00 kJ"],
    ("joules", 1001): ["1.00 kJ", "1.00 kJ", "1.01 kJ"],
    ("joules", 99.96): ["99.9 J", "100 J", "100 J"],
    ("joules", 1000): ["1.00 kJ"] * 3,
    ("joules", 0): ["0 J"] * 3,
    ("joules", None): ["–"] * 3,
    ("seconds", 0.07): ["70.0 ms"] * 3,
    ("seconds", 1.15): ["1.15 s"] * 3,
    ("seconds", 0.0009996): ["999 µs", "1.00 ms", "1.00 ms"],
    ("seconds", 12345.6): ["12,345 s", "12,346 s", "12,346 s"],
    ("bytes", 1999): ["1.99 kB", "2.00 kB", "2.00 kB"],
    ("bytes", 7): ["7 B"] * 3,
    ("factor", 0.9996): ["0.999", "1.000", "1.000"],
    ("percent", 0.07): ["7.0%"] * 3,
    ("percent", 0.484): ["48%", "48%", "49%"],
}


def test_each_formatter_rounds_down_and_up(browser, page):
    write_run(hybrid_nodes())
    page()
    script = "return [{0}.down, {0}, {0}.up].map(say => say(arguments[0]))"
    said = {key: browser.execute_script(script.format(key[0]), key[1]) for key in ROUNDINGS}
    assert said == ROUNDINGS


def test_joules_that_are_a_lower_bound_are_rounded_down(browser, page):
    """The second node has no energy. The first has 19.996 J, of which 9.998 J are lost."""
    thread = ("thread", 5 * SECOND, 9998 * JOULE // 1000, 9998 * JOULE // 1000)
    whole = ("whole", SECOND, 10 * SECOND, 19996 * JOULE // 1000, 0, 0, 0, 0, 0, 1, 0)
    first, second = (rank(number, [], (5, 5, 10)) for number in (0, 1))
    write_run([[MEASURED, whole, *first, thread], [*second, ("thread", 5 * SECOND, 0, 0)]])
    text = page("--price", 3.6e5, "--carbon", 3.6e5, "out")
    assert text_of(browser, "#lost-energy").startswith("at least 9.99 J")
    total = text_of(browser, "#total")
    assert total.startswith("at least 19.9 J") and "at least 1.99 · at least 1.99 g" in total
    assert rows(browser, "#efficiency")[0].endswith("9.99 J")
    assert "19.9 J" in rows(browser, "#ranks")[0] and not re.search("[12]0.0 J", text)
    text = page("out", command="jobs")
    assert "≥ 9.99 J" in text and "≥ 19.9 J" in text and not re.search("[12]0.0 J", text)


def test_a_share_of_the_critical_path_is_rounded_outwards(browser, page):
    """Rank 0 held 48.6% of it, and any rank may have held 2.72% more."""
    holder = ("holder", 10 * SECOND, 0, 4860 * 10**6, 272 * 10**6)
    write_run([[MEASURED, *rank(0, [10], (10, 10, 10)), *rank(1, [2], (2, 10, 10)), holder]])
    assert "Rank 0 holds 48% to 52% of the critical path" in page()
    first, second = rows(browser, "#ranks")
    assert "48% to 52%" in first and "up to 2.8%" in second


def test_no_script_replaces_a_function_of_another(page):
    """They share one scope, in which a second function of a name is no error."""
    write_run(hybrid_nodes())
    Path("out").rename("first")
    for command, *runs in (
        ["report", "first"],
        ["jobs", "first"],
        ["compare", "first", make("b", 6)],
    ):
        page(*runs, command=command)
        names = Counter(re.findall(r"^function (\w+)", Path("page.html").read_text(), re.M))
        assert names.most_common(1)[0][1] == 1, names.most_common(1)
