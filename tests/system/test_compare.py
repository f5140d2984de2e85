"""wattpath compare."""

import json
from pathlib import Path

import pytest
from eecpt_report import LIBRARY
from harness import OPENMPI, WATTPATH, run
from results_files import ESTIMATED, MEASURED, rank, write_run
from timing import comparing_times

OTF_CPT = """\ufeff--------CritPath Analysis Tool results:--------
=> Number of processes:          4
=> Number of threads:            8
=> Average Computation (in s):   {useful}
=> Total runtime (in s):         4.0

----------------POP metrics----------------
Parallel Efficiency:                {pe}
  Load Balance:                     {lb}
  Communication Efficiency:         {comm}
  MPI Parallel Efficiency:          nan
"""


def make(name, *useful, energy=MEASURED, **arguments):
    """Ranks of one thread, in a run of 10 s."""
    chains = (max(useful), max(useful), 10)
    ranks = [
        record
        for number, seconds in enumerate(useful)
        for record in rank(number, [seconds], chains=chains)
    ]
    write_run([[energy, *ranks]], **arguments)
    return Path("out").rename(name)


def runs(*words):
    return json.loads(run(WATTPATH, "compare", "--json", *words).stdout)["runs"]


def test_strong_and_weak_scaling():
    large, small = make("large", 6, 4, 5, 5), make("small", 8, 8)
    first, second = runs(large, small)
    assert (first["name"], first["global"], first["computation_scalability"]) == ("small", 0.8, 1)
    figures = [second[key] for key in ("parallel", "computation_scalability", "global", "speedup")]
    assert figures == pytest.approx([0.5, 16 / 20, 0.4, 1])
    assert second["energy_delay"] == pytest.approx(10 * second["joules"]) and second["measured"]
    weak = runs("--weak", large, small)[1]
    assert (weak["computation_scalability"], weak["speedup"]) == pytest.approx((1.6, 2))
    text = " ".join(run(WATTPATH, "compare", large, small).stdout.split())
    assert "Global efficiency 0.800 0.400" in text and "Energy is measured measured" in text


@pytest.mark.parametrize("scale", [1, 100])
def test_reports_of_otf_cpt(scale):
    text = OTF_CPT.format(useful=2.4, pe=0.6 * scale, lb=0.8 * scale, comm=0.75 * scale)
    Path("cpt-4x2.txt").write_text(text, newline="\r\n")
    _, read = runs(make("small", 8, 8), "cpt-4x2.txt")
    assert (read["threads"], read["joules"], read["mpi_parallel"]) == (8, None, None)
    assert (read["parallel"], read["computation_scalability"]) == pytest.approx((0.6, 16 / 19.2))
    Path("notes.txt").write_text(text.replace("runtime", "walltime"))
    assert "'Total runtime (in s)'" in run(WATTPATH, "compare", "notes.txt", status=1).stderr


def test_a_report_of_ee_cpt_gives_its_factors_of_time():
    env = {"OTFCPT_OPTIONS": "data_path=ee"}
    OPENMPI.run(2, "env", f"LD_PRELOAD={LIBRARY}", OPENMPI.compile("sleeper.c"), 400, 0, env=env)
    (read,) = runs("ee-2x1.txt")
    with comparing_times():
        assert read["load_balance"] == pytest.approx(0.5, abs=0.05)
    assert read["joules"] > 0 and read["measured"] is False


@pytest.mark.parametrize(
    "limit, status, words",
    [
        (["--max-time", "0"], 0, ""),
        (["--max-efficiency-loss", " 30 %"], 0, ""),
        (["--max-efficiency-loss=20%"], 3, "parallel efficiency of new is 25.0% worse"),
        (["--max-energy", "soon"], 2, "expected a percentage"),
    ],
)
def test_limits_against_a_baseline(limit, status, words):
    assert (
        words
        in run(
            WATTPATH, "compare", *limit, make("base", 8, 8), make("new", 6), status=status
        ).stderr
    )


def test_time_and_energy_limits():
    Path("quick").write_text(OTF_CPT.format(useful=1, pe=1, lb=1, comm=1))
    base, new = make("base", 6), make("new", 6, 6)
    assert (
        "150.0% worse"
        in run(WATTPATH, "compare", "--max-time", 149, "quick", base, status=3).stderr
    )
    assert (
        "100.0% worse" in run(WATTPATH, "compare", "--max-energy", 99, base, new, status=3).stderr
    )
    run(WATTPATH, "compare", "--max-energy", 0, new, base)


def test_what_cannot_be_compared_does_not_pass():
    base, guess, cut = (
        make("base", 8),
        make("guess", 8, energy=ESTIMATED),
        make("cut", 1, finished=0),
    )
    assert "measured energy and others estimated" in run(WATTPATH, "compare", base, guess).stderr
    assert (
        "cannot be compared"
        in run(WATTPATH, "compare", "--max-energy", 5, base, guess, status=3).stderr
    )
    process = run(WATTPATH, "compare", "--max-time", 5, base, cut, status=3)
    assert "cannot be compared" in process.stderr and "incomplete" in process.stdout


def test_a_command_that_failed_is_no_improvement():
    assert "exit status 1" in run(WATTPATH, "run", "-o", "failed", "false", status=1).stderr
    process = run(WATTPATH, "compare", "--max-time", 5, make("base", 8), "failed", status=3)
    assert "cannot be compared" in process.stderr


def test_the_program_s_own_lines_are_not_read_as_the_report():
    text = OTF_CPT.format(useful=2.4, pe=0.6, lb=0.8, comm=0.75) + "-" * 43 + "\n"
    text += "=> Energy: estimated, with gaps\n=> Total energy (in J): 9\n"
    Path("log").write_text(text + "Energy: -76.02 Hartree\nload balance: 0.97\n")
    (read,) = runs("log")
    assert (read["load_balance"], read["measured"], read["at_least"]) == (0.8, False, True)
    Path("log").write_text(text + "=> OpenMP: not observed\n")
    assert runs("log")[0]["threads"] is runs("log")[0]["parallel"] is None


@pytest.mark.parametrize("words", [["--html", "--weak"], ["--json", "--html", "page"]])
def test_options_that_would_be_lost_are_refused(words):
    run(WATTPATH, "compare", *words, make("base", 8), status=2)
