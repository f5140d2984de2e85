"""scripts/layers.py on small projects that break its rules, and what the back ends link."""

import json
import re
import shlex
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run

LOW = "int wp_low(void) { return 0; }\n"
HIGH = "int wp_low(void); int wp_high(void) { return wp_low(); }\n"


def check(files):
    source, build = Path("src").resolve(), Path("build").resolve()
    build.mkdir()
    units = []
    for name, text in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    for number, file in enumerate(source.rglob("*.c")):
        command = ["cc", f"-I{source}", "-o", str(build / f"{number}.o"), "-c", str(file)]
        run(*command)
        units.append({"file": str(file), "directory": str(build), "command": shlex.join(command)})
    (build / "compile_commands.json").write_text(json.dumps(units))
    (source / "CMakeLists.txt").write_text("wp_folder(low)\nwp_folder(high wp_low)\n")
    (build / "CMakeCache.txt").write_text(f"CMAKE_HOME_DIRECTORY:INTERNAL={source.parent}\n")
    return run(ROOT / "scripts/layers.py", build, status=None)


def test_a_project_in_order_passes():
    files = {"low/a.c": LOW, "low/a.h": "", "high/b.c": '#include "low/a.h"\n' + HIGH}
    process = check(files)
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize(
    "files, message",
    [
        ({"low/a.c": HIGH, "high/b.c": LOW}, "low/a.c is below high/b.c, but uses its wp_low"),
        ({"low/a.h": '#include "high/b.h"\n', "high/b.h": ""}, "but includes it"),
        (
            {"low/a.c": HIGH, "low/b.c": "int wp_high(void); int wp_low(void) {return wp_high();}"},
            "a circle",
        ),
        ({"low/a.h": '#include "low/b.h"\n', "low/b.h": '#include "low/a.h"\n'}, "a circle"),
        ({"other/a.c": LOW}, "other has no place"),
        ({f"low/{number}.h": "" for number in range(31)}, "low has 31 files"),
    ],
)
def test_each_fault_is_named(files, message):
    process = check(files)
    assert process.returncode == 1 and message in process.stderr


def symbols(*arguments):
    return set(re.findall(r"^wp_\w+", run("nm", "-P", *arguments).stdout, re.MULTILINE))


def test_a_back_end_needs_no_hidden_symbol_without_optimisation():
    """The optimiser can hide such a need, which would leave a debug build without MPI."""
    objects = {}
    for unit in json.loads((BUILD / "compile_commands.json").read_text()):
        file, words = Path(unit["file"]), shlex.split(unit["command"])
        if "/sources/mpi/" in str(file) and file.parent.name != "interface" and file not in objects:
            objects[file] = Path(f"{len(objects)}.o").resolve()
            run(*words, "-O0", "-g0", "-fno-lto", "-o", objects[file], cwd=unit["directory"])
    needed = symbols("-u", *objects.values())
    layers = "base launch os code model settings calls".split()
    linked = [BUILD / f"src/libwp_{name}.a" for name in layers]
    own = symbols("--defined-only", *objects.values(), *linked) | {"wp_wrappers"}
    assert "wp_recorder" in needed - own
    for name in "wattpath", "mpitrace", "EECPT":
        assert needed - own <= symbols("-D", "--defined-only", BUILD / f"lib/lib{name}.so")
