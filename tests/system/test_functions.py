"""The function profile under wattpath run, and the removal of short functions' hooks."""

import csv
import io
import itertools
import os
from collections import Counter
from pathlib import Path

import pytest
from harness import OPENMPI, WATTPATH, compile_program, run
from report_schema import checked_report
from timing import comparing_times

HOOKS = "-finstrument-functions"
# Under load, a short call that loses its core must not pass for a long one.
PATIENT = ["--filter-threshold", "200us"]
SHORT = {"tail_jump", "several_exits", "inlined", "recursive", "throws", "jumps", "try_to_jump"}
STYLES = list(
    itertools.product(
        ["-O0", "-O1", "-O2", "-O3"],
        [("-fPIE", "-pie"), ("-fno-pie", "-no-pie")],
        ["-fcf-protection=none", "-fcf-protection=full"],
    )
)
FLAGS = [(level, *pie, guard) for level, pie, guard in STYLES] + [("-O2", "-fno-plt")]
numbers = itertools.count()


def functions(directory):
    """By the name without its parameters."""
    return {f["name"].split("(")[0]: f for f in checked_report(directory)["functions"]}


def profile(*command, options=()):
    directory = f"out-{next(numbers)}"
    process = run(WATTPATH, "run", "-o", directory, *options, *command)
    return process, functions(directory), directory


def shapes(compiler="g++", *flags):
    library = compile_program("gcc", "functions/library.c", HOOKS, "-shared", "-fPIC")
    return compile_program(compiler, "functions/shapes.cpp", HOOKS, *flags), library


def sleeps(*flags):
    return compile_program("gcc", "functions/sleeps.c", HOOKS, *flags)


@pytest.mark.parametrize("flags", FLAGS, ids=" ".join)
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_shape_is_patched_and_the_result_is_unchanged(compiler, flags):
    command = shapes(compiler, *flags)
    process, found, _ = profile(*command, options=PATIENT)
    assert process.stdout == run(*command).stdout
    assert "code is patched" in process.stderr
    assert {name for name in found if found[name]["filtered"]} == SHORT | {"in_library"}
    assert not [name for name in found if found[name]["patched"] is False]
    assert (found["long_phase"]["calls"], found["main"]["calls"]) == (6, 1)
    assert 0.03 <= found["long_phase"]["seconds"] <= found["main"]["seconds"]


@pytest.mark.parametrize("flags", FLAGS, ids=" ".join)
def test_fortran(flags):
    program = compile_program("gfortran", "functions/shapes.f90", HOOKS, *flags)
    process, found, _ = profile(program, options=PATIENT)
    assert process.stdout == run(program).stdout
    by_end = {name.replace(":", "_").split("_")[-1]: function for name, function in found.items()}
    assert by_end["step"]["patched"] and by_end["mix"]["patched"]
    assert by_end["phase"]["calls"] == 6


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_without_filtering_every_call_counts(compiler):
    process, found, _ = profile(*shapes(compiler, "-O2"), options=["--filter=no"])
    once = dict.fromkeys(["tail_jump", "several_exits", "throws", "jumps", "in_library"], 18000)
    expected = {**once, "inlined": 36000, "recursive": 45000}
    assert {name: found[name]["calls"] for name in expected} == expected
    assert "code is as it was" in process.stderr
    # A call that an exception or a jump has left must not run on through the sleeps.
    assert found["long_phase"]["exclusive_seconds"] >= 0.03


def test_seconds_and_joules():
    watts = ["--idle-watts", 10, "--busy-watts", 10]
    process, found, _ = profile(sleeps(), options=[*watts, *PATIENT])
    for name, calls, seconds, exclusive in [("outer", 2, 0.4, 0.2), ("inner", 4, 0.2, 0.2)]:
        function = found[name]
        assert (function["calls"], function["filtered"]) == (calls, False)
        times = (function["seconds"], function["exclusive_seconds"])
        joules = (function["joules"], function["exclusive_joules"])
        with comparing_times():
            assert times == pytest.approx((seconds, exclusive), abs=0.02)
            assert joules == pytest.approx((10 * seconds, 10 * exclusive), rel=0.1)
    assert (found["tiny"]["calls"], found["tiny"]["filtered_by"]) == (1000, "duration")
    assert "filtered" in process.stderr and "outer" in process.stderr


def test_a_function_is_judged_only_after_enough_calls():
    tiny = profile(sleeps(), options=["--filter-calls", 50000])[1]["tiny"]
    assert (tiny["calls"], tiny["filtered"]) == (40000, False)


def test_under_mpi_and_in_the_trace():
    program = OPENMPI.compile("functions/sleeps.c", HOOKS, "-DUSE_MPI")
    OPENMPI.profile(2, "out", program, options=["--trace", *PATIENT])
    assert functions("out")["inner"]["calls"] == 8
    table = csv.DictReader(io.StringIO(run(WATTPATH, "export", "--csv", "-", "out").stdout))
    events = Counter((row["kind"], row["name"]) for row in table if row["source"] == "function")
    for name, calls in [("main", 2), ("inner", 8), ("tiny", 2000)]:
        assert events["enter", name] == events["leave", name] == calls


def test_where_code_cannot_be_written_the_hooks_return_early():
    process, found, _ = profile(sleeps("-DSEALED", "-rdynamic"), options=PATIENT)
    assert (found["tiny"]["calls"], found["tiny"]["patched"]) == (1000, False)
    assert "return early" in " ".join(process.stderr.split())


def test_a_filter_file_is_written_and_read():
    command = shapes("g++", "-O2")
    run(
        WATTPATH, "export", "--scorep-filter", "short.filter", profile(*command, options=PATIENT)[2]
    )
    Path("short.filter").write_bytes(
        b"\xef\xbb\xbf" + Path("short.filter").read_bytes().replace(b"\n", b"\r\n")
    )
    _, found, _ = profile(*command, options=["--filter-file", "short.filter", "--filter=no"])
    assert {name for name in found if found[name]["calls"]} == {"main", "long_phase"}
    assert found["recursive"]["filtered_by"] == "file"


def test_a_filter_file_matches_a_symbol_that_is_not_utf8():
    program, library = shapes("g++", "-O2")
    (old,) = [word for word in run("nm", program).stdout.split() if "tail_jump" in word]
    rename = old + os.fsdecode(b"=gr\xf6\xdfe")
    run("objcopy", "--strip-debug", "--redefine-sym", rename, program, "copy")
    _, found, directory = profile("./copy", library, options=PATIENT)
    assert found[r"gr\xf6\xdfe"]["calls"] > 0
    run(WATTPATH, "export", "--scorep-filter", "short.filter", directory)
    _, found, _ = profile("./copy", library, options=["--filter-file", "short.filter"])
    assert found[r"gr\xf6\xdfe"]["filtered_by"] == "file"


def test_rules_for_files_and_an_include_that_keeps_a_short_function():
    rules = "SCOREP_FILE_NAMES_BEGIN EXCLUDE */library.c SCOREP_FILE_NAMES_END\n"
    Path("rules").write_text(
        rules + "SCOREP_REGION_NAMES_BEGIN INCLUDE tail_jump* SCOREP_REGION_NAMES_END"
    )
    _, found, _ = profile(*shapes(), options=["--filter-file", "rules"])
    assert (found["in_library"]["calls"], found["tail_jump"]["calls"]) == (0, 18000)


def test_a_bad_filter_file_is_refused_with_its_line():
    Path("rules").write_text("# Mine.\nSCOREP_REGION_NAMES_BEGIN\n  tiny\n")
    message = run(WATTPATH, "run", "--filter-file", "rules", "true", status=2).stderr
    assert "rules" in message and "3" in message and "tiny" in message


def test_a_thousand_threads_run_functions_while_they_are_patched(request):
    program = compile_program("gcc", "functions/crowd.c", HOOKS, "-O2")
    for _ in range(request.config.getoption("--stress")):
        _, found, _ = profile(program, options=["--filter-threshold", "1s"])
        assert found.pop("work")["calls"] == 1000 and found.pop("main")["calls"] == 1
        assert [function["patched"] for function in found.values()] == [True] * 16


def test_the_job_begins_with_the_program_and_not_with_its_first_hook():
    _, found, directory = profile(compile_program("gcc", "functions/late.c", HOOKS))
    assert found["kernel"]["calls"] == 8
    assert checked_report(directory)["run"]["seconds"] >= 0.3


def test_the_calls_of_a_forked_child_are_not_the_parents():
    _, found, _ = profile(compile_program("gcc", "functions/forks.c", HOOKS))
    assert (found["work"]["calls"], found["outlive"]["calls"]) == (1, 3)


def test_a_hook_within_malloc_is_traced():
    program = compile_program("gcc", "functions/interrupted.c", HOOKS)
    process, found, _ = profile(program, "hook", options=["--trace"])
    assert process.stdout == "started\n" and found["first_call"]["calls"] == 1
    assert "could not be named" in process.stderr


def test_an_exit_from_a_signal_handler_within_malloc():
    program = compile_program("gcc", "functions/interrupted.c", HOOKS)
    process = run(WATTPATH, "run", "-o", "out", program, "exit", status=14, timeout=20)
    assert process.stdout == "started\n" and not checked_report("out")["run"]["complete"]
