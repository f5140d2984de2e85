"""The top of a run's page: what to change, what was lost, and the warnings."""

import re
import shutil
from pathlib import Path

import pytest
from chromium import MARKUP, found, rows, text_of, window
from harness import ROOT, WATTPATH, report, run
from results_files import ENERGY, ESTIMATED, JOULE, MEASURED, MPI, SECOND
from results_files import estimating, hybrid_nodes, rank, write_file, write_run
from sampled_runs import on_path, write_sampled
from stack_files import write_solver
from test_compare import make
from test_cpu_wait import waiting_node
from test_report import prose
from test_report_verdict import team
from test_steps import step, write_script
from test_unfinished import node as unfinished_node
from test_unfinished import stuck

FIXTURES = ROOT / "tests" / "fixtures"


def lead(browser):
    return [each.text for each in found(browser, "#lead h2, #title, #place")]


def warnings(browser):
    return text_of(browser, "main > .warning")


def by_size_of_type(browser):
    """The page's texts, the largest first, as lists of those that have one size."""
    script = """const sizes = {}, texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) {
          const size = parseFloat(getComputedStyle(texts.currentNode.parentNode).fontSize);
          (sizes[size] ??= []).push(texts.currentNode.data);
        }
        return Object.keys(sizes).sort((a, b) => b - a).map(size => sizes[size]);"""
    return browser.execute_script(script)


def test_the_code_to_change_has_the_largest_type(browser, page):
    write_solver()
    page()
    assert lead(browser) == ["The code to change", "assemble", "app.c:20"]
    assert report("out")["verdict"]["finding"] in text_of(browser, "#lead")
    for width in 1200, 900, 400:
        with window(browser, width):
            assert by_size_of_type(browser)[:2] == [["assemble"], ["app.c:20"]]


def test_what_was_lost_in_seconds_and_joules(browser, page):
    write_run(hybrid_nodes())
    text = page("--price", 0.3, "--currency", "EUR", "--carbon", 400, "out")
    time = text_of(browser, "#lost-time")
    assert time.startswith("6.50 s of elapsed time lost 65% of the 10.0 s profiled")
    assert "26.0 s in thread-seconds, summed over 4 threads" in time
    assert text_of(browser, "#lost-energy").startswith("130 J of energy lost (measured) 48% of")
    assert "0.0000225 EUR · 30.0 mg of CO₂" in text and "estimated" not in text
    assert text.count("Try: ") == 3 and not warnings(browser)
    assert rows(browser, "#efficiency")[1].endswith("0.583 10.0 s 0.737 50.0 J")
    assert (
        "Cost     2.25e-05 EUR and 30.0 mg of CO2"
        in run(WATTPATH, "report", "--price=0.3", "--currency=EUR", "--carbon=400", "out").stdout
    )


def write_barrier(useful, chains, for_work, own):
    """Two ranks, and one site at which they waited so many seconds for work and for MPI itself."""
    waited = [each * SECOND for each in (for_work + own, 0, 0, for_work, own, 0)]
    ranks = [record for number in (0, 1) for record in rank(number, [useful[number]], chains)]
    write_run([[MEASURED, *ranks, ("site", "MPI_Barrier", "/app", "", 2, 1, *waited)]])
    place = ("place", "/app", "", 1, "swap(double*, int)", "/src/halo.c", 7)
    write_file("out/places.wattpath", [place])


def test_a_site_is_the_code_to_change_only_for_transfer(browser, page):
    write_barrier((4, 4), (4, 4, 10), for_work=0, own=12)
    page()
    assert lead(browser) == ["The code to change", "swap", "halo.c:7"]
    assert "added 6.00 s (60%) to the elapsed time" in text_of(browser, "#lead")
    write_barrier((10, 2), (10, 10, 10), for_work=8, own=0)
    page()
    assert lead(browser)[:2] == ["The largest loss", "MPI load balance"]
    assert "code that was waited for is not known" in text_of(browser, "#lead")
    assert "MPI_Barrier at halo.c:7 in swap" in text_of(browser, ".loss")


def test_a_function_is_named_without_its_parameters(browser, page):
    write_run(hybrid_nodes())
    page()
    names = [
        "f",
        "(anonymous namespace)::f",
        "run<void (int)>::f",
        "A::operator()",
        "A::operator<<",
    ]
    script = (
        "return arguments[0].map(name => withoutParameters(`${name}(std::pair<int, B>) const`))"
    )
    assert browser.execute_script(script, names) == names


def test_a_job_that_has_saved_nothing_and_one_that_has_failed(browser, page):
    write_run([None], ranks=2, finished=0)
    page()
    assert warnings(browser).startswith("This run has saved nothing.")
    assert lead(browser)[1:] == ["The losses are not known"]
    run(WATTPATH, "run", "-o", "failed", "sh", "-c", "exit 3", status=3)
    page("failed")
    assert "failed with exit status 3" in warnings(browser)


def test_no_culprit_without_a_loss_or_without_factors(browser, page):
    write_run([[MEASURED, *rank(0, [10], (10, 10, 10)), *rank(1, [10], (10, 10, 10))]])
    page()
    assert lead(browser)[1:] == ["Little time was lost to waiting"] and not found(browser, ".loss")
    write_run(hybrid_nodes(), measure=MPI | ENERGY)
    page()
    assert lead(browser)[1:] == ["The losses are not known"] and not found(browser, "#lost-time")


def test_waiting_for_a_cpu_leads(browser, page):
    write_run([waiting_node(0, 2, 5, sharing=[(MARKUP[:20], 1, "0-1", 2, 2, 10, 10, 5)])])
    assert "MPI transfer" not in page() and lead(browser)[1] == "Waiting for a CPU"
    assert f"CPU {MARKUP[:20]}" in text_of(browser, "#lead")


def test_a_deadlock_leads(browser, page):
    page(FIXTURES / "standing-1")
    assert lead(browser) == ["Where the job is stuck", "Ranks wait for each other"]
    assert "each for the next: 0 → 1 → 0." in text_of(browser, "#lead")
    assert warnings(browser).startswith("This run was cut short.") and not found(browser, ".loss")
    groups = [item.text for item in found(browser, "#standing li")]
    assert len(groups) == 8
    assert groups[6] == "rank 6: MPI_Finalize at stuck.c:139 in main, for 2.09 s"


@pytest.mark.parametrize(
    "useful, stuck_for, measure, is_standstill",
    [
        (10, 89, None, True),
        (10, 20, None, False),
        (94, 5, None, True),
        (10, 60, MPI, True),
        (10, 40, MPI, False),
    ],
)
def test_all_reports_agree_on_a_standstill(
    browser, page, useful, stuck_for, measure, is_standstill
):
    nodes = [unfinished_node(i, 100, useful) + stuck("MPI_Recv", stuck_for) for i in (0, 1)]
    write_run(nodes, finished=0, **({"measure": measure} if measure else {}))
    page()
    assert ("All threads are waiting" in lead(browser)) == is_standstill
    assert report("out")["standing"]["is_standstill"] == is_standstill
    assert ("a standstill" in prose()) == is_standstill


def test_a_step_may_lose_most_to_a_standstill_or_to_waiting_for_a_cpu(browser, page):
    write_script("script", step(0, [10, 1]), waiting_node(0, 2, 5))
    write_run([unfinished_node(0, 10, 1, age=600) + stuck("MPI_Recv", 9)], finished=0)
    shutil.move("out", "script/job-3")
    page("script")
    losses = {"1": "MPI load balance", "2": "waiting for a CPU", "3": "a standstill"}
    assert [row.endswith(losses[row[0]]) for row in rows(browser, "#steps")] == [True] * 3


@pytest.mark.parametrize(
    "callee, meaning, advice",
    [
        ("", "workers idle during serial code", "the code outside parallel regions"),
        (";fsync@c/blocked", "threads wait for another's I/O", "Read and write less"),
        (";nanosleep@c/blocked", "threads wait while another sleeps", "Sleep less"),
        (";mmap@c/system", "blocked or in the kernel", "Look for system calls"),
    ],
)
def test_the_advice_fits_the_meaning(browser, page, callee, meaning, advice):
    serial = on_path(f"main:2;setup:8{callee}", 4)
    write_sampled(serial, *team(0, True), threads=2)
    page()
    card = found(browser, ".loss")[0].text
    assert meaning in card and advice in card and "schedule(dynamic)" not in card


@pytest.mark.parametrize(
    "saved, is_cut_short", [({}, False), ({"age": 600}, True), ({"next_in": 0}, True)]
)
def test_a_running_job_is_not_cut_short(browser, page, saved, is_cut_short):
    write_run([unfinished_node(index, 10, 5, **saved) for index in (0, 1)], finished=0)
    assert ("cut short" in page()) == is_cut_short
    assert ("was still running" in warnings(browser)) != is_cut_short
    assert "they cover the 10.0 s that all ranks have saved" in warnings(browser)


def test_a_large_overhead_gets_a_warning(browser, page):
    """The threads have 40 s in all."""
    for seconds, is_large in (1.99, False), (2.01, True):
        first, second = hybrid_nodes()
        write_run([[*first, ("overhead", int(seconds * SECOND), 0)], second])
        page()
        assert ("large overhead. It took an estimated 5.0%" in warnings(browser)) == is_large


def metered(records, apportioned=0):
    whole = ("whole", SECOND, 10 * SECOND, 150 * JOULE, 0, apportioned, 0, 0, 0, records[0][1], 0)
    return [records[0], whole, *records[1:]]


@pytest.mark.parametrize(
    "energies, apportioned, basis",
    [
        ((MEASURED, MEASURED), 0, "measured"),
        ((MEASURED, MEASURED), 1, "apportioned"),
        ((ESTIMATED, ESTIMATED), 0, "estimated"),
        ((MEASURED, ESTIMATED), 0, "partly estimated"),
    ],
)
def test_every_energy_has_its_basis(browser, page, energies, apportioned, basis):
    write_run([metered(records, apportioned) for records in hybrid_nodes(*energies)])
    assert f"Energy is {basis}: " in page()
    assert text_of(browser, "#total").startswith(f"300 J ({basis})")
    assert text_of(browser, "#lost-energy").startswith(f"130 J of energy lost ({basis})")
    headings = [each.text for each in found(browser, "th, h2, h3")]
    labels = [re.findall(r"\((.*)\)", h) for h in headings if re.search("joules|nergy", h)]
    assert len(labels) >= 4 and labels == [[] if basis == "measured" else [basis]] * len(labels)
    assert "with 6.00 s of useful time in the busiest thread" in text_of(browser, "#busiest")
    is_mixed = basis == "partly estimated"
    first, second = rows(browser, "#ranks")
    assert ("150 J by sensor" in first, "120 J estimated" in second) == (is_mixed, is_mixed)


def test_a_script_leads_to_the_step_that_lost_most(browser, page):
    write_script("script", step(0, [10, 9]), step(10, [10, 10]), step(20, [40, 38], 40))
    shutil.rmtree("script/job-2")
    write_solver(command="./solver -n 2")
    shutil.move("out", "script/job-2")
    page("script")
    assert text_of(browser, "h1") == "A script of 3 steps: part1, solver, part3"
    assert lead(browser) == ["The code to change, in step 2", "assemble", "app.c:20"]
    assert text_of(browser, "#lost-time").startswith("13.0 s lost in all steps, in thread-seconds")
    assert text_of(browser, "#lost-energy").startswith("65.0 J of energy lost in all steps")
    assert "lost the most: 10.0 s in thread-seconds, 77% of" in text_of(browser, "#which")
    assert rows(browser, "#steps")[1].startswith("2. ./solver -n 2 shown below 10.0 s 50.0 J")
    assert rows(browser, "#hotspots")[0].startswith("assemble")
    page("script/job-1")
    assert text_of(browser, "h1") == "./part1" and not found(browser, "#steps")


def test_a_script_tells_of_steps_that_are_damaged_or_cut_short(browser, page):
    write_script("script", step(0, [10, 1]), step(10, [10, 10]))
    Path("script/job-2/node-0.wattpath").write_text("damaged")
    write_run([unfinished_node(0, 10, 9, age=600)], finished=0)
    shutil.move("out", "script/job-3")
    page("script")
    assert warnings(browser) == "The results of step 2 are damaged or gone. Step 3 was cut short."
    assert text_of(browser, "#lost-time").startswith("at least 10.0 s lost in all steps")
    assert "The total lacks a job" in text_of(browser, "#verdict")
    assert rows(browser, "#steps")[2].startswith("3. ./app cut short 1.00 s")


def test_a_loss_names_only_a_site_that_has_part_in_it(browser, page):
    second = 10**9
    barrier = ("site", "MPI_Barrier", "/app", "", 2, 1, 4 * second, 0, 0, 4 * second, 0, 0)
    write_run([[MEASURED, *rank(0, [6], (6, 6, 10)), *rank(1, [2], (2, 6, 10)), barrier]])
    page()
    named = {
        loss.text.splitlines()[0]: "MPI_Barrier at app+0x1" in loss.text
        for loss in found(browser, ".loss")
    }
    assert named == {"1. MPI transfer": False, "2. MPI load balance": True}


def test_an_estimated_critical_path(browser, page):
    write_run([estimating(node) for node in hybrid_nodes()])
    text = " ".join(page().split())
    tree = " ".join(rows(browser, "#efficiency"))
    assert "the critical path was followed for 10% of the run" in text and "holds" not in text
    assert "take turns 0.750 (0.705 to 0.800) 8.00 s (6.00 s to 10.0 s)" in tree
    assert "takes time 0.800 (0.750 to 0.850) 8.00 s (6.00 s to 10.0 s) 0.852 (" in tree
    assert "Serialisation (estimated)" in tree and "Transfer (estimated)" in tree
    assert "thread waits 0.600 16.0 s 0.704 80.0 J" in tree
    assert "MPI transfer or OpenMP transfer could be larger" in text
    write_run([estimating([MEASURED, *rank(0, [6], (6, 9, 10))])])
    assert "MPI serialisation (estimated)\n30% (25% to 35%) of the time" in page()
    text = page(Path("out").rename("windows"), make("exact", 6), command="compare")
    assert "are estimated in windows." in text and "0.900 ± 0.050 (estimated) 0.600\n" in text


def test_the_page_opens_with_the_total_and_lists_the_gpus(page):
    text = " ".join(page("--carbon", 3.6e5, FIXTURES / "whole-1").split())
    assert "988 J (apportioned) in 16.0 s for the whole job 460 J by GPUs · 98.8 g" in text
    assert "gpu-1 on node 0 400 J 40% 120 J" in text
