"""A sampled program sees what it would see alone, and leaves no process behind."""

import contextlib
import functools
import os
import shutil
import signal
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from harmless import TOOL, notes_with
from harness import environment, report, run
from sampled import ENGINES, build, figure, run_to_the_last_process, sampling
from test_hotspots_io import copied_tool  # noqa: F401
from test_tight_limits import stranger  # noqa: F401

SCENES = """sleeps masked_sleeps descriptors own_profiler own_sigwait own_altstack small_threads
    coroutines cancel long_jump kept_errno children exec""".split()


def program():
    # Binding a symbol lazily takes kilobytes of a small stack, with or without a sampler.
    return build("undisturbed.c", "-Wl,-z,now")


@functools.lru_cache(maxsize=None)
def output_alone(scene):
    return run(program(), scene).stdout


def play(scene, options, prefix=()):
    process, orphans = run_to_the_last_process(*prefix, *TOOL, *options, program(), scene)
    assert process.stdout == output_alone(scene)
    assert set(orphans) == {"stack-collector"}
    measured = report("out")
    assert figure(measured, "work_before", "inclusive_seconds") > 0
    return measured


def sampled_to_the_end(measured):
    return figure(measured, "work_after", "inclusive_seconds") > 0


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("scene", SCENES)
def test_the_program_is_not_disturbed(scene, engine):
    measured = play(scene, sampling(engine, 2000))
    assert measured["sampling"]["engine"] == engine and sampled_to_the_end(measured)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("function", ["sigaction", "signal"])
def test_the_timer_gives_its_signal_up_to_the_program(function, engine):
    measured = play(f"own_{function}", sampling(engine, 2000))
    stood_aside = engine == "timer"
    assert len(notes_with(measured, "SIGURG")) == stood_aside
    assert sampled_to_the_end(measured) != stood_aside


def test_the_timer_takes_over_where_a_filter_denies_perf():
    measured = play("sleeps", [], prefix=[build("without_perf.c")])
    assert measured["sampling"]["engine"] == "timer" and sampled_to_the_end(measured)


def test_perf_is_the_default_where_it_is_permitted():
    sampling("perf")
    assert play("kept_errno", [])["sampling"]["engine"] == "perf"


def test_nothing_is_sampled_unless_stacks_are_measured():
    options = ["--measure", "mpi,efficiency,energy"]
    _, orphans = run_to_the_last_process(*TOOL, *options, program(), "kept_errno")
    assert not orphans and not report("out")["hotspots"]


def corners():
    return build("corners.c", "-fopenmp")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "scene",
    """lowest_descriptor coroutine_on_heap large_handler mask_in_handler
    child_without_handlers""".split(),
)
def test_rare_ways_of_a_program(scene, engine):
    limit = ["prlimit", "--stack=unlimited"] if scene == "coroutine_on_heap" else []
    if limit and run(*limit, "true", status=None).returncode:
        pytest.skip("the stack has a hard limit")
    # With OpenMP there is a job, whose sampler of energy opens files too.
    program = build("corners.c") if scene == "lowest_descriptor" else corners()
    run(*limit, *TOOL, *sampling(engine, 500), program, scene)
    assert sampled_to_the_end(report("out"))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_may_forbid_itself_system_calls(engine):
    run(*TOOL, *sampling(engine, 2000), corners(), "strict_seccomp")
    assert report("out")["run"]["complete"]


def test_the_rings_leave_locked_memory_to_the_program(stranger, copied_tool):  # noqa: F811
    os.chmod(".", 0o777)
    tool = [copied_tool, "run", "-o", "out", *sampling("perf", user=stranger)]
    program = shutil.copy(corners(), "./corners")
    # While the shell lasts, so does the user's account of locked memory.
    thrice = 'for i in 1 2 3; do rm -rf out && "$@" || exit; done'
    command = ["sh", "-c", thrice, "sh", *tool, program, "own_perf_ring"]
    run("prlimit", "--memlock=65536", *stranger, *command)
    assert sampled_to_the_end(report("out"))


@pytest.mark.parametrize("engine", ENGINES)
def test_output_is_flushed_after_the_main_thread_has_left(engine):
    process = run(*TOOL, *sampling(engine, None), corners(), "main_leaves")
    assert process.stdout == "unflushed"


@pytest.mark.parametrize("engine", ENGINES)
def test_a_signal_that_was_blocked_unseen_ends_no_wait(engine):
    run(*TOOL, *sampling(engine), corners(), "wait_in_handler")
    assert sampled_to_the_end(report("out"))


def test_a_fortified_read_has_its_caller():
    program = build("corners.c", "-fopenmp", "-D_FORTIFY_SOURCE=2")
    run("sh", "-c", 'sleep 0.5 | "$@"', "sh", *TOOL, program, "await_input")
    assert figure(report("out"), "await_input", "blocked_seconds") > 0


def collector_of(pid):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            words = path.read_text().split("\0")
            if words[0].endswith("/stack-collector") and words[3] == pid:
                return int(path.parent.name)
    pytest.fail("there is no collector")


def test_a_collector_that_dies_costs_only_the_later_samples():
    command = [*map(str, [*TOOL, corners()]), "outlive_collector"]
    with Popen(command, env=environment(), stdin=PIPE, stdout=PIPE, text=True) as process:
        os.kill(collector_of(process.stdout.readline().strip()), signal.SIGKILL)
    measured = report("out")
    assert process.returncode == 0 and len(notes_with(measured, "collector")) == 1
    assert figure(measured, "burn", "inclusive_seconds") > 0 and not sampled_to_the_end(measured)
