"""Where the losses are: regions, call sites, OpenMP constructs and the critical path's ranks."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import openmp_builds
import pytest
from harness import OPENMPI, WATTPATH, compile_program, report, run
from mpi_jobs import profile
from mpitrace_files import place
from paper import ROUNDING_S, TOLERANCE
from report_schema import checked_report
from timing import comparing_times

REGIONS = "regions.c"


def by_name(measured):
    return {region["name"]: region for region in measured["regions"]}


def where(site):
    return f"{Path(site['file']).name}:{site['line']}"


def phases(mpi, nodes, env=None):
    """Gives the process, the report, and the seconds of each phase on each rank."""
    process, measured = profile(mpi, nodes, mpi.compile(REGIONS), "phases", env=env)
    slept = Counter()
    for name, rank, seconds in re.findall(r"slept (\w+) (\d) (\S+)", process.stdout):
        slept[name, int(rank)] += float(seconds)
    path = slept["uneven", 1] + slept["relay", 0] + slept["relay", 1]
    assert measured["model"]["missed_clocks"] == 0
    assert measured["model"]["critical_path_seconds"] >= path - ROUNDING_S
    return process, measured, slept


@pytest.mark.parametrize(
    "nodes, env", [("aa", None), ("ab", None), ("ab", {"LATE_CHAINS": 1})], ids=str
)
def test_each_region_has_its_own_time_joules_and_factors(mpi, nodes, env):
    process, measured, slept = phases(mpi, nodes, env)
    regions = by_name(measured)
    assert {name: region["visits"] for name, region in regions.items()} == {
        "around MPI": 2,
        "all": 2,
        "uneven": 4,
        "relay": 2,
    }
    uneven, relay = (regions[name]["efficiency"]["time"] for name in ("uneven", "relay"))
    balance = (slept["uneven", 0] + slept["uneven", 1]) / (2 * slept["uneven", 1])
    turns = slept["relay", 0], slept["relay", 1]
    parts = regions["uneven"]["joules"] + regions["relay"]["joules"]
    with comparing_times():
        assert (uneven["load_balance"], uneven["serialisation"]) == pytest.approx(
            (balance, 1), abs=TOLERANCE
        )
        assert relay["serialisation"] == pytest.approx(max(turns) / sum(turns), abs=TOLERANCE)
        assert regions["relay"]["seconds"] == pytest.approx(sum(turns), abs=0.05)
        assert parts == pytest.approx(regions["all"]["joules"], rel=0.02)
        assert regions["all"]["joules"] == pytest.approx(measured["energy"]["joules"], rel=0.05)
    assert re.search(r"^ +uneven ", process.stderr, re.M)


def test_sites_and_the_ranks_of_the_critical_path(mpi):
    process, measured, slept = phases(mpi, "aa")
    sites = {where(site): site for site in measured["sites"]}
    barrier, receive = (sites[place(name, REGIONS)] for name in ("barrier", "receive"))
    assert (barrier["kind"], barrier["waits"], receive["kind"]) == ("MPI_Barrier", 4, "MPI_Recv")
    waiting = measured["energy"]["joules"] - measured["energy"]["useful_joules"]
    with comparing_times():
        assert barrier["seconds"] == pytest.approx(
            slept["uneven", 1] - slept["uneven", 0], abs=0.05
        )
        assert receive["seconds"] == pytest.approx(slept["relay", 0], abs=0.05)
        assert sum(site["joules"] for site in measured["sites"]) == pytest.approx(waiting, rel=0.05)
    assert f"MPI_Barrier at {place('barrier', REGIONS)}" in process.stderr

    held = {entry["rank"]: entry["seconds"] for entry in measured["critical_path_ranks"]}
    expected = {1: slept["uneven", 1] + slept["relay", 1], 0: slept["relay", 0]}
    assert held.keys() == expected.keys() and "rank 1 holds " in process.stderr
    with comparing_times():
        assert held == pytest.approx(expected, abs=0.03)
        assert "rank 1 holds 7" in process.stderr


@pytest.mark.parametrize("compiler", openmp_builds.COMPILERS)
def test_openmp_constructs(compiler):
    source = "openmp_places.c"
    process, measured = openmp_builds.profile(openmp_builds.build(compiler, source))
    # Clang merges the calls that fork, and gives the result no line.
    sites = {where(s): s for s in measured["sites"] if s["seconds"] > 0.1 and s["file"]}
    for name, seconds in [("barrier", 0.3), ("critical", 0.15)]:
        assert name in sites[place(name, source)]["kind"]
        with comparing_times():
            assert sites[place(name, source)]["seconds"] == pytest.approx(seconds, abs=0.1)
    assert place("barrier", source) in process.stderr


def test_names_outlive_the_program():
    Path("copy").write_bytes(OPENMPI.compile(REGIONS).read_bytes())
    Path("copy").chmod(0o755)
    OPENMPI.profile(2, "out", "./copy", "phases")
    Path("copy").unlink()
    assert place("barrier", REGIONS) in map(where, report("out")["sites"][:3])


@pytest.mark.parametrize("name", [os.fsdecode(b"m\xfcller"), r"m\xfcller"], ids=["byte", "text"])
def test_a_program_has_lines_whatever_bytes_its_path_has(name):
    shutil.copy(OPENMPI.compile(REGIONS), name)
    _, measured = OPENMPI.profile(2, "out", f"./{name}", "phases")
    assert place("barrier", REGIONS) in map(where, measured["sites"][:3])


def test_lines_come_from_a_separate_debug_file():
    program = OPENMPI.compile(REGIONS)
    run("objcopy", "--only-keep-debug", program, "copy.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=copy.debug", program, "copy")
    _, measured = OPENMPI.profile(2, "out", "./copy", "phases")
    assert place("barrier", REGIONS) in map(where, measured["sites"][:3])


@pytest.mark.parametrize(
    "compiler, source", [("g++", "regions.cpp"), ("gfortran", "fortran/regions.f90")]
)
def test_other_languages_with_and_without_the_tool(compiler, source):
    program = compile_program(compiler, source)
    assert run(program).stdout == "done\n"
    assert run(WATTPATH, "run", "-o", "out", program).stdout == "done\n"
    regions = by_name(checked_report("out"))
    assert regions.keys() == {"outer", "inner"}
    assert 0.1 <= regions["inner"]["seconds"] <= regions["outer"]["seconds"] - 0.199


def test_a_program_with_regions_runs_without_the_tool():
    assert not OPENMPI.run(2, OPENMPI.compile(REGIONS), "misuse").stderr


def test_misuse_is_named_and_names_stay_text():
    process, _ = OPENMPI.profile(2, "out", OPENMPI.compile(REGIONS), "misuse")
    measured = checked_report("out")
    (odd,) = [region for region in measured["regions"] if region["name"].startswith('<b>"a",')]
    assert odd["visits"] == 2 and "\033" not in process.stderr
    assert [by_name(measured)[name]["visits"] for name in (r"L\xe4nge", r"L\xf6nge")] == [2, 2]
    notes = " ".join(measured["notes"])
    assert "never begun" in notes and "never ended" in notes and "200" in notes


def test_regions_past_the_limit_are_left_out_and_named():
    _, measured = OPENMPI.profile(2, "out", OPENMPI.compile(REGIONS), "too_many")
    assert len(measured["regions"]) == 1024
    assert any("1024" in note for note in measured["notes"])
