"""Sampled call stacks for pprof, and as folded lines."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from harness import WATTPATH, need, report, run
from results_files import EFFICIENCY, ESTIMATED, MEASURED, MPI, hybrid_nodes, rank, write_run
from stack_files import Stacks, sampled, write_calls, write_solver


def export(*words, status=0):
    return run(WATTPATH, "export", *words, "out", status=status)


def pprof(*options):
    """Looking for symbols would make it complain, since the modules do not exist."""
    Path("stacks.pb.gz").unlink(missing_ok=True)
    export("--pprof", "stacks.pb.gz")
    home = {"HOME": Path.cwd(), "GOTOOLCHAIN": "local", "GOPROXY": "off"}
    process = run(need("go"), "tool", "pprof", *options, "stacks.pb.gz", env=home)
    assert not process.stderr
    return process.stdout


def top(*options):
    """Each function's own and inclusive count."""
    text = pprof("-top", "-nodefraction=0", "-nodecount=0", "-unit=ns", *options)
    rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+%  (.*)$", text, re.MULTILINE)
    return {name: (int(own), int(inclusive)) for own, inclusive, name in rows}


def figures():
    return pprof("-raw").partition("Samples:\n")[2].splitlines()[0].split()


def folded(*options):
    lines = export("--folded", "-", *options).stdout.splitlines()
    return sorted((stack, int(count)) for stack, _, count in (x.rpartition(" ") for x in lines))


def test_pprof_has_the_figures_of_the_report():
    write_solver()
    spots = report("out")["hotspots"]

    def expected(parts, *keys):
        counts = {each["name"]: tuple(round(parts * each[key]) for key in keys) for each in spots}
        return {name: values for name, values in counts.items() if any(values)}

    assert top() == expected(1e9, "seconds", "inclusive_seconds")
    assert top()["solve"] == (2 * 10**9, 3 * 10**9)
    assert top("-sample_index=energy") == expected(1e6, "joules", "inclusive_joules")
    on_path = {name: both[1:] for name, both in top("-sample_index=critical_path").items()}
    assert on_path == expected(1e9, "path_seconds")


def test_pprof_knows_the_run_and_its_files():
    write_solver()
    text = pprof("-top", "-filefunctions")
    assert "File: app\n" in text and "Duration: 10s" in text and "assemble /src/app.c" in text
    assert top("-focus=libm.so")["main"] == (0, 2 * 10**9)


def test_pprof_has_only_what_was_measured_and_names_estimates():
    write_solver()
    time = "useful_time/nanoseconds[dflt]"
    assert figures() == [time, "energy/microjoules", "critical_path/nanoseconds"]
    write_solver(ESTIMATED, is_estimated=True)
    assert figures()[1:] == ["estimated_energy/microjoules", "estimated_critical_path/nanoseconds"]
    write_solver(None, measure=MPI | EFFICIENCY)
    assert figures() == [time, "critical_path/nanoseconds"]
    assert top("-sample_index=critical_path")["main"] == (0, 8 * 10**9)
    write_solver(None, has_path=False, measure=MPI)
    assert figures() == ["thread_time/nanoseconds[dflt]"]


def test_pprof_keeps_names_and_many_stacks():
    stacks, caller = Stacks(), 0
    for depth in range(3000):
        caller = stacks.add(f"tree<int, {depth}>::walk\x1b", caller if depth % 100 else 0, 0.001)
    stacks.write([MEASURED, *sampled(rank(0, [3]))])
    assert top() == {
        f"tree<int, {depth}>::walk\ufffd": (10**6, (100 - depth % 100) * 10**6)
        for depth in range(3000)
    }


def test_pprof_goes_to_a_pipe_but_not_to_a_terminal():
    write_solver()
    export("--pprof", "file")
    command = [WATTPATH, "export", "--pprof", "-", "out"]
    assert subprocess.check_output(command) == Path("file").read_bytes()
    screen, terminal = pty.openpty()
    process = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 1 and "binary" in process.stderr


def test_folded_stacks_by_each_figure():
    write_solver()
    table = {
        "main;assemble": (5, 30, 5),
        "main;assemble;exp": (1, 10, 1),
        "main;save": (1, 4, 0),
        "main;solve": (1.5, 45, 1.5),
        "main;solve;solve": (0.5, 5, 0.5),
        "main;solve;solve;exp": (1, 6, 0),
    }
    for column, word in enumerate(["seconds", "joules", "path"]):
        expected = [(stack, row[column] * 10**6) for stack, row in table.items() if row[column]]
        assert folded("--by", word) == expected
    assert folded() == folded("--by=seconds")


def test_no_name_breaks_a_folded_line():
    names = {
        "a;b;": "a:b:",
        "line\nend\r\u2028": "line\ufffdend\ufffd\ufffd",
        "pair<int, 3>::swap": "pair<int, 3>::swap",
        "step 12": "step_12",
        " padded ": "_padded_",
    }
    write_calls(names)
    assert folded() == sorted((f"main;{name}", 10**6) for name in names.values())


def test_folded_estimates_are_said_to_be():
    def said(figure):
        return export("--folded", "-", "--by", figure).stderr

    write_solver()
    assert not said("joules") and not said("path")
    write_solver(ESTIMATED, is_estimated=True)
    assert "energy is estimated" in said("joules") and "path is estimated" in said("path")
    assert not said("seconds")
    write_solver(ranks=3, finished=0)
    assert "incomplete" in said("seconds")


@pytest.mark.parametrize("option", ["--pprof", "--folded"])
def test_no_file_is_replaced_or_made_of_nothing(option):
    write_run(hybrid_nodes())
    assert "out holds no call stacks" in export(option, "file", status=1).stderr
    assert not Path("file").exists()
    write_solver()
    Path("file").write_text("mine")
    assert "File exists" in export(option, "file", status=1).stderr
    assert Path("file").read_text() == "mine"


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("--folded file --by joules", 1, "not their energy"),
        ("--folded file --by path", 1, "not which of them are on the critical path"),
        ("--folded file --by watts", 2, "seconds, joules or path"),
        ("--pprof file --by seconds", 2, "only with --folded"),
        ("--by seconds", 2, "needs a format"),
        ("--pprof file --folded other", 2, "needs a format"),
    ],
)
def test_refusals(words, status, message):
    write_solver(None, has_path=False, measure=MPI | EFFICIENCY)
    assert message in export(*words.split(), status=status).stderr
    assert not Path("file").exists()
