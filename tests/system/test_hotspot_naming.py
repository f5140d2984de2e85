"""The names of sampled code, from made-up samples all over real programs and libraries."""

import re
import shutil
from pathlib import Path

import pytest
from harness import OPENMPI, need, run
from report_schema import checked_report
from results_files import EVERYTHING, MEASURED, rank, write_run
from sampled import build
from sampled_runs import STACKS
from test_site_names import BUILDS, program


def functions_of(path, *options):
    """The addresses of each function that has a symbol."""
    listing = run("nm", "--defined-only", "-S", *options, path).stdout
    found = re.findall(r"^(\w+) (\w+) [tTW] ([^@\n]+)", listing, re.MULTILINE)
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, name in found}


def hotspots(path, addresses):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]
    frames = [("frame", 0, 1, address, 0, 1000, 0) for address in addresses]
    stacks = [("sampling", "timer", 1, 0), ("module", Path(path).resolve(), build_id), *frames]
    write_run([[MEASURED, *rank(0, [10]), *stacks]], measure=EVERYTHING | STACKS)
    return {spot["name"]: spot for spot in checked_report("out")["hotspots"]}


def everywhere(path):
    return hotspots(path, [address for code in functions_of(path).values() for address in code])


@pytest.mark.parametrize("build_with", BUILDS)
def test_inlined_functions_and_outlined_bodies(build_with):
    spots = everywhere(program(*build_with.split()))
    lines = {"grid::Halo::exchange": 14, "grid::count<double>": 20, "grid::locate": 26}
    assert {name: spots[name]["line"] for name in lines} == lines
    assert spots["grid::locate"]["inclusive_seconds"] > spots["grid::locate"]["seconds"]
    assert spots["grid::sweep"]["inlined"] and not spots["main"]["inlined"]
    assert [name for name in spots if "omp" in name or name.endswith("sweep")] == ["grid::sweep"]


@pytest.mark.parametrize("flags", ["-O0", "-O2 -fwhole-program"])
def test_fortran_routines_read_as_in_the_source(flags):
    spots = everywhere(OPENMPI.compile("names/routines.F90", "-DUSE_MPI", *flags.split()))
    assert {"demo", "solver::mix", "inner", "free_step"} <= spots.keys()


def test_code_without_a_symbol_has_the_nearest():
    library = shutil.copy(build("plugin.c", "-shared", "-fPIC", "-DENTRY=f", "-DKERNEL=g"), "x.so")
    code = functions_of(library)["f"]
    run("strip", library)
    spots = hotspots(library, [code.start, code.stop, 1])
    flags = {name: spot["nearest_symbol"] for name, spot in spots.items()}
    assert flags == {"f": False, "near f [x.so]": True, "[x.so]": True}


def test_the_c_library_has_its_public_names():
    library = re.search(r"=> (\S*/libc\.so\S*)", run("ldd", need("sh")).stdout)[1]
    code = functions_of(library, "-D")
    names = {"write", "fwrite", "fopen", "fsync", "nanosleep", "malloc", "free"}
    assert names <= hotspots(library, [code[name][0] for name in names]).keys()
