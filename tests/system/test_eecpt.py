"""libEECPT.so, loaded and steered as EE-CPT is."""

import math
import re
import signal
from pathlib import Path

import pytest
from eecpt_report import LIBRARY, MAIN_HEADING, TIME_HEADING, factors, figures
from fake_sysfs import FakeSysfs
from harness import LIBRARIES, MPICH, OPENMPI, need, run
from openmp_builds import PASSIVE, build, build_hybrid, needs_ompt
from paper import ROUNDING_S, TOLERANCE, Paper, flatten
from timing import comparing_times

SOURCE = "eecpt_steps.c"
PRELOAD, TOOL = f"LD_PRELOAD={LIBRARY}", f"OMP_TOOL_LIBRARIES={LIBRARY}"


def mpi_program(mpi=MPICH, *flags):
    return mpi.compile(SOURCE, *flags)


def openmp_program():
    return build("clang", SOURCE, "-DWITHOUT_MPI")


def hybrid_program(mpi=MPICH):
    return build_hybrid(mpi, "clang", SOURCE)


def launch(program, steps="", options="", loading=(PRELOAD,), ranks=2, mpi=MPICH, env=(), **rest):
    """With no ranks there is no launcher."""
    command = ["env", *loading, f"OTFCPT_OPTIONS={options}", program, *steps.split()]
    env = {**PASSIVE, **dict(env)}
    return run(*(mpi.launcher(ranks) if ranks else ()), *command, env=env, **rest)


def check_against_paper(text, heading=TIME_HEADING, scale=1):
    expected = {name: scale * value for name, value in flatten(Paper.read().factors()).items()}
    found = factors(text, heading)
    assert found.keys() == expected.keys() and not any(map(math.isnan, found.values()))
    with comparing_times():
        assert found == pytest.approx(expected, abs=scale * TOLERANCE)


def files():
    return sorted(path.name for path in Path().iterdir() if path.stem != "paper")


@needs_ompt
@pytest.mark.parametrize(
    "mpi, loading", [(OPENMPI, [PRELOAD, TOOL]), (MPICH, [PRELOAD])], ids=["both", "preload"]
)
def test_hybrid_job_between_markers(mpi, loading):
    steps = "unmeasured lead meet start uneven meet stop lead"
    process = launch(hybrid_program(mpi), steps, "stopped=1 data_path=out", loading, mpi=mpi)
    assert (process.stdout, process.stderr, files()) == ("", "", ["out-2x2.txt"])
    text = Path("out-2x2.txt").read_text()
    check_against_paper(text)
    assert figures(text)["Number of processes"] == "2"
    assert figures(text)["Number of threads"] == "4"


@needs_ompt
@pytest.mark.parametrize(
    "loading", [[PRELOAD], [TOOL], [PRELOAD, TOOL]], ids=["preload", "tool", "both"]
)
def test_openmp_program_between_markers(loading):
    # LLVM's runtime passes on no marker before its first use.
    steps = "unmeasured uneven start uneven lead stop lead"
    process = launch(openmp_program(), steps, "stopped=1", loading, ranks=0)
    check_against_paper(process.stdout)
    assert (process.stderr, files()) == ("", [])


def test_linked_into_the_program():
    program = mpi_program(
        MPICH, f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES},--no-as-needed", "-lEECPT"
    )
    check_against_paper(launch(program, "uneven meet", loading=()).stdout)


@needs_ompt
def test_as_openmp_tool_alone_it_admits_to_missing_mpi():
    launch(hybrid_program(), "uneven meet", "data_path=out", [TOOL])
    assert files() == ["out-1x2.1.txt", "out-1x2.txt"]
    text = Path("out-1x2.1.txt").read_text()
    assert (figures(text)["MPI"], figures(text)["Rank"]) == ("not observed", "1")
    assert "LD_PRELOAD" in text
    for name, value in factors(text, TIME_HEADING).items():
        assert math.isnan(value) == name.startswith("mpi.")


def test_gccs_runtime_is_observed():
    text = launch(mpi_program(MPICH, "-fopenmp"), "uneven meet lead").stdout
    assert "not observed" not in text
    check_against_paper(text)


def test_an_unobserved_runtime_gives_no_openmp_factors():
    env = {"WATTPATH_KEEP_LIBGOMP": 1}
    text = launch(mpi_program(MPICH, "-fopenmp"), "uneven meet", env=env).stdout
    assert figures(text)["OpenMP"] == "not observed"
    for name, value in factors(text, TIME_HEADING).items():
        assert math.isnan(value) == name.startswith("openmp.")


def test_main_result_is_the_estimated_energy():
    """Rank 0 sleeps for one half of the run and polls for the other, so its waiting is dear."""
    text = launch(mpi_program(), "uneven meet", env={"WATTPATH_BUSY_WATTS": 1000}).stdout
    assert figures(text)["Energy"] == "estimated"
    assert f"Factors by energy (estimated)\n{MAIN_HEADING}" in text
    assert text.index(MAIN_HEADING) < text.index(TIME_HEADING)
    check_against_paper(text)
    energy = factors(text, MAIN_HEADING)
    useful, total = (float(figures(text)[f"{kind} energy (in J)"]) for kind in ("Useful", "Total"))
    assert energy["parallel"] == pytest.approx(useful / total, abs=0.002)
    with comparing_times():
        assert energy["parallel"] < 0.6 < factors(text, TIME_HEADING)["parallel"]
        assert "The largest loss is MPI load balance" in text


def test_measured_energy_at_constant_power():
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", watts=100)
        text = launch(mpi_program(), "uneven meet " * 2, env=sysfs.environment).stdout
    totals = figures(text)
    assert totals["Energy"] == "measured"
    assert "estimated" not in text
    watts = float(totals["Total energy (in J)"]) / float(totals["Total runtime (in s)"])
    with comparing_times():
        assert watts == pytest.approx(100, rel=0.1)
        assert factors(text, MAIN_HEADING) == pytest.approx(factors(text, TIME_HEADING), abs=0.05)


def test_without_energy_the_time_factors_are_the_main_result():
    process = launch(
        mpi_program(), "uneven meet", "metric_factor=100", env={"WATTPATH_MEASURE": "efficiency"}
    )
    assert figures(process.stdout)["Energy"] == "not measured"
    assert f"Factors by time\n{MAIN_HEADING}" in process.stdout
    check_against_paper(process.stdout, MAIN_HEADING, scale=100)


def test_five_nodes_give_one_report():
    Path("node").write_text(f'WATTPATH_NODE_NAME=node$PMI_RANK exec {mpi_program()} "$@"')
    text = launch("sh", "node uneven meet", "verbose=1", ranks=5).stdout
    assert figures(text)["Number of threads"] == "5"
    assert "MPI_*coll: 5\n" in text
    balance = Paper.read().factors()["load_balance"]
    with comparing_times():
        assert factors(text, TIME_HEADING)["load_balance"] == pytest.approx(balance, abs=TOLERANCE)


def test_verbose_adds_times_counts_and_logs():
    Path("out-2x1.txt").write_text("an earlier run\n" * 1000)
    options = "verbose=1 data_path=out log_path=log print_max_rss=1"
    process = launch(mpi_program(), "uneven meet meet", options)
    assert re.fullmatch(r"MAX RSS\[KBytes\] during execution: \d{4,}\n", process.stdout)
    text = Path("out-2x1.txt").read_text()
    assert "earlier" not in text
    assert "--------MPI stats:--------\nMPI_*coll: 4\n\n" in text

    rungs, totals = Paper.read().rungs(), figures(text)
    words = re.search(r"^\[pop\] (.*)", text, re.MULTILINE)[1].split(":")
    line = dict(zip(words[::2], map(float, words[1::2])))
    assert line["lb"] == factors(text, TIME_HEADING)["load_balance"]
    for key, label, rung in [
        ("avgcomputation", "Average Computation", 0),
        ("maxcomputation", "Maximum Computation", 2),
        ("crittime", "Max crit. computation", 4),
    ]:
        printed = [line[key], float(totals[f"{label} (in s)"])]
        assert min(printed) >= rungs[rung] - ROUNDING_S
        with comparing_times():
            assert printed == pytest.approx([rungs[rung]] * 2, abs=0.01)

    logs = {path.suffix[1:]: path.read_text() for path in Path().glob("log.*")}
    assert [f"process {pid} " in log for pid, log in logs.items()] == [True, True]
    assert sum("Opened file out-2x1.txt" in log for log in logs.values()) == 1


def test_streams():
    process = launch(mpi_program(), "buffer", "data_path=STDERR verbose=1")
    assert MAIN_HEADING in process.stderr and MAIN_HEADING not in process.stdout
    assert process.stdout.count("EE-CPT (wattpath") == 1
    assert process.stdout.count("the program's own line\n") == 2
    assert files() == []


def test_unwritable_paths_cost_a_warning_each():
    process = launch(mpi_program(), "", "data_path=no/out log_path=no/log verbose=1")
    assert process.stderr.count("cannot write the report to no/out-2x1.txt: No such file") == 1
    assert process.stderr.count("cannot write the log to no/log.") == 1
    assert MAIN_HEADING in process.stderr


@needs_ompt
@pytest.mark.parametrize("ranks", [0, 2])
def test_disabled_it_leaves_no_trace(ranks):
    program = hybrid_program() if ranks else openmp_program()
    options = "enable=0 verbose=1 data_path=out barrier=1 dump_on_stop=1"
    process = launch(program, "start uneven meet stop", options, [PRELOAD, TOOL], ranks)
    assert (process.stdout, process.stderr, files()) == ("", "", [])


def test_help_and_warnings_come_once():
    process = launch(mpi_program(), "", "help=1 stoped=1 metric_factor=7")
    assert process.stdout.count("Available flags") == 1
    assert re.search(r"\tmetric_factor\n.*Current Value: 7\)", process.stdout)
    assert re.fullmatch("wattpath: ignoring 'stoped=1' in OTFCPT_OPTIONS: .*\n", process.stderr)
    assert MAIN_HEADING in process.stdout


def test_stopped_without_a_marker_gives_no_factors():
    text = launch(mpi_program(), "meet", "stopped=1").stdout
    assert "measurement was never started" in text
    assert "POP" not in text


@pytest.mark.parametrize("barrier", [0, 1])
def test_barrier_lines_the_ranks_up_at_the_start_marker(barrier):
    text = launch(mpi_program(), "lead start time", f"stopped=1 barrier={barrier}").stdout
    first, last = sorted(map(float, re.findall(r"time ([\d.]+)\n", text)))
    with comparing_times():
        assert (last - first < 0.12) == bool(barrier)


@needs_ompt
@pytest.mark.parametrize("ranks", [0, 2])
def test_dump_on_stop_reports_before_the_job_is_killed(ranks):
    program = hybrid_program() if ranks else openmp_program()
    steps = "uneven meet stop paper meet die"
    process = launch(program, steps, "dump_on_stop=1 data_path=out", ranks=ranks, status=None)
    # MPICH's launcher gives 1 now and then for a killed rank, also without wattpath.
    assert process.returncode in ((signal.SIGKILL, 1) if ranks else (-signal.SIGKILL,))
    check_against_paper(Path(f"out-{ranks or 1}x2.txt").read_text())


def test_dump_on_stop_reports_once_and_the_job_goes_on(mpi):
    process = launch(mpi_program(mpi), "lead stop start meet stop", "dump_on_stop=1", mpi=mpi)
    assert process.stderr == ""
    with comparing_times():
        assert factors(process.stdout, TIME_HEADING)["load_balance"] == pytest.approx(0.5, abs=0.05)


def test_job_that_ends_early_keeps_its_status():
    process = launch(mpi_program(), "leave", ranks=0, status=3)
    assert process.stdout == ""
    assert "did not reach MPI_Finalize" in process.stderr


def test_decimal_point_whatever_the_programs_locale():
    Path("comma").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    run(need("localedef"), "-c", "-i", "./comma", "./comma_locale", status=None)
    if not Path("comma_locale/LC_NUMERIC").exists():
        pytest.skip("localedef has no character maps")
    env = {"LOCPATH": Path.cwd(), "LANG": "C", "LC_ALL": "", "LC_NUMERIC": "comma_locale"}
    text = launch(mpi_program(), "locale time", ranks=0, env=env).stdout
    assert re.match(r"time \d+,\d+\n", text)
    assert factors(text, TIME_HEADING)["load_balance"] == 1


def test_bystanders_stay_silent():
    process = launch("sh", "-c true", "help=1 verbose=1 bad data_path=out", ranks=0)
    assert (process.stdout, process.stderr, files()) == ("", "", [])
