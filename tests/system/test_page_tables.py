"""The tables of a run's page, and the limits on its size."""

import re
from pathlib import Path

from chromium import Keys, found, load, rows, text_of, webdriver
from results_files import MEASURED, SECOND, rank, write_run
from stack_files import Stacks, sampled
from test_function_waiting import write_functions


def heading(browser, section, text):
    return next(
        button
        for button in found(browser, f"{section} th button")
        if button.get_attribute("textContent").startswith(text)
    )


def first_by(browser, section, text):
    """Sorts by a column, with the keyboard, and gives the words of the first row."""
    heading(browser, section, text).send_keys(Keys.ENTER)
    return rows(browser, section)[0].split()


def write_ring(count, per_node, special):
    """Each rank works for 5 s, and sends 8 B to the next. `special` has other records for some."""

    def records(number):
        return special.get(number) or [*rank(number, [5]), ("traffic", (number + 1) % count, 1, 8)]

    nodes = [range(first, first + per_node) for first in range(0, count, per_node)]
    write_run([[MEASURED, *(each for one in node for each in records(one))] for node in nodes])


def special_ranks(busiest, idlest, talker):
    holders = [
        ("holder", 8 * SECOND, busiest, 6 * SECOND, 0),
        ("holder", 8 * SECOND, 1, 2 * SECOND, 0),
    ]
    sends = [("traffic", 3, 2, 5000000), ("traffic", 4, 700, 7000)]
    return {
        busiest: [*rank(busiest, [7]), *holders],
        idlest: [*rank(idlest, [1]), ("call", "MPI_Recv", 1, 0, 9 * SECOND)],
        talker: [*rank(talker, [5]), *sends],
    }


def test_the_busiest_of_48_ranks_and_their_heaviest_pair_come_first(browser, page):
    write_ring(48, 24, special_ranks(busiest=37, idlest=11, talker=30))
    page()
    assert text_of(browser, "#busiest") == (
        "Rank 37 was the busiest, with 7.00 s of useful time. "
        "The mean is 4.96 s, and rank 11 had the least, 1.00 s."
    )
    shown = rows(browser, "#ranks")
    assert len(shown) == 48 and shown[0] == "37 7.00 s 0 s 85.0 J 75% 0 B 0 n1"
    assert "30 5.00 s 0 s 75.0 J 0.0% 5.01 MB 702 n1" in shown
    assert "rank 30 to rank 3: 5.00 MB in 2 messages" in text_of(browser, "#heaviest")
    assert rows(browser, "#pairs")[0] == "30 3 5.00 MB 2 2.50 MB yes"
    assert "0 1 8 B 1 8 B no" in rows(browser, "#pairs") and not found(browser, ".cut")


def test_sorting_by_keyboard(browser, page):
    write_ring(48, 24, special_ranks(busiest=37, idlest=11, talker=30))
    page()
    assert first_by(browser, "#ranks", "rank")[0] == "0"

    def press(*keys):
        webdriver.ActionChains(browser).send_keys(*keys).perform()
        [head] = found(browser, "#ranks th[aria-sort]")
        return head.text, head.get_attribute("aria-sort"), rows(browser, "#ranks")[0].split()[0]

    assert press(Keys.SPACE) == ("rank", "descending", "47")
    assert press(Keys.TAB, Keys.ENTER) == ("useful", "descending", "37")
    assert press(Keys.ENTER) == ("useful", "ascending", "11")
    assert press(Keys.TAB, Keys.ENTER) == ("in MPI", "descending", "11")
    assert first_by(browser, "#pairs", "messages")[:2] == ["30", "4"]


def test_a_cut_table_keeps_the_extremes_of_each_column(browser, page):
    write_ring(20000, 1000, special_ranks(busiest=12345, idlest=17001, talker=9876))
    assert "Each bar is the mean of 157 ranks" in page()
    assert text_of(browser, "#busiest").startswith("Rank 12345 was the busiest")
    assert "of the 20,000 ranks: the 25 highest and the 25 lowest" in text_of(
        browser, "#ranks .cut"
    )
    assert "of the 19,999 pairs" in text_of(browser, "#pairs .cut")
    columns = ["useful", "in MPI", "energy", "share of", "bytes sent", "rank", "rank"]
    firsts = [first_by(browser, "#ranks", column)[0] for column in columns]
    assert firsts == ["17001", "17001", "12345", "12345", "9876", "0", "19999"]
    assert rows(browser, "#pairs")[0].startswith("9876 3 5.00 MB")
    assert first_by(browser, "#pairs", "messages")[:2] == ["9876", "4"]


def test_what_is_not_known_sorts_last(browser, page):
    write_run([[MEASURED, *rank(0, [6])], rank(1, [5]), [MEASURED, *rank(2, [4])]])
    page()
    assert [first_by(browser, "#ranks", "energy")[0] for _ in range(2)] == ["0", "2"]
    assert rows(browser, "#ranks")[2] == "1 5.00 s 0 s – n1"


def test_tables_sort_by_number_and_by_name(browser, page):
    calls = [("MPI_A", 9, 0, 3), ("MPI_B", 1000, 0, 2), ("MPI_C", 80, 0, SECOND)]
    write_run([[MEASURED, *rank(0, [6]), *(("call", *call) for call in calls)]])
    page()

    def order(text=None):
        if text:
            heading(browser, "#calls", text).click()
        return "".join(row[4] for row in rows(browser, "#calls"))

    assert [order(), order("calls"), order("calls"), order("call")] == ["CAB", "BCA", "ACB", "ABC"]


def test_functions_by_useful_time_or_with_a_label(browser, page):
    write_functions(is_split=True)
    page()
    assert rows(browser, "#functions") == [
        "0x2 2.00 s 2.00 J 0 s 0 J 2.00 s 1",
        "0x1 1.00 s 1.00 J 8.00 s 8.00 J 9.00 s 1",
    ]
    write_functions(is_split=False)
    assert re.search(r"0x1 .*\n0x2 .*\nThese times include waiting", page())


def test_a_page_that_is_full_leaves_4_mb_to_the_timeline(browser):
    """A page writes '<' and control characters as six bytes. The tables here are too long."""

    def name(number):
        return f"{number}" + "<" * 250

    stacks = Stacks()
    records = [MEASURED]
    for number in range(1024):
        sends = [("traffic", peer, 123456789, 123456789012) for peer in range(0, 1024, 8)]
        records += [*sampled(rank(number, [5])), *sends[: 128 * (number % 8 == 0)]]
    for number in range(500):
        for function in f"f{number}" + "\1" * 300, name(number), f"g{name(number)}":
            stacks.add(function, 0, 10, 10)
        records += [
            ("call", name(number), 1, 1, 1),
            ("region", name(number), 1, 0, 0, 5, 5, 5, 5, 1),
            ("site", name(number), "/app", "", number, 1, 1, 1),
            ("function", name(number), "", number, 1, 1, 1, 1, 1, 0),
            ("metric", "plugin", name(number), "W", "host", 0, 1, 1, 1, 1, 1),
            ("gpu", name(number), number, "", 0, 5, 5),
            ("counter", name(number), 0, 5),
            ("note", name(number)),
        ]
    stacks.write(records, command="<" * 4000, library="<" * 4000)
    load(browser)
    assert 4e6 < Path("page.html").stat().st_size < 6e6
    for section in "calls", "regions", "sites", "functions", "metrics", "gpus", "hotspots":
        assert "the JSON report has all" in text_of(browser, f"#{section} > .faint"), section
