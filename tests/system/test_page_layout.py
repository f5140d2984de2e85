"""The pages in narrow and low windows, and their tips by mouse, finger and key."""

import pytest
from chromium import Keys, found, settle, tap, text_of, webdriver, window
from results_files import ESTIMATED, MEASURED, SECOND, estimating, hybrid_nodes, write_run
from stack_files import Stacks, sampled
from test_jobs import write_centre
from test_steps import step, write_script

NAMES = ["CalcMonotonicQGradientsForElems", "LAMMPS_NS::NPairHalfBinAtomonlyNewton::build"]


def write_crowded_run():
    """Long names and labels, and ranges beside the factors."""
    first, second = (estimating(node) for node in hybrid_nodes(MEASURED, ESTIMATED))
    stacks = Stacks()
    records = sampled(first)
    for number, name in enumerate(NAMES):
        stacks.add(name, 0, 5, 50)
        records += [
            ("region", name, 1, 0, 0, 5, 5, 5, 5, 1),
            ("site", "omp parallel", f"/{name[:20]}.so", "", number, 94500, SECOND, 5),
            ("call", "MPI_Neighbor_alltoallw_init", 1234567, 10**12, SECOND),
        ]
    stacks.write(records + second[1:], command=f"/a/long/path/to/the/program/{NAMES[0]} -x")


def hidden_figures(browser, columns):
    """The cells among the first so many of a table that lie beyond its box, or spill over."""
    script = """const isHidden = cell => cell.scrollWidth > cell.clientWidth + 1 ||
            cell.getBoundingClientRect().right >
                cell.closest('.scroll').getBoundingClientRect().right + 1;
        return [...document.querySelectorAll(`tr > :nth-child(-n + ${arguments[0]})`)]
            .filter(isHidden).map(cell => `${cell.closest('section').id}: ${cell.textContent}`);"""
    return browser.execute_script(script, columns)


def broken_words(browser):
    """The runs of letters, digits and underscores that a line's end divides."""
    script = """const broken = [], range = document.createRange();
        for (const element of main.querySelectorAll('h1, h2, h3, p:not([hidden]), li, th, td')) {
          const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), letters = [];
          while (walker.nextNode())
            for (let at = 0; at < walker.currentNode.length; at++) {
              range.setStart(walker.currentNode, at);
              range.setEnd(walker.currentNode, at + 1);
              letters.push({letter: range.toString(), box: range.getBoundingClientRect(),
                            block: walker.currentNode.parentNode.closest('div, p, td, th')});
            }
          if (letters.some((one, at) => at && one.block === letters[at - 1].block &&
              /^\\w\\w$/.test(letters[at - 1].letter + one.letter) &&
              one.box.top >= letters[at - 1].box.bottom - 4)) broken.push(element.textContent);
        }
        return broken;"""
    return browser.execute_script(script)


def check_fits(browser, width, columns):
    with window(browser, width):
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert not hidden_figures(browser, columns) and not broken_words(browser)


@pytest.mark.parametrize("width, columns", [(400, 4), (900, 6)])
def test_figures_are_in_view_and_names_are_whole(browser, page, width, columns):
    write_crowded_run()
    assert NAMES[1] in page()
    check_fits(browser, width, columns)
    write_script("script", step(0, [10, 9]), step(10, [30, 10], 30))
    page("script")
    check_fits(browser, width, columns)
    write_centre()
    page("root", command="jobs")
    check_fits(browser, width, columns)


def test_a_table_says_when_it_has_columns_out_of_view(browser, page):
    write_crowded_run()
    assert "sideways" not in page()
    with window(browser, 400):
        assert "sideways" in text_of(browser, "#hotspots")
        assert "sideways" not in text_of(browser, "#efficiency")
        [box] = found(browser, "#hotspots .scroll")
        assert box.get_attribute("tabindex") == "0"


@pytest.mark.parametrize("width", [400, 900, 1200])
def test_the_tree_keeps_its_nesting(browser, page, width):
    write_crowded_run()
    page()
    script = """return [...document.querySelectorAll('#efficiency td:first-child > div')]
      .map(cell => {
        const range = document.createRange();
        range.selectNode(cell.firstChild);
        return range.getBoundingClientRect().left;
      })"""
    with window(browser, width):
        lefts = browser.execute_script(script)
    levels = sorted(set(lefts))
    assert [levels.index(left) for left in lefts] == [0, 1, 2, 2, 1, 2, 3, 3, 2, 3, 3]
    assert min(b - a for a, b in zip(levels, levels[1:])) >= 16


def whole_tip(browser):
    """The tip's text, once it is known that none of it is cut off."""
    script = """const {left, top, right, bottom} = tip.getBoundingClientRect();
        const {clientWidth, clientHeight} = document.documentElement;
        return [left, top, clientWidth - right, clientHeight - bottom,
                tip.clientHeight - tip.scrollHeight];"""
    margins = browser.execute_script(script)
    assert min(margins) >= 0, margins
    return text_of(browser, "#tip")


def at_the_foot(browser, selector):
    """Scrolls a chart there, and gives its box in the window."""
    script = """const chart = document.querySelector(arguments[0]);
        chart.scrollIntoView({block: 'end'});
        return chart.getBoundingClientRect().toJSON();"""
    box = browser.execute_script(script, selector)
    settle(browser)
    return box


def test_a_tip_at_the_foot_of_the_window_by_mouse_and_by_finger(browser, page):
    write_run(hybrid_nodes())
    page()
    with window(browser, 400, 300):
        box = at_the_foot(browser, "#ranks canvas")
        point = {"x": box["right"] - 40, "y": box["bottom"] - 3}
        assert point["y"] > 290
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", **point})
        assert whole_tip(browser).startswith("rank 1 useful: 2.00 s")
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": 2, "y": 2})
        assert not text_of(browser, "#tip")
        tap(browser, box["left"] + 90, point["y"])
        assert whole_tip(browser).startswith("rank 0 useful: 5.00 s")
        tap(browser, 2, 2)
        assert not text_of(browser, "#tip")


def test_a_tall_tip_is_whole_at_every_edge(browser, page):
    write_run(hybrid_nodes())
    page()
    for width, words in (400, 70), (900, 220):
        with window(browser, width, 240):
            for x, y in [(0, 0), (width, 0), (width / 2, 120), (0, 239), (width, 239)]:
                browser.execute_script("showTip(...arguments)", "template " * words, x, y)
                assert whole_tip(browser).count("template") == words


def test_charts_give_their_tips_to_the_keyboard(browser, page):
    write_run(hybrid_nodes())
    page()

    def press(*keys):
        webdriver.ActionChains(browser).send_keys(*keys).perform()
        settle(browser)
        return whole_tip(browser)

    with window(browser, 900, 400):
        found(browser, "#ranks th button")[-1].send_keys(Keys.TAB)
        assert press().startswith("rank 0 useful: 5.00 s in MPI: 500 ms")
        assert press(Keys.RIGHT, Keys.RIGHT).startswith("rank 1 useful: 2.00 s")
        assert press(Keys.TAB, Keys.END) == "rank 1 energy: 120 J"
        assert press(Keys.ESCAPE) == ""
        found(browser, "#pairs canvas")[0].send_keys(Keys.RIGHT)
        assert press() == "rank 0 to rank 1 10.0 kB in 10 messages"
        assert press(Keys.DOWN) == "rank 1 to rank 1 no messages"
