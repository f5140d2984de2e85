"""Stacks that are hard to unwind or to name, in a program with neither MPI nor OpenMP."""

import shutil

import pytest
from harness import run
from sampled import ENGINES, POINTS, Spells, alone, build, hotspot, names, sampling, total
from timing import comparing_times


def play(scene, engine, compiler="gcc"):
    process, measured = alone(build("shapes.c", compiler=compiler), scene, options=sampling(engine))
    assert measured["sampling"]["engine"] == engine and measured["verdict"] is None
    assert {spot["path_seconds"] for spot in measured["hotspots"]} == {None}
    return process, measured


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("scene", ["inlined", "recursive", "threaded"])
def test_each_function_has_its_time_and_its_hottest_line(scene, engine):
    with_clang = (scene, engine) in [("inlined", "timer"), ("recursive", "perf")]
    _, measured = play(scene, engine, "clang" if with_clang else "gcc")
    spells = Spells()
    if scene == "recursive":
        # Whether the large frame's time reaches main depends on the engine.
        spells.functions.remove("main")
        assert hotspot(measured, "main")["inclusive_seconds"] >= (
            hotspot(measured, "descend")["inclusive_seconds"]
        )
    spells.check_shares(measured)
    spells.check_lines(measured, "shapes.c")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("asker", ["itself", "wattpath"])
def test_wattpaths_own_calls_of_the_loader_are_not_the_programs(asker, engine):
    _, measured = alone(build("loader.c", "-ldl"), asker, options=sampling(engine))
    assert "main" in names(measured)
    assert ("dl_iterate_phdr" in names(measured)) == (asker == "itself")


def copy_plugins():
    for name in ("one", "two"):
        flags = [
            "-shared",
            "-fPIC",
            "-fno-toplevel-reorder",
            f"-DENTRY={name}",
            f"-DKERNEL=inside_{name}",
        ]
        shutil.copy(build("plugin.c", *flags), f"lib{name}.so")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_library_at_the_address_of_a_closed_one(engine):
    copy_plugins()
    process, measured = play("plugins", engine)
    addresses = process.stdout.split()
    assert set(addresses[::2]) & set(addresses[1::2]), "no library took the place of the other"
    Spells().check_shares(measured)


def test_a_stripped_library_is_named_with_its_nearest_symbol():
    copy_plugins()
    run("strip", "libone.so")
    _, measured = play("plugins", "timer")
    spells, hottest = Spells(), measured["hotspots"][0]
    exported = hotspot(measured, "one")
    assert "inside_one" not in names(measured) and "inside_two" in names(measured)
    error = POINTS * total(spells.all)
    with comparing_times():
        assert all(word in hottest["name"] for word in ("libone.so", "near", " one"))
        assert not hottest["line"] and exported["seconds"] < error
        assert hottest["seconds"] == pytest.approx(spells.inclusive("inside_one"), abs=error)
        assert exported["inclusive_seconds"] == pytest.approx(spells.inclusive("one"), abs=error)
