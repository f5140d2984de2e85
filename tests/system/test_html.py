"""The HTML pages, in headless Chromium."""

import re
from pathlib import Path

import pytest
from chromium import MARKUP, Keys, ScrollOrigin, found, picture, webdriver
from harness import MPICH, OPENMPI, ROOT, WATTPATH, report, run
from results_files import EFFICIENCY, ESTIMATED, MEASURED, MPI
from results_files import estimating, hybrid_nodes, rank, write_run
from stack_files import Stacks, sampled, write_calls, write_solver
from test_compare import make
from test_cpu_wait import waiting_node
from test_function_waiting import write_functions
from timing import comparing_times


def test_functions_by_useful_time_or_with_a_label(page):
    write_functions(is_split=True)
    assert re.search(
        r"0x2 1 2.00 s 2.00 s 2.00 J 0 s 0 J\n0x1 1 9.00 s 1.00 s 1.00 J 8.00 s", page()
    )
    write_functions(is_split=False)
    assert re.search(r"0x1 .*\n0x2 .*\nThese times include waiting", page())


def test_a_loss_names_only_a_site_that_has_part_in_it(browser, page):
    second = 10**9
    barrier = ("site", "MPI_Barrier", "/app", "", 2, 1, 4 * second, 0, 0, 4 * second, 0, 0)
    write_run([[MEASURED, *rank(0, [6], (6, 6, 10)), *rank(1, [2], (2, 6, 10)), barrier]])
    page()
    named = {
        loss.text.splitlines()[0]: "MPI_Barrier at app+0x1" in loss.text
        for loss in found(browser, ".loss")
    }
    assert named == {"1. MPI transfer": False, "2. MPI load balance": True}


def test_the_verdict_and_the_tree(browser, page):
    write_run(hybrid_nodes())
    text = page("--price", 0.3, "--currency", "EUR", "--carbon", 400, "out")
    assert "35% of the time was useful" in text and "52% of the energy was useful" in text
    assert "0.0000225 EUR · 30.0 mg of CO₂" in text and "estimated" not in text
    assert [loss.text.split("\n")[0] for loss in found(browser, ".loss")][
        0
    ] == "1. MPI load balance"
    assert text.count("Try: ") == 3
    assert re.search(r"Load balance\s+0.583\s+10.0 s\s+0.737\s+50.0 J", text)
    assert (
        "Cost     2.25e-05 EUR and 30.0 mg of CO2"
        in run(WATTPATH, "report", "--price=0.3", "--currency=EUR", "--carbon=400", "out").stdout
    )


def test_waiting_for_a_cpu_leads_the_verdict(browser, page):
    write_run([waiting_node(0, 2, 5, sharing=[(MARKUP[:20], 1, "0-1", 2, 2, 10, 10, 5)])])
    text = page()
    [loss] = found(browser, ".loss")
    assert loss.text.startswith("Waiting for a CPU") and "MPI transfer" not in text
    assert f"On n0, ranks 0-1 share CPU {MARKUP[:20]}" in loss.text


def test_an_estimated_critical_path(page):
    write_run([estimating(node) for node in hybrid_nodes()])
    text = " ".join(page().split())
    assert "the critical path was followed for 10% of the run" in text and "holds" not in text
    assert "Serialisation (estimated) 0.750 (0.706 to 0.800) 8.00 s (6.00 s to 10.0 s)" in text
    assert "Transfer (estimated) 0.800 (0.750 to 0.850) 8.00 s (6.00 s to 10.0 s) 0.852 (" in text
    assert "Communication 0.600 16.0 s 0.704 80.0 J" in text
    assert "MPI transfer or OpenMP transfer could be larger" in text
    write_run([estimating([MEASURED, *rank(0, [6], (6, 9, 10))])])
    assert "MPI serialisation (estimated)\n30% (25% to 35%) of the time" in page()
    text = page(Path("out").rename("windows"), make("exact", 6), command="compare")
    assert "are estimated in windows." in text and "0.900 ± 0.050 (estimated) 0.600\n" in text


def test_tables_sort_by_number_and_by_name(browser, page):
    calls = [
        ("call", "MPI_A", 9, 0, 3),
        ("call", "MPI_B", 1000, 0, 2),
        ("call", "MPI_C", 80, 0, 10**9),
    ]
    write_run([[MEASURED, *rank(0, [6]), *calls]])
    page()

    def order(heading=None):
        if heading is not None:
            found(browser, "#calls th button")[heading].click()
        return "".join(cell.text[-1] for cell in found(browser, "#calls td:first-child"))

    assert [order(), order(1), order(1), order(0)] == ["CAB", "BCA", "ACB", "ABC"]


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
    write_run([hybrid_nodes()[0], None], ranks=5, finished=0)
    text = page()
    assert "This run is incomplete" in text and "at least" in text and "useful\n" not in text[:400]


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


def test_many_ranks_and_long_names_are_summed_up(browser, page):
    def node(first):
        sends = [
            [("traffic", (number * step) % 20000, 1, 8) for step in (3, 7)]
            for number in range(first, first + 1000)
        ]
        ranks = [
            record
            for number, sent in enumerate(sends, first)
            for record in [*rank(number, [5 + number % 2]), *sent]
        ]
        return [
            MEASURED,
            *ranks,
            *[("function", "<" * 200 + str(first), "", i, 1, 1, 1, 1, 1, 0) for i in range(300)],
        ]

    write_run([node(first) for first in range(0, 20000, 1000)])
    text = page()
    assert (
        "Each bar is the mean of 157 ranks" in text and "of 6,000; the JSON report has all" in text
    )


def bars(browser, selector="div"):
    """The flame graph's, in order: each one's label, depth, and left edge and width in percent."""
    script = """const whole = document.querySelector('.frames').getBoundingClientRect();
        return [...document.querySelectorAll(arguments[0])].map(bar => {
          const {top, left, width} = bar.getBoundingClientRect();
          return [bar.textContent, (top - whole.top) / 20,
                  ...[left - whole.left, width].map(x => Math.round(100 * x / whole.width))];
        })"""
    return [tuple(bar) for bar in browser.execute_script(script, f".frames {selector}")]


def bar_of(browser, name):
    return next(bar for bar in found(browser, ".frames div") if bar.text.startswith(name))


def test_the_code_that_was_waited_for_and_the_hotspots(browser, page):
    write_solver()
    assert "estimated" not in page()
    assert report("out")["verdict"]["finding"] in found(browser, "#verdict")[0].text
    rows = [" ".join(row.text.split()) for row in found(browser, "#hotspots tbody tr")]
    assert rows[0] == "assemble app.c:20 5.00 s 6.00 s 30.0 J 6.00 s 3.00 s 0.0% 0.0%"
    assert "save app.c:50 1.00 s 1.00 s 4.00 J 0 s 0 s 25% 75%" in rows
    assert "exp libm.so 2.00 s 2.00 s 16.0 J 1.00 s 0 s 0.0% 0.0%" in rows


def test_hotspots_mark_estimates_and_leave_out_what_is_not_known(browser, page):
    def headings():
        page()
        return [each.text for each in found(browser, "#culprit h3, #hotspots th, #flame label")]

    write_solver(ESTIMATED, is_estimated=True)
    derived = [text for text in headings() if re.search("waited|joules|path|excess", text)]
    assert len(derived) == 6 and all(text.endswith("(estimated)") for text in derived)
    write_solver(None, has_path=False, measure=MPI | EFFICIENCY)
    assert headings()[1:] == ["own", "inclusive", "in system calls", "blocked"]
    write_run(hybrid_nodes())
    assert not headings() and not found(browser, "#flame")


def test_the_flame_graph_by_each_figure(browser, page):
    write_solver()
    page()
    assert bars(browser)[1:] == [
        ("main", 1, 0, 100),
        ("assemble", 2, 0, 60),
        ("exp", 3, 0, 10),
        ("solve", 2, 60, 30),
        ("solve", 3, 60, 15),
        ("exp", 4, 60, 10),
        ("save", 2, 90, 10),
    ]
    _, joules, path = found(browser, "#flame label")
    joules.click()
    called = [("solve", 2, 0, 56), ("assemble", 2, 56, 40), ("save", 2, 96, 4)]
    assert [bar for bar in bars(browser) if bar[1] == 2] == called
    bar_of(browser, "save").click()
    path.click()
    called = [("assemble", 2, 0, 75), ("solve", 2, 75, 25)]
    assert [bar for bar in bars(browser) if bar[1] == 2] == called


def test_the_flame_graph_zooms_by_click_and_by_key(browser, page):
    write_solver()
    page()
    whole = bars(browser)
    bar_of(browser, "solve").click()
    zoomed = bars(browser)
    assert zoomed[2:] == [("solve", 2, 0, 100), ("solve", 3, 0, 50), ("exp", 4, 0, 33)]
    found(browser, "#flame button")[0].click()
    assert bars(browser) == whole
    [graph] = found(browser, ".flame")
    graph.send_keys(Keys.UP, Keys.DOWN * 3, Keys.UP, Keys.RIGHT * 3, Keys.LEFT)
    assert found(browser, "#chosen")[0].text.startswith("solve · app.c in app · 3.00 s, 30% of")
    graph.send_keys(Keys.ENTER)
    assert bars(browser) == zoomed
    graph.send_keys(Keys.ESCAPE)
    assert bars(browser) == whole


def test_the_flame_graph_is_searched_and_has_tips(browser, page):
    write_solver()
    page()
    [search], [matched] = found(browser, "#flame [type=search]"), found(browser, "#matched")
    search.send_keys("SOL")
    assert [bar[:2] for bar in bars(browser, ".match")] == [("solve", 2), ("solve", 3)]
    assert matched.text.startswith("3.00 s, 30%")
    found(browser, "#flame label")[1].click()
    assert matched.text.startswith("56.0 J, 56%") and len(bars(browser, ".match")) == 2
    search.send_keys("(")
    assert matched.text == "no match" and not bars(browser, ".match")
    webdriver.ActionChains(browser).move_to_element(bar_of(browser, "assemble")).perform()
    assert found(browser, "#tip")[0].text.splitlines() == [
        "assemble",
        "app.c in app",
        "6.00 s, 60% of the threads’ useful time",
        "40.0 J, 40% of the useful energy",
        "6.00 s, 75% of the critical path",
    ]


def test_names_of_sampled_functions_stay_text_and_fit_a_phone(browser, page):
    markup = "</script><img src=x onerror=document.title='broken'>&amp;"
    write_calls([markup, "x" + "é" * 1000, "some_namespace::a_class::method"])
    assert page().count(markup) == 2 and not found(browser, "img")
    assert bar_of(browser, "some_namespace::a_class::method")
    phone = {"width": 400, "height": 2400, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        picture(browser, "canvas")
        webdriver.ActionChains(browser).move_to_element(bar_of(browser, "xé")).perform()
        assert "a_class::method" in [bar[0] for bar in bars(browser)]
        [tip] = found(browser, "#tip")
        assert "é…\n" in tip.text and 0 <= tip.rect["x"] <= 400 - tip.rect["width"]
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 400
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_large_tree_keeps_what_weighs_by_any_figure(browser, page):
    stacks = Stacks()
    main = deepest = stacks.add("main")
    crowd = stacks.add("crowd", main)
    for number in range(1250):
        stacks.add(f"f{number}" + "<" * 250, crowd, 0.004, 0.004)
    stacks.add("hot", main, 0.0001, 5)
    for _ in range(1000):
        deepest = stacks.add("descend", deepest)
    stacks.add("bottom", deepest, 15)
    stacks.write([MEASURED, *sampled(rank(0, [10, 10]))])
    assert "count only in their callers" in page()
    assert Path("page.html").stat().st_size < 2.1e6, "the graph has 1.2 MB, and the table 0.7"
    assert ("crowd", 2, 75, 25) in bars(browser) and ("descend", 256, 0, 75) in bars(browser)
    assert max(bar[1] for bar in bars(browser)) == 256
    assert "mainapp.c:100 s20.0 s" in found(browser, "#hotspots")[0].get_attribute("textContent")
    found(browser, "#flame label")[1].click()
    assert [bar[3] for bar in bars(browser) if bar[0] == "hot"] == [50]


def test_a_comparison(browser, page):
    text = page(make("small", 8, 8), make("large", 6, 4, 5, 5, energy=ESTIMATED), command="compare")
    assert (
        re.search(r"Global efficiency\s+0.800\s+0.400", text)
        and "Do not compare their joules" in text
    )
    assert len(set(picture(browser, "canvas"))) == 6


def test_the_page_of_an_unfinished_run_says_where_its_ranks_stand(browser, page):
    assert "each for the next: 0 -> 1 -> 0." in page(ROOT / "tests" / "fixtures" / "standing-1")
    groups = [item.text for item in found(browser, "#standing li")]
    assert (
        len(groups) == 8 and groups[6] == "rank 6: MPI_Finalize at stuck.c:139 in main, for 2.09 s"
    )


def test_a_page_is_never_overwritten():
    write_run(hybrid_nodes())
    Path("mine.html").write_text("mine")
    assert "File exists" in run(WATTPATH, "report", "--html", "mine.html", "out", status=1).stderr
    assert Path("mine.html").read_text() == "mine"


def test_the_page_opens_with_the_total_and_lists_the_gpus(page):
    text = page("--carbon", 3.6e5, ROOT / "tests" / "fixtures" / "whole-1")
    assert "988 J (apportioned) in 16.0 s for the whole job · 460 J by GPUs · 98.8 g" in text
    assert "gpu-1 on node 0 400 J 40% 120 J" in text
