"""wattpath compare, with runs of one size: what has changed, and in which code."""

import json
import shutil
from pathlib import Path

import pytest
from harness import OPENMPI, WATTPATH, run
from stack_files import OTHER_CALLEES, UNSAMPLED, write_after, write_before, write_version
from test_compare import OTF_CPT


def compared(*words):
    return json.loads(run(WATTPATH, "compare", "--json", *words).stdout)


def said(*words, **arguments):
    return " ".join(run(WATTPATH, "compare", *words, **arguments).stdout.split())


def changed(*words):
    [change] = compared(*words)["changes"]
    return change


def figures(row, unit="seconds"):
    return row["status"], *(row[unit][key] for key in ("before", "after", "change"))


def by_name(rows, unit="seconds"):
    return {row["name"]: figures(row, unit) for row in rows}


def moves(sites):
    """Each site's lines before and after, and its change."""
    return {
        tuple(row[side] and row[side]["line"] for side in ("before", "after")): figures(row)[-1]
        for row in sites
    }


def test_the_text_leads_with_what_changed():
    text = said(write_before(), write_after())
    assert text.startswith(
        "Before and after: app after took 40% less time than before and used 31% less energy "
        "(measured), mostly through less waiting in MPI_Allreduce at app.c:70 in solve. Summed "
        "over all threads, the time fell by 5.50 s there, and by 8.00 s in all."
    )
    assert "scaling" not in text and "Global" not in text and "scalability" not in text
    assert "in seconds and measured joules" in text
    for row in (
        "MPI load balance 6.00 s 0 s -6.00 s -30.0 J",
        "assemble (app.c:32) 8.00 s 5.00 s -3.00 s 71.7 ms -30.0 J",
        "pack (app.c:30) not seen 2.00 s +2.00 s",
        "save (app.c:12) 1.00 s not seen -1.00 s",
        "MPI_Recv at app.c:91 in halo 2.00 s 1.25 s -750 ms -3.75 J",
        "MPI_Barrier at app.c:5 in main new 250 ms +250 ms +1.25 J",
        "step 8.00 s 3.00 s -5.00 s -100 J",
    ):
        assert row in text
    assert "solve (app.c" not in text
    assert "before took 67% more time than after and used 45% more" in said("after", "before")


def test_the_json_has_each_change_and_the_keys_of_a_study():
    result = compared(write_before(), write_after())
    assert [result[key] for key in ("comparison", "scaling", "program", "limit")] == [
        *("before_and_after", "strong", "app", None)
    ]
    after = result["runs"][1]
    assert (after["speedup"], after["global"]) == pytest.approx((10 / 6, 1))
    [change] = result["changes"]
    assert (change["run"], change["seconds"], change["joules"]) == (1, -4, -50)
    assert change["code"] == "MPI_Allreduce at app.c:70 in solve"
    assert by_name(change["functions"]) == {
        "assemble": ("changed", 8, 5, -3),
        "pack": ("new", None, 2, 2),
        "save": ("gone", 1, None, -1),
        "solve": ("unclear", 3, 3, 0),
        "main": ("unclear", 0, 0, 0),
    }
    assert by_name(change["functions"], "joules")["pack"] == ("new", None, 20, 20)
    assert moves(change["sites"]) == {(50, 70): -5.5, (70, 91): -0.75, (None, 5): 0.25}
    assert by_name(change["regions"], "joules") == {
        "step": ("changed", 160, 60, -100),
        "packing": ("new", None, 20, 20),
    }
    assert sum(row["seconds"]["change"] for row in change["causes"]) == -8
    assert change["instrumented_functions"] is None


def test_each_later_run_is_held_to_the_first():
    slow = write_version("slow", [10] * 4, 20)
    wide, deep = write_version("wide", [5] * 4), write_version("deep", [4, 4], 5, threads=2)
    result = compared(slow, wide, deep)
    assert [each["name"] for each in result["runs"]] == ["slow", "wide", "deep"]
    assert [(each["run"], each["seconds"]) for each in result["changes"]] == [(1, -10), (2, -15)]
    assert "deep (2 x 2) took 75% less time than slow (4 x 1)" in said(slow, wide, deep)


def test_functions_of_one_name_are_told_apart_by_their_files():
    before = write_version("a", [9], 9, {"init@mesh.c": 1, "init@grid.c": 5, "move@old.c": 3})
    after = write_version(
        "b", [9], 9, {"move@new.c": 2, "init@grid.c": 1, "init@mesh.c": 6}, program="app2"
    )
    result = compared(before, after)
    found = {
        (row["before"]["file"], row["after"]["file"]): row["seconds"]["change"]
        for row in result["changes"][0]["functions"]
        if row["notable"]
    }
    assert found == {("mesh.c", "mesh.c"): 5, ("grid.c", "grid.c"): -4, ("old.c", "new.c"): -1}
    assert result["notes"] == ["The programs differ: a ran app, and b ran app2."]


def with_sends(name, *sends, function="halo(int)", **arguments):
    sites = [("MPI_Send", function, *send) for send in sends]
    return write_version(name, [2], 10, sites=sites, **arguments)


def test_sites_of_one_function_are_matched_in_their_order():
    before = with_sends("a", (10, 1), (20, 7))
    after = with_sends("b", (30, 5), (20, 3), function="halo(int, double)")
    assert moves(changed(before, after)["sites"]) == {(10, 20): 2, (20, 30): -2}


def test_a_site_in_front_of_others_is_the_new_one():
    before = with_sends("a", (10, 1, 100), (20, 7, 200))
    after = with_sends("b", (10, 2, 5), (15, 2, 100), (25, 4, 200))
    assert moves(changed(before, after)["sites"]) == {(None, 10): 2, (10, 15): 1, (20, 25): -3}


def test_sites_that_cannot_be_told_apart_count_together():
    runs = with_sends("a", (10, 1), (20, 5)), with_sends("b", (10, 1), (15, 2), (25, 5))
    [row] = changed(*runs)["sites"]
    assert figures(row) == ("changed", 6, 8, 2)
    assert (row["before"]["count"], row["after"]["count"]) == (2, 3)
    assert "app.c:25 in halo and 2 like it 6.00 s 8.00 s +2.00 s" in said(*runs)


def test_the_sentence_blames_no_one_site_for_what_several_have_done():
    before = write_version(
        "a", [2], 8, sites=[("MPI_Barrier", "main", *s) for s in ((10, 5), (20, 1))]
    )
    after = write_version("b", [2], 5, sites=[("MPI_Barrier", "main", 20, 3)])
    assert changed(before, after)["summary"].endswith("at app.c:20 in main and 1 like it.")


def test_a_function_without_samples_may_have_been_there():
    before = write_version("a", [2], 2, {"solve": 2})
    after = write_version("b", [9], 9, {"solve": 2, "save": 7})
    assert changed(before, after)["summary"].endswith("(app.c:11), which had no samples before.")
    assert changed(after, before)["summary"].endswith("(app.c:11), which has no samples now.")


def test_within_one_build_another_line_is_another_site():
    runs = [with_sends(f"at{line}", (line, 8), build_id="ab") for line in (10, 20)]
    assert moves(changed(*runs)["sites"]) == {(10, None): -8, (None, 20): 8}


def test_a_site_may_be_among_those_that_are_not_listed():
    runs = with_sends("a", (10, 3), (0, 5)), with_sends("b", (0, 8))
    assert by_name(changed(*runs)["sites"])["halo"] == ("unclear", 3, None, None)


@pytest.mark.parametrize("samples, status", [(100, "unclear"), (10000, "changed")])
def test_a_difference_within_the_noise_is_no_finding(samples, status):
    before = write_version("a", [10], 10, {"one": 5, "two": 5}, samples=samples)
    after = write_version("b", [11], 11, {"one": 6, "two": 5}, samples=samples)
    change = changed(before, after)
    [one] = [row for row in change["functions"] if row["name"] == "one"]
    noise = 3 * ((5 * 5 + 6 * 5) / samples) ** 0.5
    assert (one["status"], one["seconds"]["uncertainty"]) == (status, pytest.approx(noise, 0.01))
    text = said(before, after)
    assert ("one (app.c:10)" in text) == (status == "changed") == bool(change["code"])
    assert ("no change beyond the noise of sampling" in text) == (status == "unclear")


@pytest.mark.parametrize(
    "functions, arguments",
    [
        ({"solve": 6, OTHER_CALLEES: 4}, {}),
        ({"solve": 6, UNSAMPLED: 4}, {}),
        ({"solve": 7, "": 3}, {}),
        ({"solve": 5}, {"sampled_ranks": 1}),
        ({"solve": 10}, {"samples": 4}),
    ],
    ids=["truncated", "unsampled time", "stripped", "unsampled rank", "few samples"],
)
def test_a_function_that_was_not_seen_is_not_zero(functions, arguments):
    before = write_version("a", [5, 5], 5, {"solve": 7, "save": 3})
    after = write_version("b", [5, 5], 5, functions, **arguments)
    assert by_name(changed(before, after)["functions"])["save"] == ("unclear", 3, None, None)
    assert by_name(changed(after, before)["functions"])["save"] == ("unclear", None, 3, None)
    assert "save" not in said(before, after) and "[app]" not in said(before, after)


def test_a_run_without_stacks_or_sites_has_not_lost_them():
    change = changed(write_before(), write_version("bare", [5, 5], 6))
    assert change["functions"] is change["sites"] is change["code"] is None
    assert change["notes"] == [
        "Functions cannot be compared: bare has no sampled call stacks.",
        "Sites cannot be compared: bare has not recorded where it waited.",
    ]


def test_instrumented_functions():
    before = write_version("a", [9], 9, instrumented=[("solve(int)", 6), ("dot", 3)])
    after = write_version("b", [4], 4, instrumented=[("dot", 1, 1), ("solve(long)", 3)])
    change = changed(before, after)
    assert by_name(change["instrumented_functions"]) == {
        "solve": ("changed", 6, 3, -3),
        "dot": ("unclear", 3, 1, None),
    }
    assert change["summary"].endswith("mostly through less time in solve (app.c:1).")


def test_a_change_of_power_alone_names_its_code():
    runs = [write_version(f"w{w}", [10], 10, {"hot": 8, "cold": 2}, watts=w) for w in (10, 6)]
    assert changed(*runs)["summary"] == (
        "w6 took about as long as w10 and used 40% less energy (measured), mostly through less "
        "energy in hot (app.c:10)."
    )
    assert "hot (app.c:10) 8.00 s 8.00 s unclear 53.7 ms -32.0 J" in said(*runs)


def test_equal_runs_name_no_code():
    change = changed(write_before(), write_before("again"))
    assert change["summary"] == (
        "again took about as long as before and used about as much energy (measured)."
    )
    assert {row["status"] for row in change["sites"]} == {"same"}


@pytest.mark.parametrize("basis", ["measured", "apportioned", "estimated"])
def test_only_joules_of_one_basis_are_subtracted(basis):
    before = write_before(basis=basis)
    assert f"31% less energy ({basis})" in said(before, write_after(basis=basis))
    for other in {"measured", "apportioned", "estimated"} - {basis}:
        after = write_after(other, basis=other)
        change = changed(before, after)
        assert change["joules"] is None and "energy" not in change["summary"]
        assert by_name(change["functions"], "joules")["assemble"] == ("changed", 80, 50, None)
        text = said(before, after)
        assert f"is {basis}, and that of {other} is {other}. Do not compare" in text
        assert "-30.0 J" not in text


def test_joules_with_a_gap_are_a_lower_bound():
    before, after = write_before(), write_version("gap", [1] * 2, 129, has_gap=True, watts=9)
    assert changed(before, after)["joules"] is None
    assert "Energy to solution 160 J >= 1.29 kJ" in said(before, after)


def test_an_incomplete_run_has_lower_bounds_and_no_change():
    cut, after = write_version("cut", [1, 1], 129, watts=9, finished=0), write_after()
    result = compared(cut, after)
    first = result["runs"][0]
    assert (first["name"], first["seconds"], first["joules"]) == ("cut", None, None)
    assert (first["least_seconds"], first["least_joules"]) == (129, 1298)
    [change] = result["changes"]
    assert change["seconds"] is change["joules"] is change["causes"] is change["sites"] is None
    text = said(cut, after)
    assert "cut is incomplete, so it cannot be compared with after." in text
    assert "Time >= 129 s 6.00 s" in text and ">= 1.29 kJ 110 J" in text and "%" not in text


def test_the_code_of_all_steps_counts():
    for name, second in ("a", 8), ("b", 2):
        write_version(name, [4], 4, {"read": 4}, program="prepare", build_id="01")
        for number in 2, 3:
            step = write_version("step", [second] * 2, second, {"solve": 2 * second})
            shutil.move(step, f"{name}/job-{number}")
    result = compared("a", "b")
    assert (result["comparison"], result["program"]) == ("before_and_after", "prepare, app")
    assert result["runs"][0]["threads"] != result["runs"][1]["threads"]
    functions = by_name(result["changes"][0]["functions"])
    assert (functions["solve"], functions["read"]) == (
        ("changed", 32, 8, -24),
        ("unclear", 4, 4, 0),
    )
    assert by_name(changed("a/job-1", "b/job-1")["functions"]).keys() == {"main", "read"}


def test_text_reports_are_a_before_and_after_too():
    report = OTF_CPT.format(useful=2.4, pe=0.6, lb=0.8, comm=0.75)
    report += "-" * 43 + "\n=> Energy: apportioned\n=> Total energy (in J): 80\n"
    Path("old").write_text(report)
    Path("new").write_text(report.replace("4.0", "3.0").replace(" 80", " 40"))
    assert "new took 25% less time than old and used 50% less energy (apportioned)." in said(
        "old", "new"
    )
    results = write_version("results", [2] * 4, 2, threads=2, basis="apportioned")
    assert changed("old", results)["summary"] == "results took 50% less time than old."
    assert "covers the profiled time, and that of results the whole job" in said("old", results)


def test_a_check_says_which_code_broke_it():
    process = run(WATTPATH, "compare", "--max-time", 5, write_after(), write_before(), status=3)
    assert "66.7% worse" in process.stderr and "MPI_Allreduce at app.c:50" in process.stdout


@pytest.mark.parametrize("width", [60, 80, 132])
def test_the_text_fits_the_screen(width):
    names = [f"physics::Solver<{'Layout, ' * 30}{kind}>::relax" for kind in ("Red", "Black")]
    runs = [
        write_version(name, [9], 9, dict(zip(names, times)), command="./app " + "word " * 60)
        for name, times in (("a", (1, 8)), ("b", (8, 1)), ("c", (4, 5)))
    ]
    text = run(WATTPATH, "compare", *runs, env={"COLUMNS": width}).stdout
    assert width - 10 < max(map(len, text.splitlines())) <= width
    assert text.count("Red") == text.count("Black") == 2


def test_a_program_that_was_edited_and_rebuilt():
    for name, flags in ("before", []), ("after", ["-DEDITED"]):
        shutil.copy(OPENMPI.compile("edited.c", *flags), "app")
        OPENMPI.profile(2, name, "./app")
    change = changed("before", "after")
    sites = {row["kind"]: [] for row in change["sites"]}
    for row in change["sites"]:
        sites[row["kind"]].append(row)
    assert moves(sites["MPI_Allreduce"]).keys() == {(29, 122), (30, 123)}
    assert [row["status"] for row in sites["MPI_Barrier"]] == ["new"]
    [compute] = [row for row in change["functions"] if row["name"] == "compute"]
    assert compute["after"]["line"] > 100 > compute["before"]["line"]
    assert compute["status"] == "changed" and compute["seconds"]["change"] < 0
