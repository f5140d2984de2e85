"""Results files: real, stored, copied and damaged."""

import json
import shutil
from pathlib import Path

import pytest
from harness import ROOT, WATTPATH, report, run
from report_schema import VALIDATOR, checked_report
from results_files import MEASURED, hybrid_nodes, rank, write_file, write_run

FIXTURE = ROOT / "tests" / "fixtures" / "format-1"
NODE = Path("out/node-1.wattpath")


def without_additions(new, old):
    """`new`, less the keys that `old` does not have."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_additions, new, old))
    return pytest.approx(new) if isinstance(new, float) else new


def test_a_real_run_follows_the_schema(mpi):
    mpi.profile(2, "out", mpi.compile("greeter.c"))
    result = checked_report("out")
    assert result["mpi"]["MPI_Recv"]["bytes"] == 100
    result["efficiency"]["time"]["mpi"]["transfer"] = 1.5
    result["run"]["undocumented"] = 1
    del result["energy"]["joules"]
    assert len(list(VALIDATOR.iter_errors(result))) == 3


def test_a_run_without_mpi_follows_the_schema():
    run(WATTPATH, "run", "-o", "out", "true")
    assert checked_report("out")["run"]["mpi_library"] is None


def test_format_1_keeps_its_meaning():
    stored = json.loads((FIXTURE / "report.json").read_text())
    assert without_additions(checked_report(FIXTURE), stored) == stored


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(),
        lambda data: data + b"\n\n",
    ],
    ids=["crlf", "bom", "no-last-newline", "blank-lines"],
)
def test_a_copy_through_an_editor_reads_the_same(resave):
    for file in Path(shutil.copytree(FIXTURE, "out")).iterdir():
        file.write_bytes(resave(file.read_bytes()))
    assert report("out") == report(FIXTURE)


def test_records_and_fields_of_a_later_release_are_skipped():
    nodes = [[(*one, 0) if one[0] == "rank" else one for one in node] for node in hybrid_nodes()]
    write_run(nodes)
    before = report("out")
    write_run([[("novelty", 1, "x"), *[(*record, "more") for record in node]] for node in nodes])
    assert report("out") == before


def complaint():
    process = run(WATTPATH, "report", "--json", "out", status=1)
    assert not process.stdout
    return process.stderr


def write_node(*records, **header):
    write_file(NODE, [("node", 1, "n1"), *records], **header)


DAMAGE = {
    "No such file": NODE.unlink,
    "cut short": lambda: NODE.write_bytes(NODE.read_bytes().rpartition(b"end")[0]),
    "checksum": lambda: NODE.write_bytes(NODE.read_bytes().replace(b"\t10000\t", b"\t10001\t")),
    "not a wattpath results file": lambda: NODE.write_text("rank,seconds\n"),
    "is not text": lambda: NODE.write_bytes(bytes(4096) + b"\n"),
    "another run": lambda: write_node(run_id=2),
    "newer wattpath": lambda: write_node(version=2),
    "not the file of node 1": lambda: shutil.copy("out/node-0.wattpath", NODE),
    "rank 0 appears twice": lambda: write_node(*rank(0, [1])),
    "no rank 2": lambda: write_node(*rank(2, [1])),
    "out of place": lambda: write_node(("thread", 1, 1, 1)),
    "missing or damaged": lambda: write_node(("rank", 1, -1)),
    "second 'energy'": lambda: write_node(MEASURED, MEASURED),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_an_error_that_names_the_file(cause):
    write_run(hybrid_nodes())
    DAMAGE[cause]()
    assert str(NODE) in complaint() and cause in complaint()


def test_what_is_not_a_results_directory():
    assert "out: No such file" in complaint()
    Path("out").mkdir()
    assert "not a results directory" in complaint()


def test_stored_totals_keep_their_meaning():
    directory = ROOT / "tests" / "fixtures" / "whole-1"
    result = checked_report(directory)
    # Node 1 has no exit, and leaves as node 0 does at twice its power. The GPU idles at 20 W.
    first, second, gpu, between = 10 + 150 + 30, 8 + 120 + 60, 400 + 3 * 20, 3 * 50
    assert result["run"]["whole_seconds"] == pytest.approx(16)
    assert result["energy"] == pytest.approx(
        {
            "joules": 270,
            "useful_joules": 140,
            "total_joules": first + second + gpu + between,
            "gpu_joules": gpu,
            "extrapolated_joules": 8 + 60 + 3 * 20,
            "total_joules_range": None,
            "measured": True,
            "apportioned": True,
            "at_least": False,
        }
    )
    text = " ".join(run(WATTPATH, "report", "--price", 3.6e6, directory).stdout.split())
    assert "Energy 988 J apportioned" in text and "Cost an apportioned 988.00" in text
    assert "GPUs 460 J of the total; 1 used, busy 40% of the time, 120 J idle" in text
    assert "Beside gpu-2 200 J" in text and "they saw 820 J, and its part is 670 J" in text
    assert "count a wait for a GPU as useful" in text
