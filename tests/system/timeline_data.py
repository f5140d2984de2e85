"""The timeline as a page holds it, decoded without a browser. Times are seconds on its axis."""

import json
import re
from types import SimpleNamespace

from harness import ROOT, WATTPATH, run
from openmp_builds import PASSIVE, build, build_hybrid

SOURCE = "trace_constructs.c"


def line_of(comment):
    lines = (ROOT / "tests" / "programs" / SOURCE).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if f"/* {comment} */" in text)


def trace_scene(scene, compiler="gcc", mpi=None, ranks=2, directory="out", flags=()):
    tool = [WATTPATH, "run", "--trace", "--quiet", "-o", directory, "--"]
    if mpi:
        program = build_hybrid(mpi, compiler, SOURCE, "-DWITH_MPI", *flags)
        mpi.run(ranks, *tool, program, scene, env=PASSIVE)
    else:
        run(*tool, build(compiler, SOURCE, *flags), scene, env=PASSIVE)


def unpack(timeline, text):
    numbers, spans, reached = [int(word) for word in text.split()], [], 0
    for at in range(0, len(numbers), 6):
        pause, length, label, to, source, size = numbers[at : at + 6]
        begin = (reached + pause) * timeline["unit_ns"] - timeline["origin_ns"]
        reached += pause + length
        shown = timeline["labels"][label if label >= 0 else -1 - label]
        spans.append(
            SimpleNamespace(
                name=shown["name"],
                line=shown.get("line"),
                begin=begin / 1e9,
                end=(begin + length * timeline["unit_ns"]) / 1e9,
                message=(to, source, size) if label >= 0 else None,
            )
        )
    return spans


def rows_of(directory="out"):
    """By (kind, rank, number)."""
    text = run(WATTPATH, "report", "--html", "-", directory).stdout
    timeline = json.loads(re.search('id="data">(.*?)</script>', text, re.S)[1])["timeline"]
    rows = {}
    for row in timeline["rows"]:
        spans = {key: unpack(timeline, row[key]) for key in ("events", "path")}
        rows[row["kind"], row["rank"], row["number"]] = SimpleNamespace(**{**row, **spans})
    return rows
