"""Filter files that were written for Score-P, and saved by any editor."""

from pathlib import Path

import pytest
from harness import WATTPATH, compile_program, report, run

HOOKS = "-finstrument-functions"


def routines(*flags):
    return compile_program("gfortran", "names/routines.F90", HOOKS, *flags)


def excluded(program, text, encoding="utf-8"):
    Path("rules").write_bytes(text.encode(encoding))
    run(WATTPATH, "run", "-o", "out", "--filter-file", "rules", program)
    return {
        f["name"].split(".")[0] for f in report("out")["functions"] if f["filtered_by"] == "file"
    }


def regions(rule):
    return f"# Mine.\nSCOREP_REGION_NAMES_BEGIN\n{rule}\nSCOREP_REGION_NAMES_END\n"


@pytest.mark.parametrize(
    "rule, names",
    [
        ("free_step solver::mix inner demo", {"free_step_", "solver::mix", "inner", "MAIN__"}),
        ("free_step_ __solver_MOD_mix", {"free_step_", "solver::mix"}),
        ("MANGLED free_step solver::mix MAIN__", {"MAIN__"}),
        ("FREE_STEP Solver::Mix", {"free_step_", "solver::mix"}),
        ("*_step mix", {"free_step_"}),
        ("free* solver* INCLUDE free_step", {"solver::mix"}),
    ],
)
def test_fortran_routines_have_the_names_that_scorep_gives_them(rule, names):
    assert excluded(routines(), regions(f"EXCLUDE {rule}")) == names


def test_fortran_without_debug_information():
    assert excluded(routines("-g0"), regions("EXCLUDE free_step")) == {"free_step_"}


def test_a_c_function_keeps_its_underscore():
    program = compile_program("gcc", "functions/sleeps.c", HOOKS, "-Dtiny=tiny_", "-Dinner=inner_")
    assert excluded(program, regions("EXCLUDE tiny TINY_ inner_")) == {"inner_"}


def test_a_byte_order_mark_and_carriage_returns():
    text = regions("EXCLUDE free_step_").replace("\n", "\r")
    assert excluded(routines(), text, "utf-8-sig") == {"free_step_"}


def test_a_file_without_a_rule_is_noted():
    assert not excluded(routines(), "# SCOREP_REGION_NAMES_BEGIN EXCLUDE *")
    assert any("filter file has no rule" in note for note in report("out")["notes"])
