"""The page of wattpath jobs, in headless Chromium. Nothing here compares times."""

import functools
import os
from pathlib import Path

import pytest
from chromium import found
from test_jobs import node, write, write_centre, write_hostile


@pytest.fixture(name="open_page")
def page_of_jobs(page):
    return functools.partial(page, command="jobs")


@pytest.fixture(name="window")
def window_of_page(browser):
    return browser


def names(window):
    return window.execute_script(
        "return [...document.querySelectorAll('td:first-child')].map(td => td.firstChild.innerText)"
    )


def click(window, name):
    window.find_element("id", name).click()


def test_views_orders_and_the_search(window, open_page):
    write_centre()
    text = " ".join(open_page("root").split())
    assert "≥ 130 J wasted (partly estimated)" in text and "1 without factors, 1 damaged" in text
    assert "root/ann/8.0 job 8.0, estimated 80.0 J 90.0 J 10.0 s 0.200 MPI transfer ann" in text
    assert [Path(name).name for name in names(window)] == "8.0 9.1 7.0 idle serial".split()
    click(window, "sort-wasted")
    assert [Path(name).name for name in names(window)] == "idle 7.0 9.1 8.0 serial".split()
    click(window, "view-user")
    assert names(window) == ["bob", "ann", "cy"]
    click(window, "view-damaged")
    assert "node-0.wattpath: No such file" in found(window, "tbody")[0].text
    click(window, "view-run")
    window.find_element("id", "search").send_keys("PHYSICS bob meas")
    assert names(window) == ["root/bob/idle"]
    open_page("--by", "account", "root")
    assert names(window) == ["maths", "physics", "–"]


@pytest.mark.parametrize(
    "joules, finished, shown",
    [(129.996, 0, "≥ 129 J"), (129999.7, 0, "≥ 129 kJ"), (129.4996, 1, "129 J")],
)
def test_a_figure_is_rounded_only_once(open_page, joules, finished, shown):
    write("out", node(joules=joules), finished=finished)
    assert f"{shown} used in all" in " ".join(open_page("out").split())


def test_users_text_stays_text(window, open_page):
    assert "</script><img/src=x" in open_page(write_hostile())
    assert window.title == "wattpath: 1 run" and not found(window, "img")


def test_a_page_that_is_full_says_so_and_sums_all(window, open_page):
    """Each of these rows takes about 3 kB."""
    write("model", job=("<" * 250, "<" * 100))
    for number in range(2600):
        folder = Path("tree", f"{number}{'<' * 240}")
        folder.mkdir(parents=True)
        for file in Path("model").iterdir():
            os.link(file, folder / file.name)
    text = open_page("tree")
    assert "of 2,600 runs, by wasted" in text and "104 kJ" in text and len(names(window)) == 100
    click(window, "next")
    assert names(window)[0].startswith("tree/100<")
