"""wattpath run --trace, seen through wattpath export --csv."""

import csv
import io
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import MPICH, ROOT, WATTPATH, need, report, run
from timing import comparing_times

FIXTURE = ROOT / "tests" / "fixtures" / "trace-1"


def traced(scene, *arguments, mpi=MPICH, options=()):
    tool = [WATTPATH, "run", "--trace", "--quiet", "-o", "out", *options, "--"]
    return [*tool, mpi.compile("trace_scenes.c"), scene, *arguments]


def export(directory="out"):
    """The rows, and the caveats."""
    process = run(WATTPATH, "export", "--csv", "-", directory)
    rows = list(csv.DictReader(io.StringIO(process.stdout)))
    latest = {}
    for row in rows:
        assert None not in row and None not in row.values()
        row["begin"], row["end"] = float(row["begin_s"]), float(row["end_s"])
        if row["kind"] in ("call", "sample"):
            place = row["rank"], row["thread"] or row["name"]
            assert latest.get(place, 0) <= row["begin"] <= row["end"]
            latest[place] = row["end"]
    return rows, process.stderr


def select(rows, **wanted):
    return [row for row in rows if all(row[key] == str(value) for key, value in wanted.items())]


def columns(rows, names):
    return [" ".join(row[name] or "-" for name in names.split()) for row in rows]


def count_calls(directory="out"):
    """For traces too long to parse in Python."""
    process = run(WATTPATH, "export", "--csv", "-", directory)
    return process.stdout.count(",MPI_Comm_rank,"), process.stderr


def need_namespace(*options):
    command = [need("unshare"), *options]
    if run(*command, "true", status=None).returncode != 0:
        pytest.skip(f"unshare {' '.join(options)} is not permitted")
    return command


def test_every_message_is_there_with_its_real_source_tag_and_size(mpi):
    mpi.run(2, *traced("messages", mpi=mpi))
    rows, caveats = export()
    assert caveats == ""
    sends = select(rows, name="MPI_Send") + select(rows, kind="send")
    receives = select(rows, name="MPI_Recv") + select(rows, kind="arrival")
    expected = ["0 1 11 12", "0 1 12 20", "0 1 13 24", "0 1 14 28", "0 1 14 28"]
    assert columns(sends, "rank to to_tag to_bytes") == expected
    receives.sort(key=lambda row: int(row["receive"] or 0))
    assert columns(receives, "from rank from_tag from_bytes") == expected
    assert columns(sends, "comm") == columns(receives, "comm")
    assert all(send["begin"] < receive["end"] for send, receive in zip(sends, receives))

    posted = select(rows, name="MPI_Irecv")
    assert columns(posted, "from from_tag") == ["- -", "0 13"]
    assert columns(posted, "receive") == columns(receives[1:3], "receive")
    reversed_comm = sends[0]["comm"]
    assert sends[1]["comm"] == "world" != reversed_comm
    broadcasts = select(rows, name="MPI_Bcast")
    assert columns(broadcasts, "comm comm_size root bytes") == [f"{reversed_comm} 2 1 32"] * 2

    assert report("out")["traffic"] == [{"from": 0, "to": 1, "messages": 5, "bytes": 112}]
    counted = {name: call["calls"] for name, call in report("out")["mpi"].items()}
    assert Counter(columns(select(rows, kind="call"), "name")) == counted
    assert [path.name for path in Path("out").glob("*.trace")] == ["node-0.trace"]


def assert_no_growth(process):
    memory, descriptors, later_memory, later_descriptors = map(int, process.stdout.split())
    assert later_memory - memory < 1 << 20
    assert later_descriptors == descriptors


def test_each_thread_has_its_own_records_and_leaves_nothing_behind():
    assert_no_growth(MPICH.run(1, *traced("threads", 2000)))
    calls = Counter(columns(select(export()[0], name="MPI_Comm_rank"), "thread"))
    assert calls == {str(thread): 3 for thread in range(1, 2001)}


def test_buffers_spill_in_flat_memory_and_drop_nothing():
    assert_no_growth(MPICH.run(1, *traced("many", 600000)))
    assert count_calls() == (600000, "")
    assert 3 << 20 < Path("out/node-0.trace").stat().st_size < 10 * 600000


def test_a_forked_child_writes_nothing():
    MPICH.run(1, *traced("forks"))
    rows, caveats = export()
    assert Counter(columns(select(rows, name="MPI_Comm_rank"), "thread")) == {"0": 5, "1": 2}
    assert caveats == ""


def test_a_stop_marker_pauses_calls_and_samples():
    MPICH.run(1, *traced("paused"))
    rows = export()[0]
    before, after = select(rows, name="MPI_Comm_rank")
    assert after["begin"] - before["end"] >= 0.5
    samples = select(rows, kind="sample")
    assert max(b["begin"] - a["end"] for a, b in zip(samples, samples[1:])) > 0.25


def joules(samples):
    assert set(columns(samples, "unit")) == {"W"}
    return sum(float(row["value"]) * (row["end"] - row["begin"]) for row in samples)


def check_sum(samples, measured):
    """The first and the last sample reach a little beyond the run, which the report covers."""
    beyond = max(samples[-1]["end"] - samples[0]["begin"] - measured["run"]["seconds"], 0)
    outside = beyond * max(float(samples[edge]["value"]) for edge in (0, -1))
    total = joules(samples)
    with comparing_times():
        assert beyond < 0.03
        assert 0.995 * (total - outside) <= measured["energy"]["joules"] <= 1.005 * total


def test_power_samples_add_up_to_the_energy_of_the_report():
    with FakeSysfs("sys") as sysfs:
        sysfs.zone("intel-rapl:0", "package-0", watts=100, range_joules=20)
        sysfs.zone("intel-rapl:1", "psys", watts=300)
        sysfs.zone("intel-rapl:0:0", "dram", watts=0)
        MPICH.run(1, *traced("sleeps"), env=sysfs.environment)
    rows = export()[0]
    counted, beside = select(rows, basis="counted"), select(rows, basis="beside")
    assert len(counted) > 5
    check_sum(counted, report("out"))
    ratio = joules(beside) / joules(counted)
    with comparing_times():
        assert ratio == pytest.approx(3, rel=0.2)
    assert not [row for row in rows if "dram" in row["name"]], "a frozen counter is not 0 W"


def test_power_without_a_sensor_is_marked_as_estimated():
    MPICH.run(1, *traced("sleeps"))
    samples = select(export()[0], kind="sample")
    assert set(columns(samples, "basis")) == {"estimated"}
    check_sum(samples, report("out"))


def test_an_abort_saves_what_there_is():
    # Now and then MPICH's launcher gives 1 in place of the code, also without wattpath.
    assert MPICH.run(1, *traced("aborts", 7), status=None).returncode in (3, 1)
    calls, caveats = count_calls()
    assert calls == 7
    assert "node-0.trace is unfinished" in caveats


def test_a_kill_leaves_what_had_spilled():
    MPICH.run(1, *traced("killed", 100000), status=None)
    calls, caveats = count_calls()
    assert 50000 < calls < 100000
    assert "node-0.trace is unfinished" in caveats


def assert_loss_is_told(process, directory, cause, calls):
    (warning,) = process.stderr.splitlines()
    assert "the trace is incomplete" in warning and cause in warning
    kept, caveats = count_calls(directory)
    lost = int(re.search(f"lacks at least ([0-9]+) records.*{cause}", caveats)[1])
    assert 0 < kept < calls
    assert report(directory)["mpi"]["MPI_Comm_rank"]["calls"] == calls
    return kept + lost


def test_a_limit_on_file_size_costs_one_warning():
    process = MPICH.run(2, *traced("limited", 200000))
    accounted = assert_loss_is_told(process, "out", "File too large", 400000)
    assert 400000 <= accounted < 401000


def test_a_full_disk_costs_one_warning_and_not_the_results():
    Path("out").mkdir()
    script = 'mount -t tmpfs -o size=1m none out && "$@" && cp -r out saved'
    job = [*MPICH.launcher(2), *traced("many", 200000)]
    process = run(*need_namespace("--mount"), "sh", "-c", script, "sh", *job)
    assert_loss_is_told(process, "saved", "No space left", 400000)


def run_on_nodes(prefixes, *command, **arguments):
    """One rank for each (node name, words to put before the command)."""
    words = []
    for name, prefix in prefixes:
        words += [":", "-n", 1, "env", f"WATTPATH_NODE_NAME={name}", *prefix, *command]
    return run(need("mpirun.mpich"), *words[1:], **arguments)


def assert_ring_is_causal(ranks, laps):
    rows, caveats = export()
    # Ranks that had to share a core during the ping-pongs are allowed the doubt that it states.
    doubt = re.fullmatch(r"|.* agree only to within ([0-9.]+) s\n", caveats)
    assert doubt, caveats
    slack = float(doubt[1] or 0)
    assert slack < 1
    for rank in range(ranks):
        sends = select(rows, name="MPI_Send", rank=rank)
        receives = select(rows, name="MPI_Recv", rank=(rank + 1) % ranks)
        assert len(sends) == len(receives) == laps
        assert all(s["begin"] < r["end"] + slack for s, r in zip(sends, receives))
    return rows


def test_no_message_arrives_before_it_was_sent_between_nodes_with_different_clocks():
    ahead = need_namespace("--time", "--fork", "--monotonic", "86400")
    run_on_nodes([("a", []), ('=b,"', ahead)], *traced("ring", 30))
    rows = assert_ring_is_causal(2, 30)
    assert set(columns(select(rows, kind="sample"), "node")) == {"a", "'=b,\""}
    assert max(row["end"] for row in rows) < 60

    Path("out/node-1.trace").unlink()
    assert "node-1.trace is missing" in export()[1]


def test_ranks_of_one_node_keep_one_time():
    MPICH.run(2, *traced("ring", 100))
    assert_ring_is_causal(2, 100)


def test_a_node_that_does_not_see_the_directory_sends_its_trace_to_the_first():
    for folder in "out", "scratch":
        Path(folder).mkdir()
    hidden = [*need_namespace("--mount"), "sh", "-c", 'mount -t tmpfs none out && exec "$@"', "sh"]
    scratch = {"TMPDIR": Path("scratch").resolve()}
    run_on_nodes([("a", []), ("b", hidden)], *traced("many", 100000), env=scratch)
    calls, caveats = count_calls()
    assert calls == 200000
    assert ".trace" not in caveats
    assert not list(Path("scratch").glob("wattpath*"))


def test_a_run_without_a_trace_says_how_to_get_one():
    MPICH.run(1, *[word for word in traced("nothing") if word != "--trace"])
    assert not list(Path("out").glob("*.trace"))
    assert "run --trace" in run(WATTPATH, "export", "--csv", "t.csv", "out", status=1).stderr
    assert not Path("t.csv").exists()


def test_format_1_stays_readable_and_no_file_is_overwritten():
    run(WATTPATH, "export", "--csv", "t.csv", FIXTURE)
    heading, *rows = (FIXTURE / "expected.csv").read_text().splitlines()
    expected = [f"{heading},file,line", *(f"{row},," for row in rows)]
    assert Path("t.csv").read_text().splitlines() == expected
    Path("t.csv").write_text("mine")
    assert "File exists" in run(WATTPATH, "export", "--csv", "t.csv", FIXTURE, status=1).stderr
    assert Path("t.csv").read_text() == "mine"


def test_export_names_what_it_cannot_use():
    assert "--csv FILE" in run(WATTPATH, "export", FIXTURE, status=2).stderr
    assert "nowhere" in run(WATTPATH, "export", "--csv", "-", "nowhere", status=1).stderr
    full = run(
        "sh", "-c", '"$@" >/dev/full', "sh", WATTPATH, "export", "--csv", "-", FIXTURE, status=1
    )
    assert "No space left" in full.stderr
    shutil.copytree(FIXTURE, "copy")
    Path("copy/node-1.trace").write_text("text\n" * 200)
    refusal = run(WATTPATH, "export", "--csv", "-", "copy", status=1).stderr
    assert "copy/node-1.trace is not a wattpath trace" in refusal
