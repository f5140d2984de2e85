"""The manual's links, and its worked example."""

import os
import re
from pathlib import Path

import pytest
from harness import BUILD, OPENMPI, ROOT, need, run
from timing import comparing_times

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each is a file, and an anchor or an empty text."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set((ROOT / "docs").glob("*.md")) <= {file for file, _ in links(ROOT / "README.md")}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="its two ranks need a CPU each")
def test_the_worked_example_runs_as_it_is_written():
    commands = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/example.md").read_text(), re.M | re.S)
    Path("examples").symlink_to(ROOT / "examples")
    Path("bin").mkdir()
    for name in "mpicc", "mpirun":
        Path("bin", name).write_text(f'#!/bin/sh\nexec {need(f"{name}.{OPENMPI.name}")} "$@"\n')
        Path("bin", name).chmod(0o755)
    path = f"{Path('bin').resolve()}:{BUILD / 'bin'}:{os.environ['PATH']}"
    done = run("sh", "-ec", "exec 2>&1\n" + "".join(commands), env={"PATH": path}, timeout=300)
    text = " ".join(done.stdout.split())
    assert text.count("converged after") == 2 and len(list(Path().glob("*.html"))) == 2
    with comparing_times():
        assert "The largest loss is MPI load balance" in text
        assert "While the others waited, rank 0 ran" in text
