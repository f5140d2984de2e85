"""Options, variables, and what is refused before the program starts."""

import os
import shutil
from pathlib import Path

import pytest
from harness import BUILD, LIBRARIES, WATTPATH, report, run

PROGRAM = ["touch", "started"]


def environment_of_program(*options, env=None, wattpath=WATTPATH):
    listing = run(wattpath, "run", *options, "env", "-0", env=env).stdout
    return dict(entry.split("=", 1) for entry in listing.split("\0") if entry)


def test_options_become_variables_and_win_over_them():
    seen = environment_of_program(
        *("-o", "a b/out", "--measure=energy", "-q", "--interval", "20ms", "--"),
        env={"WATTPATH_MEASURE": "nonsense", "WATTPATH_BUSY_WATTS": "9"},
    )
    assert seen["WATTPATH_OUTPUT"] == str(Path.cwd() / "a b/out")
    assert seen["WATTPATH_MEASURE"] == "energy"
    assert seen["WATTPATH_QUIET"] == "yes"
    assert seen["WATTPATH_INTERVAL"] == "20ms"
    assert seen["WATTPATH_BUSY_WATTS"] == "9"


def test_options_end_at_the_program():
    assert run(WATTPATH, "run", "-q", "echo", "-o", "--help", "--").stdout == "-o --help --\n"


@pytest.mark.parametrize("typed", ["MPI", " mpi ", "mpi,", "mpi\r", "mpi, mpi"])
def test_lists_as_people_type_them(typed):
    run(WATTPATH, "run", "-o", "out", "--measure", typed, "true")
    assert report("out")["energy"]["joules"] is None


def test_a_preloaded_library_stays():
    seen = environment_of_program(env={"LD_PRELOAD": "libm.so.6"})
    assert seen["LD_PRELOAD"].split(":") == [str(LIBRARIES / "libwattpath.so"), "libm.so.6"]


def test_a_copy_under_a_path_with_a_blank_preloads_its_own_library():
    home = Path("my tools").resolve()
    for file in ["bin/wattpath", "lib/libwattpath.so"]:
        (home / file).parent.mkdir(parents=True)
        shutil.copy(BUILD / file, home / file)
    maps = run(home / "bin/wattpath", "run", "cat", "/proc/self/maps").stdout
    assert f"{home}/lib/libwattpath.so" in maps


@pytest.mark.parametrize(
    "options, variables, cause",
    [
        (["--colour"], {}, "unknown option --colour"),
        (["--meas", "mpi"], {}, "unknown option --meas"),
        (["--measure", "mpi,enrgy"], {}, "enrgy"),
        (["--interval", "20"], {}, "--interval '20'"),
        (["--idle-watts", "-1"], {}, "--idle-watts '-1'"),
        (["--quiet=perhaps"], {}, "--quiet 'perhaps'"),
        (["-o", "--"], {}, "-o needs a value"),
        (["-o", "/proc/results"], {}, "cannot write results to /proc/results"),
        (["-o", "/dev/null/results"], {}, "Not a directory"),
        (["-o", "x" * 5000], {}, "-o 'xxx"),
        ([], {"WATTPATH_MEASURE": "all of it"}, "WATTPATH_MEASURE"),
    ],
)
def test_refusal_names_the_cause_and_leaves_nothing(options, variables, cause):
    process = run(WATTPATH, "run", *options, *PROGRAM, env=variables, status=2)
    [line] = process.stderr.splitlines()
    assert line.startswith("wattpath: ") and cause in line
    assert os.listdir() == []


def test_earlier_results_are_never_overwritten():
    run(WATTPATH, "run", "-o", "out", "true")
    before = report("out")
    assert "earlier run" in run(WATTPATH, "run", "-o", "out", *PROGRAM, status=2).stderr
    assert report("out") == before and not Path("started").exists()


def test_each_run_has_a_default_directory_of_its_own():
    for _ in range(2):
        run(WATTPATH, "run", "true")
    assert [report(path)["run"]["command"] for path in Path().glob("wattpath-true-*")] == [
        "true"
    ] * 2


@pytest.mark.parametrize(
    "program, status", [("no-such-program", 127), ("./text", 126), ("./orphan", 127), ("/", 126)]
)
def test_a_program_that_cannot_start_gives_the_status_of_a_shell(program, status):
    Path("text").write_text("words\n")
    Path("orphan").write_text("#!/no/such/interpreter\n")
    Path("orphan").chmod(0o755)
    assert f"cannot run {program}" in run(WATTPATH, "run", program, status=status).stderr
    assert sorted(os.listdir()) == ["orphan", "text"]


@pytest.mark.parametrize(
    "words", [[], ["frobnicate"], ["run"], ["run", "--"], ["report"], ["report", "a", "b"]]
)
def test_wrong_usage(words):
    process = run(WATTPATH, *words, status=2)
    assert "wattpath" in process.stderr and not process.stdout


def test_help_fits_the_screen_and_names_the_variables():
    for words in [["--help"], ["report", "-h"], ["help", "sensors"], ["run", "--help"]]:
        text = run(WATTPATH, *words).stdout
        assert text.startswith("Usage: wattpath") and max(map(len, text.splitlines())) <= 80
    assert "--output" in text and "WATTPATH_OUTPUT" in text


def test_help_tells_which_options_take_lists_and_what_a_trace_holds():
    text = " ".join(run(WATTPATH, "run", "--help").stdout.split())
    assert "a list of energy sources" in text and "a list of Score-P metric plugins" in text
    assert "MPI, OpenMP, regions, functions and power" in text
    assert "[OPTION...]" in run(WATTPATH, "sensors", "--help").stdout


def test_mpitraces_options_come_last_under_their_own_heading():
    general, mpitrace = run(WATTPATH, "run", "--help").stdout.split("\n\n")[2:]
    assert mpitrace.startswith("Options for mpitrace") and "--save-list" in mpitrace
    assert "mpitrace" not in general and "--output" in general and "--help" in general
    for command in ["report", "sensors"]:
        assert "mpitrace" not in run(WATTPATH, command, "--help").stdout
        assert "unknown option" in run(WATTPATH, command, "--mpi-profile", status=2).stderr


def test_mpitraces_settings_are_checked_and_passed_on_like_the_others():
    seen = environment_of_program("-q", "--trace-dir", "here", env={"SAVE_LIST": "1"})
    assert seen["WATTPATH_TRACE_DIR"] == os.path.abspath("here")
    assert "SAVE_LIST" in seen["WATTPATH_FORWARDED"].split(",")
    for options, env in [(["--trace-min-rank=x"], None), ([], {"WATTPATH_TRACE_MIN_RANK": "x"})]:
        assert "whole number" in run(WATTPATH, "run", *options, *PROGRAM, env=env, status=2).stderr
