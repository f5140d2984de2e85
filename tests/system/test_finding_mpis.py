"""Which MPIs CMake finds, through wrappers and by its options. Cray's is a stand-in."""

import os
import re
from pathlib import Path

import cray_stand_in
import pytest
from harness import ROOT, need, run

PROJECT = f"""cmake_minimum_required(VERSION 3.21)
project(finding LANGUAGES C)
include("{ROOT}/cmake/find_mpis.cmake")
wp_find_mpis(mpis)
foreach(mpi ${{mpis}})
  message(STATUS "found ${{${{mpi}}_soname}} ${{${{mpi}}_library}} ${{${{mpi}}_includes}}")
endforeach()
"""


@pytest.fixture(scope="module")
def cray(tmp_path_factory):
    return cray_stand_in.make(tmp_path_factory.mktemp("cray") / "mpi").parent


def configure(*options, **arguments):
    Path("CMakeLists.txt").write_text(PROJECT)
    return run(need("cmake"), "-B", "build", "-DCMAKE_C_COMPILER=gcc", *options, **arguments)


def found(process):
    lines = re.findall(r"-- found (\S+) (\S+) (\S+)", process.stdout)
    return {soname: (Path(library), Path(includes)) for soname, library, includes in lines}


def test_crays_cc_is_found_on_the_path(cray):
    mpis = found(configure(env={"PATH": f"{cray}:{os.environ['PATH']}"}))
    assert mpis[cray_stand_in.SONAME] == (cray / "lib/libmpi_nvidia.so", cray / "include")
    assert "libmpich.so.12" in mpis


def test_a_plain_cc_is_no_mpi_and_no_news():
    process = configure("-DWATTPATH_MPICC=cc;mpicc.mpich")
    assert list(found(process)) == ["libmpich.so.12"] and "leaving out" not in process.stdout


def test_mpis_that_cannot_be_asked_are_named(cray):
    renamed = cray / "lib" / cray_stand_in.SONAME
    library, include = cray_stand_in.system_mpich()
    options = [
        f"-DWATTPATH_MPI_LIBRARY={library};{renamed}",
        f"-DWATTPATH_MPI_INCLUDE_DIR={include}",
    ]
    assert found(configure("-DWATTPATH_MPICC=", *options)) == {
        "libmpich.so.12": (library, include),
        cray_stand_in.SONAME: (renamed, cray / "include"),
    }


@pytest.mark.parametrize(
    "library, include, blamed",
    [
        ("libmpi_gtl_cuda.so", "include", "WATTPATH_MPI_LIBRARY"),
        ("libmpi_nvidia.so", "lib", "WATTPATH_MPI_INCLUDE_DIR"),
    ],
)
def test_a_wrong_path_is_named(cray, library, include, blamed):
    options = [f"LIBRARY={cray / 'lib' / library}", f"INCLUDE_DIR={cray / include}"]
    process = configure(*(f"-DWATTPATH_MPI_{option}" for option in options), status=1)
    assert f"{blamed}:" in process.stderr
