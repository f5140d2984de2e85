"""Where following the critical path costs too much, its estimate is close to the one on paper."""

import os
import re
from collections import namedtuple
from pathlib import Path

import pytest
from harness import MPICH, OPENMPI
from mpi_jobs import profile
from openmp_builds import PASSIVE, build_hybrid
from paper import TOLERANCE
from timing import comparing_times

LABEL = r"(?i)serialisation\s+and\s+transfer\s+are\s+estimate"
EXACT_TOLERANCE = 0.01
# So many calls of a rank are too many to follow. A machine that does not stall makes more.
DENSE_CALLS = {"aa": 200_000, "ab": 10_000}

A_CORE_EACH = {
    "OMPI_MCA_mpi_yield_when_idle": 0,
    "OMPI_MCA_hwloc_base_binding_policy": "core:overload-allowed",
    "HYDRA_BINDING": "core",
}
OVER_TCP = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp"}
layouts = pytest.mark.parametrize("nodes", ["aa", "ab"], ids=["one node", "two nodes"])

Rank = namedtuple("Rank", "elapsed_s useful_s stretches chain_s chain_stretches")


def read_ranks():
    return [Rank(*map(float, Path(f"dense.{rank}").read_text().split())) for rank in (0, 1)]


def factors_on_paper(ranks, useful_s):
    """wattpath reads its clock some tens of nanoseconds further into each call than the program.

    That adds up where a stretch lasts a microsecond. The reported useful times, which are never
    estimated, tell by how much each stretch is longer.
    """
    margin_s = (sum(useful_s) - sum(r.useful_s for r in ranks)) / sum(r.stretches for r in ranks)
    with comparing_times():
        assert 0 < margin_s < 500e-9
    most_useful_s = max(rank.useful_s + margin_s * rank.stretches for rank in ranks)
    path_s = max(rank.chain_s + margin_s * rank.chain_stretches for rank in ranks)
    elapsed_s = max(rank.elapsed_s for rank in ranks)
    return {"serialisation": most_useful_s / path_s, "transfer": path_s / elapsed_s}


def play(mpi, nodes, pattern, seconds, options=(), work_scale=1):
    """Gives the summary and the JSON report. A further attempt runs longer, for more windows."""
    name, *phase_ms = pattern.split()
    seconds = min(seconds * float(os.environ.get("PAPER_STRETCH", 1)), 16)
    command = [mpi.compile("mpi/dense.c"), name, seconds, *phase_ms]
    env = A_CORE_EACH | (OVER_TCP if nodes == "ab" else {}) | {"WORK_SCALE": work_scale}
    process, measured = profile(mpi, nodes, *command, options=options, env=env)
    assert measured["model"]["missed_clocks"] == 0
    return process.stderr, measured


def check_factors(measured, tolerance):
    expected = factors_on_paper(read_ranks(), [r["useful_seconds"] for r in measured["ranks"]])
    factors = {name: measured["efficiency"]["time"][name] for name in expected}
    with comparing_times():
        assert factors == pytest.approx(expected, abs=tolerance)


def check_estimate(mpi, nodes, pattern, seconds=2):
    summary, measured = play(mpi, nodes, pattern, seconds)
    is_dense = read_ranks()[0].stretches > DENSE_CALLS[nodes]
    with comparing_times():
        assert is_dense, "the machine has stalled for most of the run"
    if is_dense:
        assert 0 < measured["model"]["followed_share"] < 1
        assert measured["model"]["critical_path_uncertainty_seconds"] > 0
        assert re.search(LABEL, summary)
    check_factors(measured, TOLERANCE)


@layouts
@pytest.mark.parametrize(
    "pattern", ["pingpong", "reductions", "halo", "synchronous", "dense_then_sparse"]
)
def test_estimates(nodes, pattern):
    check_estimate(OPENMPI, nodes, pattern)


@layouts
@pytest.mark.parametrize("pattern", ["phases 1", "phases 4", "phases 16", "phases 64", "sweep"])
def test_serial_and_parallel_phases_at_any_rhythm(nodes, pattern):
    check_estimate(OPENMPI, nodes, pattern)


@pytest.mark.parametrize("nodes, seconds", [("aa", 3), ("ab", 8)])
def test_a_stream_that_goes_one_way(nodes, seconds):
    """The estimate is too long by the work for the messages that TCP holds, some 50 ms."""
    check_estimate(OPENMPI, nodes, "stream", seconds)


@layouts
@pytest.mark.parametrize("pattern", ["pingpong", "phases 4"])
def test_the_waiting_at_sites_is_divided_as_on_paper(nodes, pattern):
    _, measured = play(OPENMPI, nodes, pattern, seconds=2)
    ranks, useful_s = read_ranks(), [rank["useful_seconds"] for rank in measured["ranks"]]
    transfer = factors_on_paper(ranks, useful_s)["transfer"]
    all_s = len(ranks) * max(rank.elapsed_s for rank in ranks)
    keys = "for_work_seconds", "runtime_seconds"
    shares = [sum(site[key] for site in measured["sites"]) / all_s for key in keys]
    with comparing_times():
        assert measured["model"]["followed_share"] < 1
        expected = [transfer - sum(useful_s) / all_s, 1 - transfer]
        # Waits unlike any that were sampled are in neither part.
        assert shares == pytest.approx(expected, abs=0.06)


def test_estimates_under_mpich():
    check_estimate(MPICH, "aa", "halo")


def test_messages_that_cannot_be_paired_widen_the_interval():
    _, measured = play(OPENMPI, "ab", "straggler", seconds=1)
    model, path_s = measured["model"], max(rank.chain_s for rank in read_ranks())
    assert model["followed_share"] < 1
    error_s = abs(model["critical_path_seconds"] - path_s)
    with comparing_times():
        assert error_s <= model["critical_path_uncertainty_seconds"]


def play_scene(nodes, scene):
    program = build_hybrid(OPENMPI, "gcc", "mpi/dense_scenes.c")
    _, measured = profile(OPENMPI, nodes, program, scene, env=PASSIVE)
    assert measured["model"]["missed_clocks"] == 0
    return measured


def test_a_dense_phase_that_is_not_measured_adds_nothing():
    measured = play_scene("aa", "stopped")
    assert measured["model"]["followed_share"] < 1
    useful_s = sum(rank["useful_seconds"] for rank in measured["ranks"])
    assert measured["model"]["critical_path_seconds"] <= useful_s + 0.001
    with comparing_times():
        assert measured["efficiency"]["time"]["serialisation"] > 1 - TOLERANCE


@pytest.mark.parametrize("scene", ["one_thread", "two_threads"])
def test_a_relay_is_all_on_the_path_whichever_thread_runs_it(scene):
    measured = play_scene("aa", scene)
    assert measured["model"]["followed_share"] < 1
    useful_s = sum(rank["useful_seconds"] for rank in measured["ranks"])
    with comparing_times():
        assert measured["model"]["critical_path_seconds"] == pytest.approx(useful_s, rel=0.04)


def test_each_region_gets_its_own_estimate():
    measured = play_scene("aa", "regions")
    assert measured["model"]["followed_share"] < 1
    found = {r["name"]: r["efficiency"]["time"]["serialisation"] for r in measured["regions"]}
    with comparing_times():
        assert found == pytest.approx({"relay": 0.5, "together": 1}, abs=0.04)


@layouts
@pytest.mark.parametrize("pattern", ["pingpong", "halo", "synchronous", "phases 4"])
def test_the_exact_path_on_request(nodes, pattern):
    """The paper takes one margin for all stretches. Longer ones keep that error below 0.01."""
    summary, measured = play(OPENMPI, nodes, pattern, 1, ["--exact-path"], work_scale=2.5)
    assert measured["model"]["followed_share"] == 1
    assert not re.search(LABEL, summary)
    check_factors(measured, EXACT_TOLERANCE)
