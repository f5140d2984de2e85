"""Where the ranks of an unfinished run stand, and what its trace keeps."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import OPENMPI, PROGRAMS, ROOT, WATTPATH, environment, report, run
from mpi_jobs import YIELDING
from openmp_builds import COMPILERS, PASSIVE, build
from report_schema import checked_report
from results_files import SECOND, write_file, write_run
from test_export import otf2_events
from test_trace import columns, export, select

FIXTURE = ROOT / "tests" / "fixtures" / "standing-1"
STUCK = "mpi/stuck.c"
TOOL = [WATTPATH, "run", "-q", "-o", "out", "--checkpoint", "100ms"]
SELDOM = "the program's own code between polls with"
OWN_CODE, IN_MPI, POLLING, IN_OPENMP, IDLE = range(5)
TO, FROM, CALL, ROOT_RANK = range(4)


def place(source, comment):
    lines = (PROGRAMS / source).read_text().splitlines()
    marks = (f"/* {comment} */", f"! {comment}")
    [number] = [index + 1 for index, line in enumerate(lines) if line.endswith(marks)]
    return f"{Path(source).name}:{number}"


@contextlib.contextmanager
def started(words, ranks):
    """Gives the launcher, and the process of each rank once all are ready."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    env = environment(**YIELDING, **PASSIVE)
    with subprocess.Popen(map(str, words), env=env, text=True, **streams) as launcher:
        try:
            ready = sorted(launcher.stdout.readline().split() for _ in range(ranks))
            yield launcher, [int(line[2]) for line in ready]
        finally:
            launcher.terminate()


def sentences(standing):
    """Without what the machine's load decides: their ages, and where a loop spends its time."""
    texts = [re.sub(r", for [^;]*", "", group["text"]) for group in standing["groups"]]
    return [text.replace(SELDOM, "a loop that polls with") for text in texts]


def await_saved(describe, expected):
    """Waits for a checkpoint of whose standing `describe` gives what is expected."""
    deadline = time.monotonic() + 60
    while True:
        standing = Path("out/node-0.wattpath").exists() and report("out")["standing"]
        if (standing and describe(standing) == expected) or time.monotonic() > deadline:
            assert describe(standing) == expected
            return standing["groups"]
        time.sleep(0.1)


def terminate(launcher, pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    assert launcher.wait(60) != 0


def text_report(directory="out"):
    return " ".join(run(WATTPATH, "report", directory).stdout.split())


def each_in_another_call():
    def at(comment, function="each_in_another_call"):
        return f"at {place(STUCK, comment)} in {function}"

    return [
        f"rank 0: MPI_Recv from rank 1 (tag 7) {at('recv')}",
        f"rank 1: MPI_Send to rank 0 (tag 8) on a communicator of 8 {at('send')}",
        f"rank 2: MPI_Probe from any rank on a communicator of 4 {at('probe')}",
        "rank 3: MPI_Waitall from rank 0 (tag 3), to rank 1 (tag 5) and on MPI_Ibarrier "
        + at("waitall", "wait_for_requests"),
        f"rank 4: MPI_Bcast with the root at rank 7 on a communicator of 4 {at('bcast')}",
        "rank 5: a loop that polls with MPI_Test from rank 2 (tag 6) "
        + at("test", "poll_for_ever"),
        f"rank 6: MPI_Finalize {at('finalize', 'main')}",
        f"rank 7: the program's own code after MPI_Comm_split {at('split', 'main')}",
    ]


def check_open_calls_count(result, has_sites):
    """Each of these ranks has made its call once, and nobody else has."""
    for rank, call in enumerate(["MPI_Recv", "MPI_Send", "MPI_Probe", "MPI_Waitall", "MPI_Bcast"]):
        group, row, own = result["standing"]["groups"][rank], result["mpi"][call], result["ranks"]
        assert row["calls"] == 1
        assert 1 <= row["seconds"] <= own[rank]["mpi"]["seconds"]
        assert row["seconds"] <= group["most_seconds"] + 0.001
        if has_sites:
            [site] = [site for site in result["sites"] if site["kind"] == call]
            assert (site["line"], site["waits"]) == (group["line"], 1)
            assert 1 <= site["seconds"] <= result["run"]["seconds"] and site["joules"] > 0
    assert "MPI_Finalize" not in result["mpi"]


def check_trace_ends_with_open_calls():
    rows, caveats = export()
    assert "is unfinished" in caveats
    assert sorted(columns(select(rows, name="MPI_Comm_split"), "rank")) == sorted("01234567" * 2)
    open_calls = [
        row for row in rows if row["name"].endswith(" (unfinished)") and row["rank"] != "5"
    ]
    assert sorted(columns(open_calls, "rank name")) == [
        f"{rank} MPI_{name} (unfinished)"
        for rank, name in enumerate(["Recv", "Send", "Probe", "Waitall", "Bcast"])
    ]
    assert all(row["end"] - row["begin"] >= 1 for row in open_calls)
    assert "MPI_Recv (unfinished)" in run(WATTPATH, "export", "--perfetto", "-", "out").stdout
    run(WATTPATH, "report", "--html", "page.html", "out")
    assert "MPI_Recv from rank 1 (tag 7)" in Path("page.html").read_text()


@pytest.mark.parametrize("options", [["--trace"], ["--measure", "mpi"]], ids=["traced", "brief"])
def test_ranks_that_are_stuck_in_different_calls_are_named_with_their_lines(mpi, options):
    words = [*mpi.launcher(8), *TOOL, *options, mpi.compile(STUCK), "each"]
    with started(words, 8) as (launcher, pids):
        await_saved(sentences, each_in_another_call())
        await_saved(
            lambda seen: all(group["least_seconds"] > 1.1 for group in seen["groups"]), True
        )
        terminate(launcher, pids)
    result = checked_report("out")
    assert sentences(result["standing"]) == each_in_another_call()
    assert result["standing"]["circles"] == [[0, 1]]
    check_open_calls_count(result, has_sites="mpi" not in options)
    text = text_report()
    assert all(f"- {group['text']} " in text for group in result["standing"]["groups"])
    assert "2 ranks wait in a circle, each for the next: 0 -> 1 -> 0." in text
    if "--trace" in options:
        check_trace_ends_with_open_calls()


def test_an_abort_names_its_own_line_and_the_call_that_it_leaves_waiting(mpi):
    waiting = f"MPI_Recv from rank 1 (tag 7) at {place(STUCK, 'forsaken')}"
    expected = [
        f"rank 0: {waiting} in abort_beside_a_receive",
        f"rank 1: the program's own code after MPI_Comm_split at {place(STUCK, 'split')} in main",
    ]
    with started([*mpi.launcher(2), *TOOL, mpi.compile(STUCK), "abort"], 2) as (launcher, _):
        await_saved(sentences, expected)
        Path("go").touch()
        assert launcher.wait(60) != 0
    # A launcher that then ends rank 0 with SIGTERM has the node saved once more.
    first, second = sentences(checked_report("out")["standing"])
    assert first == expected[0]
    assert second.replace("died in ", "") == (
        f"rank 1: MPI_Abort at {place(STUCK, 'abort')} in abort_beside_a_receive"
    )


def test_a_rank_that_was_killed_is_said_to_have_died():
    """Open MPI then sends SIGTERM to the other rank, which saves the node."""
    words = [*OPENMPI.launcher(2), *TOOL, "--checkpoint", "1000s", OPENMPI.compile(STUCK), "abort"]
    with started(words, 2) as (launcher, pids):
        os.kill(pids[1], signal.SIGKILL)
        assert launcher.wait(60) != 0
    groups = checked_report("out")["standing"]["groups"]
    assert [group["died"] for group in groups] == [False, True]
    assert groups[1]["text"].startswith("rank 1: died in the program's own code after MPI_Comm_sp")


def test_a_call_from_fortran_has_its_own_line(mpi):
    source = "fortran/stuck.f90"
    with started([*mpi.launcher(2), *TOOL, mpi.compile(source)], 2) as (launcher, pids):
        await_saved(
            sentences,
            [
                f"rank 0: MPI_Wait from rank 1 (tag 9) at {place(source, 'wait')} in MAIN__",
                f"rank 1: MPI_Finalize at {place(source, 'finalize')} in MAIN__",
            ],
        )
        terminate(launcher, pids)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_threads_stand_idle_at_a_lock_or_at_a_barrier(compiler):
    source = "openmp_stuck.c"

    def states(standing):
        return sorted((group["state"], group["threads"]) for group in standing["groups"])

    with started([*TOOL, build(compiler, source)], 1) as (launcher, pids):
        groups = await_saved(states, [("idle", 3), ("own_code", 1)])
        assert groups[1]["text"].startswith("3 threads: idle between parallel regions, for ")
        await_saved(lambda standing: standing["groups"][1]["least_seconds"] > 1, True)
        saved = report("out")
        (idle,) = [site for site in saved["sites"] if site["kind"] == "omp idle"]
        lost = sum(loss["seconds"] for loss in saved["losses"].values())
        assert (idle["waits"], idle["module"]) == (3, None) and 2 < idle["seconds"] <= lost + 1e-6
        Path("go").touch()
        groups = await_saved(states, [("openmp", 1), ("openmp", 2), ("own_code", 1)])
        terminate(launcher, pids)
    waits = {g["kind"]: f"{source}:{g['line']}" for g in groups if g["state"] == "openmp"}
    assert waits == {"omp lock": place(source, "lock"), "omp barrier": place(source, "barrier")}
    assert "Where the threads stand, as last saved - thread 0: " in text_report()
    sites = {site["kind"]: site["waits"] for site in report("out")["sites"]}
    assert sites["omp barrier"] == 2


def test_a_program_that_carries_on_after_sigterm_has_each_call_in_its_trace_once(mpi):
    program = mpi.compile(STUCK)
    process, result = mpi.profile(2, "out", program, "carry-on", options=["--trace"], env=YIELDING)
    assert result["standing"] is None and "stand\t" not in Path("out/node-0.wattpath").read_text()
    assert " stand" not in text_report()
    rows, caveats = export()
    assert caveats == ""
    messages = select(rows, rank=0, name="MPI_Sendrecv")
    assert columns(messages, "to_tag comm_size") == [
        f"{tag % 30000} 1" for tag in range(int(process.stdout))
    ]
    calls = select(rows, kind="call")
    assert len(calls) == sum(call["calls"] for call in result["mpi"].values())
    assert len(select(calls, name="MPI_Recv")) == 2


def test_the_call_that_sigterm_finds_is_a_region_in_otf2():
    events = [event for _, event in otf2_events(FIXTURE) if hasattr(event, "region")]
    open_call = [event for event in events if event.region.name == "MPI_Recv (unfinished)"]
    assert [type(event).__name__ for event in open_call] == ["Enter", "Leave"]


def test_stored_results_keep_their_standing():
    standing = checked_report(FIXTURE)["standing"]
    assert [text.split(" in ")[0] for text in sentences(standing)] == [
        "rank 0: MPI_Recv from rank 1 (tag 7) at stuck.c:45",
        "rank 1: MPI_Send to rank 0 (tag 8) on a communicator of 8 at stuck.c:47",
        "rank 2: MPI_Probe from any rank on a communicator of 4 at stuck.c:49",
        "rank 3: MPI_Waitall from rank 0 (tag 3), to rank 1 (tag 5) and on MPI_Ibarrier "
        "at stuck.c:26",
        "rank 4: MPI_Bcast with the root at rank 7 on a communicator of 4 at stuck.c:53",
        "rank 5: a loop that polls with MPI_Test from rank 2 (tag 6) at stuck.c:34",
        "rank 6: MPI_Finalize at stuck.c:139",
        "rank 7: the program's own code after MPI_Comm_split at stuck.c:131",
    ]
    assert standing["circles"] == [[0, 1]] and standing["groups"][0]["most_seconds"] == 2.091950666
    rows, _ = export(FIXTURE)
    assert columns(select(rows, rank=0, kind="call"), "name")[-1] == "MPI_Recv (unfinished)"


def standing_rank(number, *threads):
    """Each thread is its state, its call, its line, its age in seconds, and whom it awaits."""
    records = [("rank", number, 0, 50 * SECOND, 0, 0, 0, 0, 0)]
    for index, (state, kind, line, age, *awaited) in enumerate(threads):
        module = "/no/app" if line else ""
        records.append(("thread", SECOND, 0, 0))
        records.append(
            ("stand", index, state, kind, module, "", line, int(age * SECOND), 0, 0, 0, 0)
        )
        records += [("awaited", role, "", 0, peer, "") for role, peer in awaited]
    return records


def standing_of(ranks):
    """The lines of the text's section, and the JSON's. An address stands for the line before it."""
    nodes = [sum(ranks[first:][:100], []) for first in range(0, len(ranks), 100)]
    write_run(nodes, finished=0)
    names = [("place", "/no/app", "", line, "main", "/src/app.c", line) for line in range(1, 99)]
    write_file("out/places.wattpath", names)
    text = run(WATTPATH, "report", "out").stdout
    section = text.split("Where the ranks stand, as last saved\n")[1].split("\n\n")[0]
    return section.replace("\n  ", " ").splitlines(), checked_report("out")["standing"]


def test_ten_thousand_ranks_take_a_few_lines_with_the_odd_ones_first():
    def threads(rank):
        if rank == 9999:
            return [(OWN_CODE, "", 0, 45)]
        if rank < 5000:
            return [(IN_MPI, "MPI_Recv", 13, 42, (FROM, (rank + 1) % 5000))]
        return [(IN_MPI, "MPI_Barrier", 21, 41 + rank % 2)]

    lines, standing = standing_of([standing_rank(rank, *threads(rank)) for rank in range(10000)])
    assert lines == [
        "- rank 9999: the program's own code, for 45 s",
        "- ranks 5000-9998: MPI_Barrier at app.c:20 in main, for 41 to 42 s",
        "- ranks 0-4999: MPI_Recv at app.c:12 in main, for 42 s; the peers differ: "
        "rank 0 from rank 1; rank 1 from rank 2; ...",
        "5000 ranks wait in a circle, each for the next: 0 -> 1 -> 2 -> 3 -> 4 -> ... ->",
        "4999 -> 0.",
    ]
    assert standing["circles"] == [list(range(5000))]
    assert [group["threads"] for group in standing["groups"]] == [1, 4999, 5000]


def test_only_lasting_waits_for_one_rank_each_make_a_circle():
    def waiting(age, *awaited):
        return (IN_MPI, "MPI_Waitall", 13, age, *awaited)

    waits = [
        *[waiting(9, (FROM, 2)), waiting(9, (FROM, 2), (TO, 2)), waiting(9, (TO, 1))],
        *[waiting(9, (FROM, 4)), waiting(0.5, (FROM, 3))],
        *[waiting(9, (FROM, 6), (FROM, 0)), waiting(9, (FROM, 5))],
        *[waiting(9, (ROOT_RANK, 8)), waiting(9, (FROM, 7))],
        waiting(9, (FROM, 9)),
    ]
    _, standing = standing_of([standing_rank(rank, wait) for rank, wait in enumerate(waits)])
    assert standing["circles"] == [[1, 2], [9]]
    assert standing["finding"].endswith(": 1 -> 2 -> 1. There is 1 more such circle.")


def test_a_rank_that_mostly_works_between_its_polls_is_in_no_circle():
    def polling(rank, useful):
        stand = ("stand", 0, POLLING, "MPI_Test", "/no/app", "", 8, 40 * SECOND, useful, 0, 0, 0)
        return [*standing_rank(rank), stand, ("awaited", FROM, "", 0, 1 - rank, 4)]

    assert standing_of([polling(0, 0), polling(1, SECOND)])[1]["circles"] == [[0, 1]]
    assert standing_of([polling(0, 0), polling(1, 30 * SECOND)])[0] == [
        "- rank 0: a loop that polls with MPI_Test from rank 1 (tag 4) at app.c:7 in main, "
        "for 40 s",
        f"- rank 1: {SELDOM} MPI_Test from rank 0 (tag 4) at app.c:7 in main, for 40 s",
    ]


def test_many_groups_are_cut_to_the_oddest_and_the_largest():
    def threads(rank):
        line = rank if rank % 2 else 2
        return [(IN_MPI, "MPI_Bcast", line + 1, 20, (ROOT_RANK, 0)), *[(IDLE, "", 0, 30)] * 2]

    lines, standing = standing_of([standing_rank(rank, *threads(rank)) for rank in range(40)])
    assert len(standing["groups"]) == 22 and len(lines) == 9
    call = "MPI_Bcast with the root at rank 0"
    assert lines[0] == f"- rank 1, thread 0: {call} at app.c:1 in main, for 20 s"
    assert lines[5] == "- 'wattpath report --json' has 14 more groups."
    assert lines[7:] == [
        f"- ranks 0, 2, 4, 6, 8 and others (20 in all), thread 0: {call} at app.c:2 in main, "
        "for 20 s",
        "- ranks 0-39, 80 threads: idle between parallel regions, for 30 s",
    ]


@pytest.mark.parametrize(
    "record, complaint",
    [
        (("awaited", FROM, "", 0, 0, 0), "an 'awaited' record is out of place"),
        (("stand", 0, 5, "", "", "", 0, 0, 0, 0, 0, 0), "a 'stand' record has an unknown state"),
    ],
)
def test_records_that_make_no_sense_are_refused(record, complaint):
    write_run([[*standing_rank(0), record]], finished=0)
    assert complaint in run(WATTPATH, "report", "out", status=1).stderr
