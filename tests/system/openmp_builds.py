"""Builds OpenMP programs with each compiler, and runs them under wattpath."""

import functools
import os

import pytest
from harness import BUILD, WATTPATH, compile_program, need, report, run

# Idle threads sleep at once, and so leave the cores to those that have just woken.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

needs_ompt = pytest.mark.skipif(
    not (BUILD / "ompt" / "omp-tools.h").exists(), reason="built without omp-tools.h"
)

# A GCC from 13 on, whose programs find their own libgomp. Its g++ and gfortran lie beside it.
NEWER_GCC = pytest.param(
    os.environ.get("NEWER_GCC"),
    id="newer-gcc",
    marks=pytest.mark.skipif("NEWER_GCC" not in os.environ, reason="NEWER_GCC is not set"),
)
GCCS = ["gcc", NEWER_GCC]
COMPILERS = [pytest.param("clang", marks=needs_ompt), *GCCS]


def sibling(compiler, name):
    """The g++ or gfortran of a gcc, and the clang++ of a clang."""
    return "clang++" if compiler == "clang" else name.join(compiler.rsplit("gcc", 1))


def build(compiler, source, *flags):
    return compile_program(compiler, source, "-fopenmp", *flags)


@functools.lru_cache(maxsize=None)
def build_hybrid(mpi, compiler, source, *extra):
    wrapper = run(need(f"mpicc.{mpi.name}"), "-show").stdout.split()
    flags = [word for word in wrapper if word[:2] in ("-I", "-L", "-l")]
    # A compiler with a C library of its own does not see the libraries that the MPI needs.
    return build(compiler, source, *flags, "-Wl,--allow-shlib-undefined", *extra)


def profile(*command, options=(), env=None, **arguments):
    """Gives the process and the JSON report."""
    tool = [WATTPATH, "run", "-o", "out", *options, "--"]
    return run(*tool, *command, env={**PASSIVE, **(env or {})}, **arguments), report("out")
