"""Long runs, tiny steps and short threads, each of which could bend the samples."""

import pytest
from harness import OPENMPI
from sampled import ENGINES, OPTIMISED, POINTS, figure, sampling
from timing import comparing_times


def play(scene, options, ranks=1):
    """Gives the seconds that rank 0 has spent in `first`, and the report."""
    program = OPENMPI.compile("stacks/rhythms.c", *OPTIMISED)
    process, measured = OPENMPI.profile(ranks, "out", program, scene, options=options)
    return float(process.stdout), measured


def test_late_samples_weigh_more_once_the_rate_has_halved():
    first_s, measured = play("one_after_the_other", sampling("perf", 2000))
    run_s = measured["run"]["seconds"]
    found = [figure(measured, name, "seconds") for name in ("first", "second")]
    with comparing_times():
        assert measured["sampling"]["samples"] < 0.85 * 2000 * run_s
        assert found == pytest.approx([first_s, run_s - first_s], abs=POINTS * run_s)
        path_s = figure(measured, "first", "path_seconds")
        assert path_s == pytest.approx(first_s, abs=POINTS * run_s)


def test_late_code_keeps_its_name_when_the_tree_has_no_room_for_more_callers():
    first_s, measured = play("stacks_never_repeat", sampling("perf", 2000))
    run_s = measured["run"]["seconds"]
    assert figure(measured, "[other callees]", "inclusive_seconds") > 0
    assert figure(measured, "[other callees]", "seconds") == 0
    found = [figure(measured, name, "seconds") for name in ("first", "second")]
    with comparing_times():
        assert found == pytest.approx([first_s, run_s - first_s], abs=POINTS * run_s)
        whole_s = figure(measured, "stacks_never_repeat", "inclusive_seconds")
        assert whole_s == pytest.approx(run_s, abs=POINTS * run_s)


def test_a_sample_does_not_draw_the_path_to_its_own_rank():
    options = [*sampling("perf", 997), "--exact-path"]
    first_s, measured = play("level_steps", options, ranks=2)
    path_s = measured["model"]["critical_path_seconds"]
    with comparing_times():
        alone_s = figure(measured, "second", "path_seconds")
        assert alone_s == pytest.approx(path_s - first_s, abs=0.05 * path_s)
        assert measured["verdict"] and measured["verdict"]["name"] == "second"


def test_the_path_outlasts_a_long_stop():
    _, measured = play("long_stop", sampling("perf", 2000), ranks=2)
    assert measured["sampling"]["path_samples"] > 100


def test_one_long_call_is_enough_for_a_verdict():
    _, measured = play("one_long_call", sampling("timer", None), ranks=2)
    with comparing_times():
        verdict = measured["verdict"]
        assert verdict and (verdict["name"], verdict["activity"]) == ("one_long_call", "sleep")


@pytest.mark.parametrize("engine", ENGINES)
def test_short_threads_are_sampled_from_their_start(engine):
    _, measured = play("short_threads", sampling(engine, None))
    first, second = (figure(measured, name, "seconds") for name in ("first", "second"))
    with comparing_times():
        assert first / (first + second) == pytest.approx(0.6, abs=0.15)


def test_a_thread_that_is_older_than_the_job_is_found_once_it_works():
    _, measured = play("early_thread", sampling("perf"))
    with comparing_times():
        assert figure(measured, "second", "seconds") > 0.8 * measured["run"]["seconds"]


def test_an_array_of_varying_length_invents_no_caller():
    _, measured = play("varying_frames", sampling("perf"))
    inner, outer = (figure(measured, f, "inclusive_seconds") for f in ("between", "only_caller"))
    assert inner > 0 and inner == pytest.approx(outer, rel=0.03)
