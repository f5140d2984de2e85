"""The HTML pages, in headless Chromium. The files test_page_*.py have the parts of the report."""

import re
from pathlib import Path

from chromium import MARKUP, found, picture
from harness import OPENMPI, WATTPATH, run
from results_files import MEASURED, hybrid_nodes, rank, write_run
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


def test_a_page_is_never_overwritten():
    write_run(hybrid_nodes())
    Path("mine.html").write_text("mine")
    assert "File exists" in run(WATTPATH, "report", "--html", "mine.html", "out", status=1).stderr
    assert Path("mine.html").read_text() == "mine"
