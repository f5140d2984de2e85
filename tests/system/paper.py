"""Works out the factors of a program that uses tests/programs/paper.h.

    process, measured = mpi.profile(2, "out", program)
    Paper.read().check(measured)
"""

from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from timing import comparing_times

TOLERANCE = 0.02
ROUNDING_S = 0.001
MPI_WAITS, OPENMP_WAITS = {"await"}, {"await_openmp"}


@dataclass(frozen=True, eq=False)
class Step:
    rank: int
    thread: int
    kind: str
    name: str
    seconds: float  # of measured time
    end: float
    unplanned: float  # since the thread's step before


def read_rank(path):
    """The steps of one rank, how long it was measured, and its unplanned time after them."""
    rank = int(path.suffix[1:])
    *rows, (_, afterwards) = (line.split() for line in path.read_text().splitlines())
    windows, opened = [], None
    for _, kind, start, *_ in rows:
        if kind == "start" and opened is None:
            opened = float(start)
        elif kind == "stop" and opened is not None:
            windows.append((opened, float(start)))
            opened = None
    assert opened is None, f"rank {rank} did not call paper_end"

    def measured(start, end):
        return sum(max(0, min(end, last) - max(start, first)) for first, last in windows)

    steps = []
    for thread, kind, *times, name in rows:
        start, end, unplanned = map(float, times)
        steps.append(Step(rank, int(thread), kind, name, measured(start, end), end, unplanned))
    return steps, sum(last - first for first, last in windows), float(afterwards)


def five_factors(load_balance, serialisation, transfer):
    return {
        "parallel": load_balance * serialisation * transfer,
        "load_balance": load_balance,
        "communication": serialisation * transfer,
        "serialisation": serialisation,
        "transfer": transfer,
    }


def flatten(factors):
    """Turns the report's tree of factors into one level: "transfer", "mpi.transfer" and so on."""
    flat = {name: factors[name] for name in five_factors(1, 1, 1)}
    for part in ("mpi", "openmp"):
        flat.update({f"{part}.{name}": value for name, value in (factors.get(part) or {}).items()})
    return flat


@dataclass
class Paper:
    steps: list
    elapsed: float
    afterwards: dict  # of each rank: its unplanned seconds after its last step

    @classmethod
    def read(cls, directory="."):
        """Takes the files that a run has left, so that the next run cannot inherit them."""
        paths = sorted(Path(directory).glob("paper.[0-9]*"))
        assert paths, "the program left no paper"
        steps, elapsed, afterwards = zip(*map(read_rank, paths))
        for path in paths:
            path.unlink()
        ranks = [own[0].rank for own in steps]
        return cls(sum(steps, []), max(elapsed), dict(zip(ranks, afterwards)))

    def has_openmp(self):
        return any(step.kind.endswith("openmp") for step in self.steps)

    def longest_chain(self, waits, timed=("work",), flipped=()):
        """Follows the steps of the kinds in `waits`, but does the opposite for those `flipped`."""
        reached = defaultdict(list)
        for step in self.steps:
            if step.kind == "reach":
                reached[step.name].append(step)
        before, latest = {}, {}
        for step in self.steps:
            thread = (step.rank, step.thread)
            before[step] = [latest[thread]] if thread in latest else []
            latest[thread] = step
            if (step.kind in waits) != (step in flipped):
                anywhere = not step.kind.endswith("openmp")
                awaited = [s for s in reached[step.name] if anywhere or s.rank == step.rank]
                assert awaited, f"nobody reaches {step.name}"
                before[step] += awaited
        length = {}
        for step in TopologicalSorter(before).static_order():
            own = step.seconds if step.kind in timed else 0
            length[step] = own + max((length[other] for other in before[step]), default=0)
        return max(length.values())

    def critical_path(self, flipped=()):
        return self.longest_chain(MPI_WAITS | OPENMP_WAITS, flipped=flipped)

    def useful_times(self):
        useful = defaultdict(float)
        for step in self.steps:
            useful[step.rank, step.thread] += step.seconds if step.kind == "work" else 0
        return useful

    def work_of_ranks(self):
        work = defaultdict(float)
        for (rank, _), seconds in self.useful_times().items():
            work[rank] += seconds
        return work

    def unplanned_of_ranks(self):
        """The seconds besides its work in which a rank may have been useful, by its own clocks."""
        unplanned, reached = dict(self.afterwards), {}
        for step in sorted(self.steps, key=lambda step: step.end):
            seconds, place = step.unplanned, (step.rank, step.name)
            if step.kind == "reach":
                reached[place] = step.end
            elif step.kind in OPENMP_WAITS:
                # Until then the thread was waiting, though it may have been awake.
                seconds = min(seconds, step.end - reached.get(place, 0))
            unplanned[step.rank] += seconds
        return unplanned

    def rungs(self):
        """The seven rungs of the ladder, each as its mean over the threads."""
        useful = self.useful_times()
        in_rank = [max(t for (r, _), t in useful.items() if r == rank) for rank, _ in useful]
        outside_openmp = self.elapsed
        if self.has_openmp():
            outside_openmp = self.longest_chain(MPI_WAITS | OPENMP_WAITS, timed=("work", "mpi"))
        # Where ranks pass markers at different times, a chain can outlast every rank's own time.
        path = self.critical_path()
        return [
            sum(useful.values()) / len(useful),
            sum(in_rank) / len(useful),
            max(useful.values()),
            self.longest_chain(OPENMP_WAITS),
            path,
            max(path, outside_openmp),
            max(path, outside_openmp, self.elapsed),
        ]

    def factors(self):
        """In the shape of the report's efficiency.time."""
        rung = self.rungs()
        return {
            **five_factors(rung[0] / rung[2], rung[2] / rung[4], rung[4] / rung[6]),
            "mpi": five_factors(rung[1] / rung[2], rung[3] / rung[4], rung[4] / rung[5]),
            "openmp": five_factors(rung[0] / rung[1], rung[2] / rung[3], rung[5] / rung[6]),
        }

    def effects(self, kind):
        """For each name with steps of a kind: how far the critical path moves if they are wrong."""
        steps = defaultdict(set)
        for step in self.steps:
            if step.kind == kind:
                steps[step.name].add(step)
        path = self.critical_path()
        return {name: abs(self.critical_path(wrong) - path) for name, wrong in steps.items()}

    def check_not_too_long(self, report):
        """No time is useful but the work, and what the program found to be unplanned."""
        useful = {rank["rank"]: rank["useful_seconds"] for rank in report["ranks"]}
        excess = {rank: useful[rank] - work for rank, work in self.work_of_ranks().items()}
        path_excess = report["model"]["critical_path_seconds"] - self.critical_path()
        unplanned = self.unplanned_of_ranks()
        # A stall lengthens the path only through some thread's useful time.
        assert path_excess <= ROUNDING_S + max(sum(excess.values()), 0), "a chain is invented"
        # A program sees all of its time outside MPI. Under OpenMP a stall can escape it.
        with comparing_times() if report["run"]["threads"] > len(useful) else nullcontext():
            for rank, seconds in excess.items():
                assert seconds <= ROUNDING_S + unplanned[rank], f"waiting of {rank} is useful"
            assert path_excess <= ROUNDING_S + sum(unplanned.values())

    def check_path(self, report):
        """Holds the critical path and the useful times to the paper. No stall shortens them."""
        assert (report["model"]["missed_clocks"], report["model"]["followed_share"]) == (0, 1)
        assert report["run"]["threads"] == len(self.useful_times())
        useful = {rank["rank"]: rank["useful_seconds"] for rank in report["ranks"]}
        for rank, work in self.work_of_ranks().items():
            assert useful[rank] >= work - ROUNDING_S, f"work of {rank} is lost"
        path = report["model"]["critical_path_seconds"]
        assert path >= self.critical_path() - ROUNDING_S, "a chain is lost"
        within_a_rank = path * flatten(report["efficiency"]["time"])["mpi.serialisation"]
        assert within_a_rank >= self.longest_chain(OPENMP_WAITS) - ROUNDING_S, "a chain is lost"
        self.check_not_too_long(report)

    def check(self, report, tolerance=TOLERANCE):
        """Holds a JSON report to the paper. Only a report without OpenMP may omit its factors."""
        self.check_path(report)
        expected, measured = flatten(self.factors()), flatten(report["efficiency"]["time"])
        if not self.has_openmp():
            expected = {k: v for k, v in expected.items() if not k.startswith("openmp.")}
        measured = {name: measured.get(name) for name in expected}
        assert None not in measured.values()
        with comparing_times():
            assert measured == pytest.approx(expected, abs=tolerance)
