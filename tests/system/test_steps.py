"""A script's report, comparison and exports cover all of its steps."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import OPENMPI, WATTPATH, report, run
from report_schema import checked_report
from results_files import JOULE, MEASURED, SECOND, estimating, rank, write_run


def step(begin, useful, seconds=10):
    """Two ranks on one node."""
    joules = sum(10 * each + 5 * (seconds - each) for each in useful)
    chains = (max(useful), max(useful), seconds)
    ranks = [record for i in (0, 1) for record in rank(i, [useful[i]], chains, seconds)]
    whole = ("whole", begin * SECOND, seconds * SECOND, joules * JOULE, 0, 0, 0, 0, 0, 1, 0)
    return [MEASURED, whole, *ranks]


def write_script(name, *steps):
    for number, records in enumerate(steps, start=1):
        write_run([records], command=f"./part{number}")
        shutil.move("out", name if number == 1 else f"{name}/job-{number}")


def compared(*arguments):
    return json.loads(run(WATTPATH, "compare", "--json", *arguments).stdout)["runs"]


def test_the_report_has_each_step_and_their_total():
    write_script("script", step(0, [10, 10]), step(10, [30, 10], 30))
    result = checked_report("script")
    assert [each["command"] for each in result["steps"]] == ["./part1", "./part2"]
    assert [each["total_joules"] for each in result["steps"]] == [200, 500]
    assert [each["lost_joules"] for each in result["steps"]] == pytest.approx([0, 100])
    assert result["steps"][1]["largest_loss"] == "mpi_load_balance"
    assert (result["energy"]["total_joules"], result["run"]["whole_seconds"]) == (700, 40)
    assert result["all_steps"]["efficiency"]["time"]["load_balance"] == pytest.approx(0.75)
    assert result["all_steps"]["losses"]["mpi_load_balance"] == {"seconds": 20, "joules": 100}

    text = run(WATTPATH, "report", "script").stdout
    overview, first, second = (" ".join(part.split()) for part in re.split("-- step . -+", text))
    assert "40.0 s for 2 steps" in overview and "Energy 700 J measured" in overview
    assert "2 ./part2 2 30.0 s 500 J 0.667 100 J" in overview
    assert "Parallel efficiency 0.750" in overview
    assert "Energy 200 J" in first and "Energy 500 J" in second and "largest loss is MPI" in second
    assert max(map(len, text.splitlines())) <= 80

    alone = checked_report("script/job-1")
    assert alone["energy"]["total_joules"] == 200 and alone["all_steps"] is None
    run(WATTPATH, "report", "--html", "alone.html", "script/job-1/")


def test_a_damaged_step_keeps_its_row():
    write_script("script", step(0, [10, 10]), step(10, [10, 5]), step(20, [10, 5]))
    Path("script/job-2/node-0.wattpath").write_text("damaged")
    result = checked_report("script")
    assert [each["damaged"] for each in result["steps"]] == [False, True, False]
    assert result["all_steps"]["efficiency"]["time"]["parallel"] is None
    assert "its results are damaged" in run(WATTPATH, "report", "script").stdout
    assert not compared("script")[0]["complete"]


def test_the_steps_behind_a_removed_one_still_count():
    write_script("script", *(step(10 * i, [10, 10]) for i in range(5)))
    for number in 2, 3:
        shutil.rmtree(f"script/job-{number}")
    result = checked_report("script")
    assert [each["damaged"] for each in result["steps"]] == [False, True, False, False]
    assert result["energy"]["total_joules"] == 600
    assert "Energy at least 600 J" in " ".join(run(WATTPATH, "report", "script").stdout.split())
    assert run(WATTPATH, "status", "script").stdout.startswith("Step     5\n")
    assert "step 5 has no trace" in run(WATTPATH, "export", "--csv", "t", "script", status=1).stderr


def test_of_many_steps_the_text_shows_the_costliest():
    write_script("script", *(step(100 * i, [i, i], i) for i in range(1, 41)))
    text = run(WATTPATH, "report", "script").stdout
    assert re.findall(r"-- step (\d+)", text) == ["36", "37", "38", "39", "40"]
    assert len(re.findall(r"^ +\d+ +\./part", text, re.MULTILINE)) == 30
    assert len(report("script")["steps"]) == 40


def test_compare_sees_a_later_step_get_worse():
    write_script("before", step(0, [10, 10]), step(10, [10, 10]))
    write_script("after", step(0, [10, 10]), estimating(step(10, [20, 10], 30)))
    before, after = compared("before", "after")
    assert (before["seconds"], after["seconds"], after["steps"]) == (20, 40, 2)
    assert after["threads"] == 2 and after["parallel"] == pytest.approx(50 / 80)
    assert after["followed_share"] == pytest.approx((20 + 60 / 30) / 80)
    assert after["serialisation_uncertainty"] > 0
    run(WATTPATH, "compare", "--max-time", "5", "before", "after", status=3)
    run(WATTPATH, "compare", "--max-time", "5", "before/job-1", "after/job-1")


def test_export_writes_a_file_for_each_step():
    program = OPENMPI.compile("sleeper.c")
    script = "; ".join(" ".join(map(str, [*OPENMPI.launcher(n), program, 1, 1])) for n in (1, 2))
    process = run(WATTPATH, "run", "--trace", "-o", "out", "sh", "-c", script)
    assert process.stderr.count("-- wattpath --") == 1 and "-- step 2 --" in process.stderr
    assert "step 2 is in t-job-2.csv" in run(WATTPATH, "export", "--csv", "t.csv", "out").stderr
    for name, ranks in (("t.csv", {"0"}), ("t-job-2.csv", {"0", "1"})):
        with open(name) as table:
            assert {row["rank"] for row in csv.DictReader(table)} - {""} == ranks
    assert "only the first step" in run(WATTPATH, "export", "--csv", "-", "out").stderr
    assert not run(WATTPATH, "export", "--csv", "one", "out/job-1").stderr
    assert sorted(os.listdir()) == ["one", "out", "t-job-2.csv", "t.csv"]
    assert run(WATTPATH, "status", "out").stdout.startswith("Step     2\n")
    os.remove("out/job-2/node-0.trace")
    assert "step 2 has no trace" in run(WATTPATH, "export", "--csv", "u.csv", "out").stderr
