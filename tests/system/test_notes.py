"""The notes of every rank reach the report, which says each once."""

import shutil
import subprocess
import time
from pathlib import Path

from harmless import TOOL, notes_with, yielding  # noqa: F401
from harness import MPICH, ROOT, WATTPATH, compile_program, environment, report, run
from results_files import MEASURED, rank, write_run

OF_NODE, OF_RANK = 1, 2


def job(nodes, words_of_ranks, *options):
    """Each rank has a letter for its node, and words in front of the program and behind it."""
    program, words = MPICH.compile("noted_ranks.c"), MPICH.launcher(1)[:1]
    for node, (before, after) in zip(nodes, words_of_ranks):
        words += ["-n", 1, *TOOL, "--node-name", node, *options, *before, program, *after, ":"]
    return [str(word) for word in words[:-1]]


def with_foreign_hooks():
    """Words that give a process another tool's function hooks, and a caller of them."""
    Path("hooks.c").write_text(
        "void __cyg_profile_func_enter(void *f, void *c) {}\n"
        "void __cyg_profile_func_exit(void *f, void *c) {}\n"
    )
    Path("early.c").write_text("__attribute__((constructor)) void early(void) {}\n")
    run("gcc", "-shared", "-fPIC", "hooks.c", "-o", "hooks.so")
    run("gcc", "-shared", "-fPIC", "-finstrument-functions", "early.c", "-o", "early.so")
    return ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD ./hooks.so ./early.so" exec "$@"', "sh"]


def test_notes_of_other_ranks_are_in_checkpoints_and_results():
    hooked, plain = with_foreign_hooks(), []
    ranks = [(plain, ["long"]), (hooked, ["long"]), (plain, ["long"]), (hooked, ["long"])]

    def check(measured):
        (hooks,), (regions,) = (notes_with(measured, w) for w in ("own hooks", "Some regions"))
        assert hooks.endswith(" (Only ranks 1, 3.)") and "Only" not in regions

    Path("hold").touch()
    command = job("aabb", ranks, "--checkpoint", "50ms")
    with subprocess.Popen(command, env=environment(), stdin=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            files = [Path(f"out/node-{node}.wattpath") for node in (0, 1)]
            while not all(f.exists() and f.read_text().count("Some regions") == 2 for f in files):
                assert time.monotonic() < deadline and process.poll() is None
                time.sleep(0.05)
            assert not report("out")["run"]["complete"]
            check(report("out"))
        finally:
            Path("hold").unlink()
    check(report("out"))


def test_a_plugin_that_fails_on_another_node_is_noted():
    plugin = compile_program("gcc", "sensors/plugin.c", "-shared", "-fPIC", f"-I{ROOT / 'src'}")
    shutil.copy(plugin, "libonly_here.so")
    ranks = [(["env", "LD_LIBRARY_PATH=."], []), ([], [])]
    run(*job("ab", ranks, "--metric-plugins", "only_here"))
    (note,) = notes_with(report("out"), "libonly_here.so: cannot open")
    assert note.endswith("(Only rank 1.)")


def test_the_report_names_ranks_and_nodes():
    def node(number, *notes):
        records = [MEASURED, ("note", "Old."), ("note", "All nodes.", OF_NODE), *notes]
        for own in (2 * number, 2 * number + 1):
            records += [*rank(own, [5]), ("note", "All ranks.", OF_RANK)]
            records += [("note", "Some.", OF_RANK)] * (own in (1, 2, 3, 5))
        return records

    write_run([node(0, ("note", "Old, once.")), node(1, ("note", "One.", OF_NODE)), node(2)])
    assert report("out")["notes"] == [
        *("Old.", "All nodes.", "Old, once.", "All ranks."),
        "Some. (Only ranks 1-3, 5.)",
        "One. (Only ranks 2-3, on n1.)",
    ]
    assert run(WATTPATH, "report", "out").stdout.count("All nodes.") == 1
