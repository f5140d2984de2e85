"""Builds OpenMP programs with either compiler, and runs them under wattpath."""

import functools

import pytest
from harness import BUILD, WATTPATH, compile_program, need, report, run

COMPILERS = ["clang", "gcc"]
# Idle threads sleep at once, and so leave the cores to those that have just woken.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

needs_ompt = pytest.mark.skipif(
    not (BUILD / "ompt" / "omp-tools.h").exists(), reason="built without omp-tools.h"
)


def build(compiler, source, *flags):
    return compile_program(compiler, source, "-fopenmp", *flags)


@functools.lru_cache(maxsize=None)
def build_hybrid(mpi, compiler, source):
    wrapper = run(need(f"mpicc.{mpi.name}"), "-show").stdout.split()
    return build(compiler, source, *(word for word in wrapper if word[:2] in ("-I", "-L", "-l")))


def profile(*command, options=(), env=None, **arguments):
    """Gives the process and the JSON report."""
    tool = [WATTPATH, "run", "-o", "out", *options, "--"]
    return run(*tool, *command, env={**PASSIVE, **(env or {})}, **arguments), report("out")
