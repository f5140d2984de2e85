"""A plugin that is opened at the address of a closed one keeps its own figures."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import OPENMPI
from mpitrace_files import place, preloaded, profile_text

HOST, HOOKS = "names/host.c", "-finstrument-functions"


def plugin(name, *flags, calls=0):
    frame = f"-DFRAME_BYTES={512 if name == 'one' else 2048}"
    path = OPENMPI.compile("names/plugin.c", "-shared", "-fPIC", frame, *flags, f"-DNAME={name}")
    return f"{shutil.copy(path, f'./{name}.so')}:{name}:{calls}"


def host(rounds, *plugins, flags=(), **arguments):
    process, measured = OPENMPI.profile(
        1, "out", OPENMPI.compile(HOST, *flags), rounds, *plugins, **arguments
    )
    addresses = process.stdout.split()
    assert len(set(addresses)) < len(addresses), "no plugin took the place of another"
    return measured


def sites(measured, kind):
    found = [site for site in measured["sites"] if site["kind"] == kind]
    assert len({site["function"] for site in found}) == len(found)
    return {site["function"]: site["waits"] for site in found}


def calls(measured):
    return {function["name"]: function["calls"] for function in measured["functions"]}


def test_sites_stay_apart_and_add_up_over_a_thousand_rounds():
    one, two = plugin("one"), plugin("two")
    assert sites(host(1100, one, two), "MPI_Comm_size") == {"one": 1100, "two": 1100}


def test_parallel_regions_stay_apart():
    measured = host(20, plugin("one", "-fopenmp"), plugin("two", "-fopenmp"))
    found = sites(measured, "omp parallel")
    assert found.keys() == {"one", "two"} and min(found.values()) >= 20
    assert sites(measured, "omp idle").keys() <= {None}


def test_two_threads_open_and_close_at_once():
    plugins = [plugin(name, HOOKS, calls=1) for name in ("one", "two")]
    measured = host(300, *plugins, flags=[HOOKS], env={"THREADS": 1}, options=["--filter=no"])
    assert [calls(measured)[name] for name in ("one", "one_tiny", "two", "two_tiny")] == [600] * 4
    assert sites(measured, "MPI_Comm_size") == {"one": 600, "two": 600}


def test_a_filtered_function_leaves_the_next_alone_and_is_patched_again():
    plugins = plugin("one", HOOKS, calls=5000), plugin("two", HOOKS, calls=7)
    measured = host(3, *plugins, options=["--filter-threshold", "1s"])
    assert calls(measured) == {"one": 3, "one_tiny": 1000, "two": 3, "two_tiny": 21}
    assert [f["patched"] for f in measured["functions"] if f["filtered"]] == [True]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_path_that_is_built_again_is_judged_again(build_id):
    plugins = [plugin(n, HOOKS, f"-Wl,--build-id={build_id}", calls=5) for n in ("one", "two")]
    Path("rules").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE one* SCOREP_REGION_NAMES_END")
    measured = host(1, *plugins, env={"MOVE": 1}, options=["--filter-file", "rules"])
    assert sorted(f["calls"] for f in measured["functions"] if f["calls"]) == [1, 5]
    assert not any("one" in name for name, count in calls(measured).items() if count)


def test_the_call_stacks_of_mpitrace():
    one, two = plugin("one"), plugin("two")
    preloaded(1, OPENMPI.compile(HOST), 3, one, two, two, PROFILE_BY_CALL_STACK="yes")
    found = Counter()
    for block in profile_text().split("call stack:\n")[1:]:
        assert place("call", HOST) in block
        names = tuple(re.findall(r"function = (\w+)", block)[:4])
        found[names] += int(re.search(r"MPI_\w+ +(\d+)", block)[1])
    callers = ("use", "use_all", "main")
    assert found == {("one", *callers): 3, ("two", *callers): 6}
