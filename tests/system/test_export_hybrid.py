"""OpenMP constructs, named regions, lines and the critical path in the exports."""

import csv
import io
from collections import Counter, defaultdict

import pytest
from exports import arrows, kind, mpi_calls, nanoseconds, otf2_events, perfetto, rank_of, traced
from harness import MPICH, OPENMPI, PROGRAMS, ROOT, WATTPATH, run
from openmp_builds import PASSIVE, build_hybrid, needs_ompt

SOURCE = "trace_hybrid.c"
FIXTURE = ROOT / "tests" / "fixtures" / "hybrid-1"


def line_with(text):
    lines = (PROGRAMS / SOURCE).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def team_sizes(events):
    """Holds each fork to one visit of every member of its team, between the fork and its join."""
    forks, visits, begun, last_team = [], defaultdict(list), defaultdict(list), {}
    for location, event in events:
        if kind(event) in ("ThreadFork", "ThreadTeamBegin"):
            begun[location].append(event)
        elif kind(event) == "ThreadTeamEnd":
            last_team[location] = event.thread_team
            visits[event.thread_team, location].append((begun[location].pop().time, event.time))
        elif kind(event) == "ThreadJoin":
            forks.append((location, last_team[location], begun[location].pop(), event))
    for leader, team, fork, join in forks:
        members = team.group.members
        assert members[0] == leader and len(members) == fork.number_of_requested_threads
        for member in members:
            begin, end = visits[team, member].pop(0)
            assert fork.time <= begin <= join.time
            assert end <= join.time + 1000
    assert not any(visits.values())
    return Counter(len(team.group.members) for _, team, _, _ in forks)


def region_nanoseconds(edges):
    """From (rank, name, whether it begins, time)."""
    totals = Counter()
    for rank, name, begins, time in edges:
        totals[rank, name] += -time if begins else time
    return totals


def check_otf2(directory, regions):
    events = otf2_events(directory)
    assert team_sizes(events) == {3: 2 * 2, 2: 2 * 2 * 3}
    entered = [(location, event) for location, event in events if kind(event) == "Enter"]
    roles = Counter(
        (event.region.name.split(" @")[0], str(event.region.region_role).split(".")[1])
        for _, event in entered
        if str(event.region.paradigm) == "Paradigm.OPENMP"
    )
    assert roles.pop(("omp taskwait", "TASK_WAIT")) >= 4
    assert roles.pop(("omp implicit barrier", "IMPLICIT_BARRIER")) >= 36
    assert roles == {
        ("omp parallel", "PARALLEL"): 36,
        ("omp barrier", "BARRIER"): 12,
        ("omp critical", "CRITICAL"): 12,
        ("omp task", "TASK"): 4,
    }
    step = line_with("the step")
    (region,) = {e.region for _, e in entered if e.region.name == f"omp parallel @{SOURCE}:{step}"}
    assert region.source_file.endswith(SOURCE) and region.begin_line_number == step
    assert regions == region_nanoseconds(
        (rank_of(location), event.region.name, kind(event) == "Enter", event.time)
        for location, event in events
        if location.name == "Regions" and str(event.region.paradigm) == "Paradigm.USER"
    )
    found = Counter(kind(event) for _, event in events)
    assert (found["MpiIsend"], found["MpiIrecv"], found["NonBlockingCollectiveRequest"]) == (
        4,
        4,
        2,
    )


def check_slices_nest(events):
    """On each thread, as Perfetto demands."""
    slices, begun = defaultdict(list), defaultdict(list)
    for event in events:
        thread = event["pid"], event["tid"]
        if event["ph"] == "B":
            begun[thread].append(event)
        elif event["ph"] == "E":
            begin = begun[thread].pop()
            assert begin["name"] == event["name"]
            slices[thread].append((nanoseconds(begin)[0], nanoseconds(event)[0]))
        elif event["ph"] == "X" and not event["name"].startswith("rank"):
            slices[thread].append(nanoseconds(event))
    assert not any(begun.values())
    for spans in slices.values():
        ends = []
        for begin, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            ends = [outer for outer in ends if outer > begin]
            assert all(end <= outer for outer in ends)
            ends.append(end)


def check_perfetto(directory, regions, rows):
    events, caveats = perfetto(directory)
    assert len(arrows(events)) == 4 and not caveats
    check_slices_nest(events)
    begun = Counter(event["name"] for event in events if event["ph"] == "B")
    assert begun == {"omp parallel": 36, "omp task": 4}
    places = [call["args"]["place"] for call in mpi_calls(events) if call["name"] == "MPI_Isend"]
    assert places == [f"{SOURCE}:{line_with('the send')}"] * 4
    edges = [event for event in events if event["ph"] in "be"]
    assert len({(edge["name"], edge["id2"]["local"]) for edge in edges}) == 2
    assert regions == region_nanoseconds(
        (edge["pid"] - 1, edge["name"], edge["ph"] == "b", nanoseconds(edge)[0]) for edge in edges
    )
    path = [event for event in events if event["pid"] == 3 and event["ph"] == "X"]
    assert sorted((event["name"], *nanoseconds(event)) for event in path) == sorted(
        (f"rank {row['rank']}, thread {row['thread']}", row["begin"], row["end"])
        for row in rows
        if row["kind"] == "path"
    )
    return path


def check_exports(directory):
    """Gives the slices of the critical path."""
    rows = list(
        csv.DictReader(io.StringIO(run(WATTPATH, "export", "--csv", "-", directory).stdout))
    )
    for row in rows:
        row["begin"], row["end"] = (int(row[key].replace(".", "")) for key in ("begin_s", "end_s"))
    sends = [
        (row["file"].split("/")[-1], row["line"]) for row in rows if row["name"] == "MPI_Isend"
    ]
    assert sends == [(SOURCE, str(line_with("the send")))] * 4
    teams = Counter(row["kind"] for row in rows if row["name"] == "omp parallel")
    assert teams == {"enter": 36, "leave": 36}
    regions = region_nanoseconds(
        (int(row["rank"]), row["name"], row["kind"] == "enter", row["end"])
        for row in rows
        if row["source"] == "region"
    )
    assert regions.keys() == {(rank, name) for rank in (0, 1) for name in ("first", "<second>")}
    check_otf2(directory, regions)
    return check_perfetto(directory, regions, rows)


@pytest.mark.parametrize(
    "mpi, compiler", [(OPENMPI, "gcc"), pytest.param(MPICH, "clang", marks=needs_ompt)]
)
def test_a_hybrid_trace(mpi, compiler):
    directory, _ = traced(mpi, "aa", build_hybrid(mpi, compiler, SOURCE), env=PASSIVE)
    assert check_exports(directory)


def test_a_stored_hybrid_trace():
    """Its program was trace_hybrid.c, in which one worker of rank 1 does most of the work."""
    longest = sorted(check_exports(FIXTURE), key=lambda event: event["dur"])[-2:]
    assert len({event["name"] for event in longest}) == 1
    assert longest[0]["name"].startswith("rank 1,") and longest[0]["dur"] >= 60000
