"""Runs the programs of tests/programs/stacks, and holds their hotspots to the spells they wrote."""

import re
from collections import defaultdict, namedtuple
from pathlib import Path

import mpi_jobs
import openmp_builds
import pytest
from harness import compile_program, run
from timing import comparing_times

OPTIMISED = ("-O2", "-fomit-frame-pointer")
ENGINES = ["perf", "timer"]
# A spell's time is off by less than one period at each end. The timer's period is the kernel's
# tick, usually 4 ms, so that eight spells in a second have a standard error of half a point.
RATE = 1000
POINTS = 0.03

Spell = namedtuple("Spell", "worker step begin end seconds line stack")


def build(source, *flags, compiler="gcc"):
    return compile_program(compiler, f"stacks/{source}", *OPTIMISED, *flags)


def sampling(engine, rate=RATE, user=()):
    """The options for an engine, at the default rate if that is None. May skip the test."""
    if engine == "perf":
        Path("probe").write_bytes(build("perf_probe.c").read_bytes())
        Path("probe").chmod(0o755)
        if run(*user, "./probe", status=None).returncode:
            pytest.skip("perf_event_open is not permitted")
    return ["--sampler", engine, *(["--sample-rate", rate] if rate else [])]


def solver(mpi_or_compiler, language):
    source = f"solver.{language}"
    flags = {"c": [], "cpp": ["-DOMPI_SKIP_MPICXX"], "F90": ["-ffree-line-length-none"]}[language]
    if isinstance(mpi_or_compiler, str):
        return build(source, "-fopenmp", *flags, compiler=mpi_or_compiler)
    return mpi_or_compiler.compile(f"stacks/{source}", *OPTIMISED, *flags)


def on_ranks(mpi, nodes, language, scene, options, **arguments):
    """Ranks spin while they wait, so that there are samples in MPI to be left out."""
    env = {"OMPI_MCA_mpi_yield_when_idle": 0, **arguments.pop("env", {})}
    program = solver(mpi, language)
    return mpi_jobs.profile(mpi, nodes, program, scene, options=options, env=env, **arguments)


def alone(*command, options, waiting="active"):
    return openmp_builds.profile(*command, options=options, env={"OMP_WAIT_POLICY": waiting})


def bare(name):
    """A function's name without its scope and template arguments."""
    match = re.fullmatch(r"(?:\w+::)*(\w+)(?:<.*>)?", name)
    return match[1] if match else name


def names(measured):
    return [bare(spot["name"]) for spot in measured["hotspots"]]


def hotspot(measured, name):
    found = [spot for spot in measured["hotspots"] if bare(spot["name"]) == name]
    assert len(found) == 1, f"{name} is not once in {names(measured)}"
    return found[0]


def figure(measured, name, key):
    """0 for a function that has had no sample."""
    return hotspot(measured, name)[key] if name in names(measured) else 0


def verdict(summary):
    """The sentences of a text summary that name the code to change, on one line."""
    match = re.search("While the other.*? can save up to", " ".join(summary.split()))
    return match[0] if match else ""


class Spells:
    """What the program in the working directory has written down; see spells.h."""

    def __init__(self):
        self.all = []
        for path in Path().glob("spells-*"):
            for text in path.read_text().splitlines():
                worker, step, begin, end, line, *stack = text.split()
                times = float(begin), float(end), float(end) - float(begin)
                if "unmeasured" not in stack:
                    self.all.append(Spell(worker, step, *times, int(line), stack))
        steps = defaultdict(lambda: defaultdict(list))
        for spell in self.all:
            steps[spell.step][spell.worker].append(spell)
        self.path = [spell for step in steps.values() for spell in max(step.values(), key=total)]
        self.workers = len({spell.worker for spell in self.all})
        self.functions = {name for spell in self.all for name in spell.stack} - {"*"}

    def own(self, name):
        return [spell for spell in self.all if spell.stack[-1] == name]

    def inclusive(self, name):
        return total(spell for spell in self.all if name in spell.stack)

    def on_path(self, name):
        return total(spell for spell in self.path if name in spell.stack)

    def excess(self, name):
        return max(0, self.on_path(name) - self.inclusive(name) / self.workers)

    def check_shares(self, measured):
        """Each function has its time, and the hotspots together have no more than the work."""
        spots = {name: hotspot(measured, name) for name in self.functions}
        everything = sum(spot["seconds"] for spot in measured["hotspots"])
        error = POINTS * total(self.all)
        with comparing_times():
            assert everything == pytest.approx(total(self.all), abs=error)
            for name, spot in spots.items():
                found = spot["seconds"], spot["inclusive_seconds"]
                expected = total(self.own(name)), self.inclusive(name)
                assert found == pytest.approx(expected, abs=error), name

    def check_path(self, measured):
        spots = {name: hotspot(measured, name) for name in self.functions}
        with comparing_times():
            for name, spot in spots.items():
                found = spot["path_seconds"], spot["excess_seconds"]
                expected = self.on_path(name), self.excess(name)
                assert found == pytest.approx(expected, abs=POINTS * total(self.path)), name

    def check_lines(self, measured, source):
        for name in filter(self.own, self.functions):
            spot = hotspot(measured, name)
            assert Path(spot["file"]).name == source, name
            with comparing_times():
                assert spot["line"] == max(self.own(name), key=lambda s: s.seconds).line, name


def total(spells):
    return sum(spell.seconds for spell in spells)


def check_all(measured, source):
    spells = Spells()
    spells.check_shares(measured)
    spells.check_path(measured)
    spells.check_lines(measured, source)
    return spells


def run_to_the_last_process(*command, **arguments):
    """Fails if any process outlives the command for long. Gives the names of the detached ones."""
    process = run(build("reaper.c"), *command, **arguments)
    return process, Path("orphans").read_text().split()
