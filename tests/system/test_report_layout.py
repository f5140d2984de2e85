"""The text of report, status and jobs: its width, long names, and the rounding of bounds."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata
from pathlib import Path

import pytest
from harness import WATTPATH, environment, run
from results_files import (
    ESTIMATED,
    JOULE,
    MEASURED,
    SECOND,
    estimating,
    hybrid_nodes,
    rank,
    write_file,
    write_run,
)
from sampled_runs import Work, on_path, sampled_nodes, write_nodes, write_sampled
from test_report import prose
from test_unfinished import node, words

WIDTHS = [60, 80, 120, 200]
KERNEL = "ocean::dynamics::advection::Kernel<double, 3, std::allocator<double>, {}>::run"
REGION = "\u6d77\u6d0b_model_time_step_{}_boundary_halo_exchange"
SCHEMES, SIDES = ["Upwind", "Central"], ["north", "south"]


def columns(line):
    return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)


def text_within(width, *command):
    text = run(WATTPATH, *command, env={"COLUMNS": width}).stdout
    assert max(map(columns, text.splitlines())) <= width, text
    return text


def table(text, title):
    return text[text.index(title) :].split("\n\n")[0]


def write_crowded():
    """Each table has long names that differ only in the middle, and its longest labels."""
    works = [on_path(f"main;{KERNEL.format(s)}:7", 4 - i) for i, s in enumerate(SCHEMES)]
    nodes, scopes = sampled_nodes([*works, Work("main:2", 1, 1)], ranks=2, energy=ESTIMATED)
    for side in SIDES:
        nodes[0] += [("region", REGION.format(side), 1000, 0, 0, *[5 * SECOND] * 4, 1)]
        nodes[0] += [("region-thread", 4 * SECOND, 40 * JOULE, 5 * JOULE)]
        nodes[0] += [("metric", "probe", REGION.format(side), "Hz", "node", 0, 5, 0, 2.5, 1, 3)]
    for address, scheme in enumerate(SCHEMES, 100):
        nodes[0] += [
            ("site", "MPI_Send", "/app", "", address + 1, 5, SECOND, JOULE, 0, 0, SECOND, 0)
        ]
        scopes += [("place", "/app", "", address, KERNEL.format(scheme) + "(double*, int)", "", 0)]
    nodes[0] += [("call", "MPI_Neighbor_alltoallw_init", 10**12, 10**15, SECOND)]
    nodes[0] += [("sizes", "MPI_Neighbor_alltoallw_init", 512, 10**12, 10**15, SECOND)]
    nodes[0] += [("overhead", SECOND, 0), ("gap", "package-0", "was frozen", 1, 0, SECOND, 1)]
    command = "/scratch/project/" + "deep/" * 40 + "solver --steps 100"
    write_nodes([estimating(records) for records in nodes], scopes, command=command)


@pytest.mark.parametrize("width", WIDTHS)
def test_the_report_fits_and_keeps_what_tells_names_apart(width):
    write_crowded()
    text = text_within(width, "report", "out")
    assert text.splitlines()[0].endswith("/solver --steps 100")
    for title, parts in [
        ("Costliest code", SCHEMES),
        ("Most waiting", SCHEMES),
        ("Regions", SIDES),
        ("Metrics of plugins", SIDES),
    ]:
        assert all(part in table(text, title) for part in parts), text
    assert ("..." in table(text, "Most waiting")) == (width < 200)
    assert "Upwind" in text[text.index("While the others") :]


def test_figures_stay_under_their_headings_beside_wide_characters():
    write_crowded()
    _, heading, *rows = ("\n" + table(text_within(120, "report", "out"), "Regions")).splitlines()
    end = columns(heading[: heading.index("visits") + len("visits")])
    assert [columns(row[: row.index("1000") + 4]) for row in rows[:2]] == [end, end]


def test_places_of_one_name_get_what_differs():
    records = [MEASURED, *rank(0, [6])]
    places = []
    for address, file in enumerate(["/src/ocean/util.c", "/src/air/util.c"], 1):
        records += [("site", "MPI_Send", "/app", "", address + 1, 5, SECOND, JOULE)]
        records += [("function", "/app", "", address, 5, SECOND, SECOND, JOULE, JOULE, 0)]
        places += [("place", "/app", "", address, "exchange", file, 12)]
    write_run([records])
    write_file("out/places.wattpath", places)
    text = text_within(80, "report", "out")
    for title in ["Costliest functions", "Most waiting"]:
        assert "ocean" in table(text, title) and "air" in table(text, title)


@pytest.mark.parametrize("width", WIDTHS)
def test_status_fits(width):
    stand = ("stand", 0, 1, "MPI_Recv", "/app", "", 9, 50 * SECOND, 0, 0, 0, 0)
    write_run([node(0, 60, 8) + [stand, ("gap", "dram", "was frozen", 1, 0, 1, 1)]], finished=0)
    write_file("out/places.wattpath", [("place", "/app", "", 8, "a" * 300 + "::wait", "", 0)])
    text = text_within(width, "status", "out")
    assert "Power (measured, at least)" in text and "::wait" in text


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("grouping", [[], ["--by", "program"]])
def test_a_list_of_runs_fits_and_tells_programs_apart(width, grouping):
    for side in SIDES:
        write_run(hybrid_nodes(), command=f"./coupled_model_{side}_production.exe")
        Path("out").rename(side[0])
    rows = [
        row for row in text_within(width, "jobs", *grouping, ".").splitlines() if "270 J" in row
    ]
    assert sorted(side for row in rows for side in SIDES if side in row) == SIDES
    assert all(("..." in row) == (width < 120) for row in rows)


def widest_on_terminal(size, *command, **variables):
    """`size` is the terminal's number of columns."""
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, size, 0, 0))
    env = {name: value for name, value in environment().items() if name != "COLUMNS"}
    with subprocess.Popen(
        [WATTPATH, *command], stdout=writer, stderr=writer, env={**env, **variables}
    ):
        os.close(writer)
        output = b""
        with pytest.raises(OSError):
            while True:
                output += os.read(reader, 4096)
    os.close(reader)
    return max(map(columns, output.decode().splitlines()))


@pytest.mark.parametrize(
    "size, variable, width",
    [
        (100, "", 100),
        (100, "70", 70),
        (100, "wide", 100),
        (20, "", 60),
        (999, "", 200),
        (0, "99", 80),
    ],
)
def test_the_width_is_the_terminals_unless_columns_says_otherwise(size, variable, width):
    write_run(hybrid_nodes(), command="x" * 300)
    assert widest_on_terminal(size, "report", "out", COLUMNS=variable) == width


def test_the_summary_of_a_run_fits_its_terminal():
    assert widest_on_terminal(110, "run", "-o", "out", "true") == 110


def test_files_and_logs_have_80_columns():
    log = run(WATTPATH, "run", "-o", "out", "true", "x" * 300, env={"COLUMNS": 150}).stderr
    run("sh", "-c", '"$0" report out >saved', WATTPATH, env={"COLUMNS": 150})
    for text in [log, Path("saved").read_text()]:
        # The directory's path stays whole, so that it can be copied.
        assert max(len(line) for line in text.splitlines() if not line.startswith("Results")) == 80


def test_a_figure_stays_on_one_line_with_its_unit():
    write_crowded()
    for width in range(60, 80):
        assert not re.search(r"\d\n *m?[sJW]\b|rank\n *\d", text_within(width, "report", "out"))


def test_no_lower_bound_is_rounded_up():
    """Each bound has only nines, and a figure that is rounded up would start with 10."""
    nines = 9_999_999
    write_run(
        [
            [
                ("saved", 0, 1000 * nines, 1, 0),
                MEASURED,
                ("whole", 1, 1000 * nines, 100 * nines, 0, 0, 1, 0, 0, 1, 0),
                ("rank", 0, 0, 1000 * nines, *[SECOND] * 2, 1000 * nines, 0, 0),
                ("thread", SECOND, nines, nines * 9),
                ("usage", nines, nines, nines),
                ("site", "MPI_Send", "/app", "", 1, 5, SECOND, nines),
                ("counter", "psys", 0, nines),
                ("gap", "psys", "was reset", 0, 0, SECOND, 1),
                ("gap", "package-0", "was frozen", 1, 0, SECOND, 1),
            ]
        ],
        finished=0,
    )
    text = words("report", "--price", "3600", "--carbon", "3600", "out")
    for figure in [
        "Energy at least 999 J measured at least 99.9 J by the threads",
        "at least 9.99 J useful",
        "Cost at least 0.999 and 999 mg of CO2",
        "psys at least 9.99 J",
        "read at least 9.99 MB, wrote at least 9.99 MB; peak RAM at least 9.99 MB",
        "app+0x0 1.00 s - 9.99 J",
        "9.00 s 89.9 J",
        "and at least 89.9 J",
    ]:
        assert figure in text
    assert ">89.9 J >999 J >9.99 s" in words("jobs", "out")


def test_a_power_that_is_a_lower_bound_is_rounded_down():
    gap = ("gap", "package-0", "was frozen", 1, 0, SECOND, 1)
    write_run([[*node(0, 60, 48, watts=99.99), gap]], finished=0)
    assert "Power (measured, at least) 99.9 W" in words("status", "out")


def test_a_saving_is_rounded_up():
    write_sampled(on_path("main;solve", 10), Work("main;solve", 5.998, 1), ranks=2, rate=500)
    assert "can save up to 2.01 s (21%) and 20.1 J" in prose()


def test_a_range_is_rounded_outwards():
    write_run([[("energy", 0, 2000, 6000, 0, "", 333, 2001), *rank(0, [6])]])
    assert "80.0 J estimated (26.6 J to 161 J;" in prose()


@pytest.mark.parametrize(
    "age, next_in, state", [(0, 0, "cut short"), (600, 30, "cut short"), (7, 30, "running when")]
)
def test_a_run_is_cut_short_only_if_it_has_stopped_saving(age, next_in, state):
    write_run([node(0, 60, 48, age=age, next_in=next_in)], finished=0)
    for command in ["report", "status"]:
        assert f"State {state}" in words(command, "out")
        assert ("cut short" in words(command, "out")) == (state == "cut short")


def test_a_command_that_was_killed_is_cut_short_at_once():
    summary = run(WATTPATH, "run", "-o", "out", "sh", "-c", "kill -9 $$", status=None).stderr
    assert "State    cut short" in summary


@pytest.mark.parametrize("seconds, is_large", [(0.4, False), (0.6, True)])
def test_a_large_overhead_gets_a_warning(seconds, is_large):
    write_run([[MEASURED, *rank(0, [6]), ("overhead", int(seconds * SECOND), 0)]])
    assert ("Warning That overhead is large" in prose()) == is_large


@pytest.mark.parametrize(
    "idle_uj, busy_ppm, said",
    [
        (5 * JOULE, 800000, "2 used, busy 50% to 80% of the time, 15.0 J idle"),
        ("", 800000, "2 used, busy 50% to 80% of the time"),
        ("", "", "2 used"),
    ],
)
def test_the_line_of_gpus_has_each_figure_that_is_known_for_all(idle_uj, busy_ppm, said):
    used = [("gpu", f"gpu-{k}", "", "", 0, 50 * JOULE, 50 * JOULE) for k in range(2)]
    whole = ("whole", SECOND, 10 * SECOND, 100 * JOULE, 100 * JOULE, 0, 0, 0, 0, 1, 0)
    gpus = [(*used[0], 10 * JOULE, 500000), (*used[1], idle_uj, busy_ppm)]
    write_run([[MEASURED, whole, *gpus, *rank(0, [10], chains=(10, 10, 10))]])
    assert f"GPUs     100 J of the total; {said}\n" in run(WATTPATH, "report", "out").stdout
