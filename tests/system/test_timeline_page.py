"""The timeline in headless Chromium, by mouse, keyboard and touch. Nothing here compares times."""

import re
import struct
from pathlib import Path

import pytest
from chromium import Keys, ScrollOrigin, found, picture, webdriver, window
from harness import MPICH, report
from results_files import MEASURED, SECOND, rank, write_run
from timeline_data import line_of, trace_scene


@pytest.fixture(scope="module", name="relay")
def results_of_relay(tmp_path_factory):
    directory = tmp_path_factory.mktemp("relay") / "out"
    trace_scene("relay", mpi=MPICH, directory=directory)
    return directory


@pytest.fixture(name="rows")
def canvas_of_rows(browser, page, relay):
    """In a window that is lower than the page, and scrolled to the timeline."""
    with window(browser, 900, 700):
        page(relay)
        canvas = found(browser, "#timeline canvas")[0]
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
        yield canvas


def scrolled(browser):
    """How far the page is, once it has come to rest: scrolling goes on after its event."""
    script = """let last, same = 0;
        const look = () => (same = scrollY === last ? same + 1 : 0, last = scrollY, same) > 8
            ? arguments[0](scrollY) : requestAnimationFrame(look);
        look();"""
    return browser.execute_async_script(script)


def view(browser):
    """Its begin and its length."""
    scrolled(browser)
    text = found(browser, "#shown")[0].text
    length, prefix, begin = re.fullmatch(r"(\S+) (\S?)s from (\S+) s", text).groups()
    return float(begin), float(length) * {"": 1, "m": 1e-3, "µ": 1e-6, "n": 1e-9}[prefix]


def chosen(browser):
    scrolled(browser)
    return found(browser, "#event")[0].text


def test_the_axis_is_the_time_of_the_run_and_has_one_power_curve(browser, rows, relay):
    assert view(browser) == pytest.approx((0, report(relay)["run"]["seconds"]), rel=0.005)
    assert len(found(browser, "canvas[aria-label='Power over time']")) == 1
    whole, before = view(browser), picture(browser, "#timeline canvas")
    found(browser, "#timeline button")[0].click()
    assert view(browser) == pytest.approx((whole[1] / 4, whole[1] / 2), rel=0.01)
    assert not set(before) & set(picture(browser, "#timeline canvas"))
    webdriver.ActionChains(browser).drag_and_drop_by_offset(rows, -200, 0).perform()
    assert view(browser)[0] > 1.2 * whole[1] / 4
    found(browser, "#timeline button")[2].click()
    assert view(browser) == whole


def test_the_wheel_scrolls_the_page_and_a_sideways_swipe_pans(browser, rows):
    def wheel(x, y, key=None):
        actions = webdriver.ActionChains(browser)
        if key:
            actions.key_down(key)
        actions.scroll_from_origin(ScrollOrigin.from_element(rows), x, y).perform()
        actions.reset_actions()

    whole, top = view(browser), scrolled(browser)
    wheel(0, -60)
    assert (view(browser), scrolled(browser)) == (whole, top - 60)
    wheel(0, -100, Keys.CONTROL)
    begin, length = view(browser)
    assert length == pytest.approx(whole[1] / 2**0.5, rel=0.01)
    wheel(50, 5)
    assert view(browser)[0] > begin and view(browser)[1] == length and scrolled(browser) == top - 60


def test_the_keyboard_reaches_each_event_and_follows_the_path(browser, rows):
    def press(*keys):
        webdriver.ActionChains(browser).send_keys(*keys).perform()

    whole = view(browser)
    browser.execute_script("arguments[0].focus()", found(browser, "#timeline button")[-1])
    press(Keys.TAB, *[Keys.DOWN] * 3, *[Keys.LEFT] * 9)
    assert browser.switch_to.active_element == rows
    assert re.match(r"MPI_Comm_rank at .*\nrank 0, thread 0: ", chosen(browser))
    press(*[Keys.RIGHT] * 3)
    send = f"MPI_Send at trace_constructs.c:{line_of('send')} in relay, to rank 1, 48 B\n"
    assert chosen(browser).startswith(send)
    press(Keys.DOWN)
    assert chosen(browser).startswith("omp idle\nrank 0, thread 1: ")
    press(Keys.ENTER)
    begin, length = view(browser)
    press("+")
    assert view(browser)[1] == pytest.approx(length / 2, rel=0.01)
    begin = view(browser)[0]
    webdriver.ActionChains(browser).key_down(Keys.SHIFT).send_keys(Keys.RIGHT).key_up(
        Keys.SHIFT
    ).perform()
    assert view(browser)[0] == pytest.approx(begin + length / 8, rel=0.01)
    press("0", "n")
    assert view(browser) == whole and chosen(browser).startswith("Useful time on the critical path")
    press(Keys.ESCAPE, Keys.TAB)
    assert chosen(browser).startswith("Click or tap") and browser.switch_to.active_element != rows


def test_fingers_tap_pinch_swipe_and_scroll(browser, rows):
    def touch(*paths):
        """Each path is a finger's first and last point, from the middle of the rows."""
        box = browser.execute_script("return arguments[0].getBoundingClientRect()", rows)
        x, y = box["left"] + box["width"] / 2, box["top"] + box["height"] / 2
        for step in range(6):
            points = [
                {"id": index, "x": x + a + (c - a) * step / 5, "y": y + b + (d - b) * step / 5}
                for index, (a, b, c, d) in enumerate(paths)
            ]
            event = {"type": "touchMove" if step else "touchStart", "touchPoints": points}
            browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    whole, top = view(browser), scrolled(browser)
    # The last row but one, in the 90 ms for which rank 0 works alone.
    message = browser.execute_script(
        "const {begin, end} = FINDERS.call('MPI_Recv')()[1], width = arguments[0].clientWidth;"
        "return xOfTime(timeline().view, width, (begin + end) / 2) - width / 2",
        rows,
    )
    touch((message, 70, message, 70))
    assert re.match(r"MPI_Recv at .*, from rank 0, 48 B\nrank 1, thread 0", chosen(browser))
    touch((-50, 0, -100, 0), (50, 0, 100, 0))
    begin, length = view(browser)
    assert length == pytest.approx(whole[1] / 2, rel=0.05)
    touch((100, 0, 0, 0))
    moved = view(browser)
    assert moved[0] > begin + length / 10 and scrolled(browser) == top
    touch((0, -50, 0, 50))
    assert scrolled(browser) < top and view(browser) == moved


@pytest.mark.parametrize(
    "table, text, expected",
    [
        ("sites", "MPI_Recv", "MPI_Recv at "),
        ("sites", f":{line_of('second region')}\n", "waiting in omp parallel at .*:{second} "),
        ("calls", "MPI_Send", "MPI_Send at "),
        ("regions", "second", "Region second\n"),
        ("hotspots", "nanosleep", "Useful time on the critical path, with a sample in .*nanosleep"),
        ("pairs", "48 B", "MPI_Recv at .*, from rank 0"),
        ("ranks", "", r"rank \d, thread 0$"),
    ],
)
def test_a_row_of_a_table_leads_to_the_timeline(browser, rows, table, text, expected):
    row = next(row for row in found(browser, f"#{table} tbody tr") if text in row.text)
    found(row, "a[href='#timeline']")[0].send_keys(Keys.ENTER)
    assert re.match(expected.format(second=line_of("second region")), chosen(browser))
    assert browser.switch_to.active_element == rows
    assert 0 < browser.execute_script("return arguments[0].getBoundingClientRect().top", rows) < 300


def test_idling_after_the_last_region_leads_to_a_workers_last_event(browser, rows):
    [row] = [row for row in found(browser, "#sites tbody tr") if "after the last" in row.text]
    found(row, "a")[0].send_keys(Keys.ENTER)
    event = chosen(browser)
    rows.send_keys(Keys.RIGHT)
    assert event.startswith("omp idle\n") and chosen(browser) == event


def number(value):
    data = b""
    while value >= 0x80:
        data, value = data + bytes([value & 0x7F | 0x80]), value >> 7
    return data + bytes([value])


def record(kind, step_ns, *fields):
    data = number(2 * step_ns) + b"".join(
        field.encode() + b"\0" if isinstance(field, str) else number(field) for field in fields
    )
    return bytes([kind]) + number(len(data)) + data


def checksum(data):
    total = len(data)
    for (word,) in struct.iter_unpack("<Q", data + bytes(-len(data) % 8)):
        total = (total ^ word) * 0x9E3779B97F4A7C15 % 2**64
        total ^= total >> 32
    return struct.pack("<Q", total)


def write_trace(chunks):
    """From docs/trace-format.md alone. A chunk is a rank, a thread and records."""
    header = struct.pack("<16s3q40xq", b"wattpath trace\n", 1, 1, 0, 1).ljust(504, b"\0")
    data = [header, checksum(header)]
    for rank_number, thread, records in chunks:
        body = struct.pack("<ii", rank_number, thread) + b"".join(records)
        data += [b"\xf7WPC", struct.pack("<I", len(body) - 8), checksum(body), body]
    Path("out/node-0.trace").write_bytes(b"".join(data))


def test_neighbouring_calls_have_a_line_between_them(browser, page):
    write_run([[MEASURED, *rank(0, [1])]])
    calls = [record(2, 2 * SECOND, 2 * SECOND, 0, 0)] * 5
    write_trace([(0, 0, [record(1, 0, "MPI_Wait", 0), *calls])])
    page()
    picture(browser, "#timeline canvas")
    runs = browser.execute_script(
        """const chart = document.querySelector('#timeline canvas'), pen = chart.getContext('2d');
        const pixels = new Uint32Array(pen.getImageData(70, 6, chart.width - 100, 1).data.buffer);
        return pixels.filter((pixel, x) => pixel === pixels[0] && pixel !== pixels[x - 1]).length"""
    )
    assert runs == 5


def test_a_week_of_many_threads_and_long_names_fits_a_page(browser, page):
    def thread(first):
        step = 600_000 * SECOND // 300
        names = [record(1, 0, f"MPI_{first + index}_{'<' * 900}", 0) for index in range(6)]
        calls = [
            record(2, step + index, step // 3, index % 6, 6, *[2 * 1999, 0, 2, 2**60] * 2)
            for index in range(300)
        ]
        return names + calls

    week = 600_000
    ranks = [each for index in range(2000) for each in rank(index, [5, 6], seconds=week)]
    write_run([[MEASURED, *ranks]])
    write_trace((index // 4 * 16, index % 4, thread(6 * index)) for index in range(500))
    text = page()
    assert "of the 2,000 ranks are shown" in text and "are joined" in text
    assert Path("page.html").stat().st_size < 4.3 * 10**6


def test_a_long_trace_is_joined(page):
    MPICH.profile(1, "out", MPICH.compile("trace_scenes.c"), "many", 2000000, options=["--trace"])
    assert "are joined" in page()
