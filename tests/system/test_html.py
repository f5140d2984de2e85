"""The HTML pages, in headless Chromium. The files test_page_*.py have the parts of the report."""

import re
from pathlib import Path

import pytest
from chromium import MARKUP, ScrollOrigin, found, picture, webdriver
from harness import MPICH, OPENMPI, WATTPATH, run
from results_files import ESTIMATED, MEASURED, hybrid_nodes, rank, write_run
from test_compare import make
from test_unfinished import node as unfinished_node
from timing import comparing_times


def test_names_full_of_markup_stay_text(browser, page):
    records = [
        ("call", MARKUP, 1, 1, 1),
        ("region", MARKUP, 1, 0, 0, 5, 5, 5, 5, 1),
        ("note", MARKUP),
    ]
    records += [
        ("site", MARKUP, MARKUP, "", 1, 1, 1, 1),
        ("function", MARKUP, "", 1, 1, 1, 1, 1, 1, 0),
    ]
    write_run([[MEASURED, *rank(0, [6]), *records, ("counter", MARKUP, 0, 5)]])
    text = page()
    assert text.count(MARKUP) >= 5 and not found(browser, "img") and browser.title != "broken"
    assert "<img" in page(Path("out").rename("<img src=x>"), command="compare") and not found(
        browser, "img"
    )


def test_estimates_and_incomplete_runs_are_marked(browser, page):
    OPENMPI.profile(2, "out", OPENMPI.compile("regions.c"), "phases", options=["--sysfs=/nowhere"])
    text = page()
    assert "MPI_Barrier at regions.c:" in text
    with comparing_times():
        assert "Rank 1 holds 7" in text
    headings = [element.text for element in found(browser, "th, h2, h3")]
    spent = [heading for heading in headings if re.search("joules|energy|power", heading, re.I)]
    assert len(spent) >= 7 and all("estimated" in heading for heading in spent)
    Path("out").rename("first")
    write_run([unfinished_node(0, 10, 5, age=600), None], ranks=5, finished=0)
    text = page()
    assert "This run was cut short" in text and "at least" in text and " lost" not in text


def test_the_timeline_zooms_and_pans_with_its_power(browser, page):
    MPICH.profile(2, "out", MPICH.compile("regions.c"), "phases", options=["--trace"])
    page()

    def view():
        length, unit, begin = re.match(
            r"(\S+) (m?)s from (\S+) s", found(browser, "#shown")[0].text
        ).groups()
        return float(begin), float(length) / (1000 if unit else 1)

    whole, before = view(), picture(browser, "#timeline canvas")
    found(browser, "#timeline button")[0].click()
    assert view() == pytest.approx((whole[1] / 4, whole[1] / 2), rel=0.01)
    assert all(
        old != new for old, new in zip(before, picture(browser, "#timeline canvas"), strict=True)
    )
    calls = found(browser, "#timeline canvas")[0]
    webdriver.ActionChains(browser).scroll_from_origin(
        ScrollOrigin.from_element(calls), 0, -100
    ).perform()
    picture(browser, "#timeline canvas")
    begin, length = view()
    assert length == pytest.approx(0.35 * whole[1], rel=0.01)
    webdriver.ActionChains(browser).drag_and_drop_by_offset(calls, -200, 0).perform()
    assert view()[0] > begin
    found(browser, "#timeline button")[2].click()
    webdriver.ActionChains(browser).move_to_element_with_offset(calls, -350, -12).perform()
    assert view() == whole and found(browser, "#tip")[0].text.startswith("MPI_Barrier\nrank 0")


def test_light_and_dark(browser, page):
    write_run(hybrid_nodes())
    page()
    looks = []
    for scheme in ("dark", "light"):
        browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia",
            {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
        )
        looks.append(
            (
                found(browser, "body")[0].value_of_css_property("background-color"),
                picture(browser, "#ranks canvas"),
            )
        )
    assert looks[0][0] != looks[1][0] and looks[0][1] != looks[1][1]


def test_a_long_trace_is_joined(page):
    MPICH.profile(1, "out", MPICH.compile("trace_scenes.c"), "many", 2000000, options=["--trace"])
    assert "are joined" in page()


def test_a_comparison(browser, page):
    text = page(make("small", 8, 8), make("large", 6, 4, 5, 5, energy=ESTIMATED), command="compare")
    assert (
        re.search(r"Global efficiency\s+0.800\s+0.400", text)
        and "Do not compare their joules" in text
    )
    assert len(set(picture(browser, "canvas"))) == 6


def test_a_page_is_never_overwritten():
    write_run(hybrid_nodes())
    Path("mine.html").write_text("mine")
    assert "File exists" in run(WATTPATH, "report", "--html", "mine.html", "out", status=1).stderr
    assert Path("mine.html").read_text() == "mine"
