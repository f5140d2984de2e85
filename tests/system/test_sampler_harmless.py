"""A sampled program sees what it would see alone, and leaves no process behind."""

import functools

import pytest
from harmless import TOOL, notes_with
from harness import report, run
from sampled import ENGINES, build, figure, run_to_the_last_process, sampling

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
