"""The page's table of sampled functions and their flame graph, in headless Chromium."""

import re
from pathlib import Path

from chromium import Keys, found, rows, webdriver, window
from results_files import EFFICIENCY, ESTIMATED, MEASURED, MPI, hybrid_nodes, rank, write_run
from stack_files import Stacks, sampled, write_calls, write_solver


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


def test_the_table_of_hotspots(browser, page):
    write_solver()
    assert "estimated" not in page()
    shown = rows(browser, "#hotspots")
    assert shown[0] == "assemble app.c:20 5.00 s 30.0 J 3.00 s 6.00 s 6.00 s 0.0% 0.0%"
    assert "save app.c:50 1.00 s 4.00 J 0 s 1.00 s 0 s 25% 75%" in shown
    assert "exp libm.so 2.00 s 16.0 J 0 s 2.00 s 1.00 s 0.0% 0.0%" in shown


def test_hotspots_mark_estimates_and_leave_out_what_is_not_known(browser, page):
    def headings():
        page()
        return [each.text for each in found(browser, "#lead h2, #hotspots th, #flame label")]

    write_solver(ESTIMATED, is_estimated=True)
    derived = [text for text in headings() if re.search("change|joules|path|excess", text)]
    assert len(derived) == 6 and all(text.endswith("(estimated)") for text in derived)
    write_solver(None, has_path=False, measure=MPI | EFFICIENCY)
    assert headings()[2:] == ["own", "inclusive", "in system calls", "blocked"]
    write_run(hybrid_nodes())
    assert len(headings()) == 1 and not found(browser, "#flame")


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
    with window(browser, 400):
        webdriver.ActionChains(browser).move_to_element(bar_of(browser, "xé")).perform()
        assert "a_class::method" in [bar[0] for bar in bars(browser)]
        [tip] = found(browser, "#tip")
        assert "é…\n" in tip.text and 0 <= tip.rect["x"] <= 400 - tip.rect["width"]
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 400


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
    assert any(row.startswith("main app.c:10 0 s 0 J 20.0 s") for row in rows(browser, "#hotspots"))
    found(browser, "#flame label")[1].click()
    assert [bar[3] for bar in bars(browser) if bar[0] == "hot"] == [50]
