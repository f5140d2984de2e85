"""A secret on a command line reaches the program, and no result, page or message."""

from pathlib import Path

import pytest
from harmless import TOOL, yielding  # noqa: F401
from harness import LIBRARIES, MPICH, WATTPATH, report, run
from results_files import hybrid_nodes, write_run

SECRET = "hunter2hunter"
WORDS = [f"--password={SECRET} {SECRET}", "--token", SECRET, f"API_KEY={SECRET}"]
ORDINARY = ["--max-tokens", "512"]


def assert_nowhere(*texts):
    assert SECRET not in "".join(texts)
    for path in Path().rglob("*"):
        assert SECRET not in path.name
        assert path.is_dir() or SECRET.encode() not in path.read_bytes()


def reports(directory):
    run(WATTPATH, "report", "--html", "page.html", directory)
    commands = [["report"], ["report", "--json"], ["compare"]]
    return [run(WATTPATH, *words, directory).stdout for words in commands]


def test_a_command_without_mpi():
    process = run(*TOOL, "echo", *WORDS, *ORDINARY)
    assert process.stdout == " ".join([*WORDS, *ORDINARY]) + "\n"
    assert report("out")["run"]["command"].endswith("* --max-tokens 512")
    assert_nowhere(process.stderr, *reports("out"))


@pytest.mark.parametrize("library", ["wattpath", "mpitrace", "EECPT"])
def test_a_library_that_is_preloaded_by_hand(library):
    program = MPICH.compile("noted_ranks.c")
    env = {"WATTPATH_TRACE": "yes", "TRACE_ALL_EVENTS": "yes", "SECRET": SECRET}
    preload = f"LD_PRELOAD={LIBRARIES}/lib{library}.so"
    script = f'{preload} exec -a "app --token $SECRET" "$@"'
    process = run("bash", "-c", script, "bash", program, *WORDS, env=env)
    texts = [process.stdout, process.stderr]
    if library == "wattpath":
        (directory,) = Path().glob("wattpath-*")
        texts += reports(directory)
        for kind in ("perfetto", "csv"):
            run(WATTPATH, "export", f"--{kind}", kind, directory)
    assert_nowhere(*texts)


@pytest.mark.parametrize(
    "words",
    [["run", WORDS[3], "true"], ["run", WORDS[0], "true"], [WORDS[3]], ["run", f"KEY=a/{SECRET}"]],
    ids=["as the program", "as an option", "as the subcommand", "as a path"],
)
def test_a_refusal(words):
    process = run(WATTPATH, *words, status=None)
    assert process.returncode and "=***" in process.stderr
    assert_nowhere(process.stderr)


def test_results_of_an_older_release():
    write_run(hybrid_nodes(), command=f"./app --token {SECRET} DB_PASSWD={SECRET} --passes 2")
    assert report("out")["run"]["command"].endswith("* --passes 2")
    assert SECRET not in "".join(reports("out")) + Path("page.html").read_text()
