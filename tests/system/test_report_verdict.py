"""Which code the verdict names, and in which words, for runs that are known on paper."""

import pytest
from harness import WATTPATH, run
from pytest import approx
from report_schema import checked_report
from results_files import ESTIMATED, SECOND
from sampled_runs import Work, on_path, sampled_nodes, write_nodes, write_sampled
from test_report import prose
from test_report_hotspots import UNEVEN, WORKER
from test_unfinished import stuck

EVEN = [on_path("main:4;solve:40", 6), Work("main:4;solve:40", 6, rank=1)]
BODY = "loop~body:21"
REGION = "main:3;loop:20;GOMP_parallel@gomp;" + BODY


def verdict(*keys):
    found = checked_report("out")["verdict"]
    return found and [found[key] for key in keys]


def test_it_names_the_rank_the_code_and_the_gain():
    nodes, scopes = sampled_nodes(UNEVEN, ranks=2)
    write_nodes([nodes[0] + [("holder", 10 * SECOND, 1, 6 * SECOND, 0)], nodes[1]], scopes)
    assert (
        "While the others waited, rank 1 ran assemble (fem.c:212). Balancing it can save up to "
        "2.00 s (20%) and 20.0 J."
    ) in prose()
    assert verdict("rank", "line", "seconds", "share", "joules") == approx([1, 212, 2, 0.2, 20])
    assert "some ranks have less work" in prose() and "rank 1 holds 60%" in prose()


def test_estimated_joules_are_labelled():
    write_sampled(*UNEVEN, ranks=2, energy=ESTIMATED)
    assert "(20%) and an estimated 20.0 J." in prose()


def test_it_finds_an_imbalance_that_moves():
    write_sampled(*EVEN, on_path("main;sweep:8", 2), on_path("main;sweep:8", 2, rank=1), ranks=2)
    assert verdict("name", "pattern", "rank") == ["sweep", "ranks_in_turn", None]
    assert "the ranks took turns, and ran sweep (fem.c:8)" in prose()


def test_a_shared_helper_loses_to_its_unbalanced_caller():
    even = "main;solve:40;spin:2"
    uneven = on_path("main;step:5;assemble:210;spin:2", 4)
    write_sampled(on_path(even, 6), Work(even, 6, rank=1), uneven, ranks=2)
    assert verdict("name", "line") == ["assemble", 210]


@pytest.mark.parametrize(
    "callees, name",
    [
        ("inner:9", "inner"),
        ("exp@m", "outer"),
        ("inner:9+std::sort<int*>(int*, int*):70", "inner"),
        ("helper~near", "outer"),
        ("OTHER", "outer"),
    ],
)
def test_it_names_the_deepest_function_of_the_program(callees, name):
    write_sampled(*EVEN, on_path(f"main;outer:7;{callees}", 4), ranks=2)
    assert verdict("name") == [name]


@pytest.mark.parametrize("rest, name", [("step:6", "step"), ("step:6;other:2", "energy")])
def test_a_caller_is_named_if_the_rest_of_the_excess_is_its_own_work(rest, name):
    write_sampled(*EVEN, on_path("main;step:7;energy:9", 3), on_path(f"main;{rest}", 1), ranks=2)
    assert verdict("name") == [name]


def spread(caller):
    """Rank 0 has twice the work of rank 1, in three functions of which none has most."""
    seconds = {"phase:3;flux:9": 4, "source:5": 3, "limiter:7": 2}
    works = [on_path(f"{caller};{stack}", 2 * time) for stack, time in seconds.items()]
    return works + [Work(f"{caller};{stack}", time, rank=1) for stack, time in seconds.items()]


def test_main_is_not_named_for_an_excess_that_is_spread_below_it():
    write_sampled(*spread("main:4"), ranks=2, rate=1000)
    assert verdict("name", "line", "seconds") == ["flux", 9, approx(2)]
    assert (
        "rank 0 ran flux (fem.c:9). Balancing it can save up to 2.00 s (12%) and 20.0 J. The "
        "others also waited for more code below main, such as source and limiter. Changing all of "
        "it can save up to 4.50 s (25%)."
    ) in prose()


@pytest.mark.parametrize("caller", ["main:4", "main:27;p:25"], ids=["C", "Fortran"])
@pytest.mark.parametrize("rate, name", [(12, "flux"), (4, None)])
def test_few_samples_do_not_put_the_blame_on_the_main_program(caller, rate, name):
    """The whole excess has over three standard errors. That of flux has 2.3, or 1.3."""
    write_sampled(*spread(caller), ranks=2, rate=rate)
    assert verdict("name") == (name and [name])
    assert ("too few samples to name the code" in prose()) == (name is None)


def test_a_template_has_one_name_in_the_text_and_the_json():
    def kernel(size):
        pair = "std::pair<const std::vector<double, std::allocator<double> >, int>"
        return f"main;Kernel<std::map<int, double, std::allocator<{pair} > >, {size}>::apply():9"

    even = [on_path(kernel(2), 6), Work(kernel(2), 6, rank=1)]
    write_sampled(*even, on_path(kernel(4), 4), ranks=2)
    [finding] = verdict("finding")
    assert ", 4>::apply (fem.c:9)" in finding and finding in prose()
    assert finding in run(WATTPATH, "report", "--json", "out", env={"COLUMNS": "60"}).stdout


def test_a_caller_that_is_only_a_part_of_the_program_is_named_with_its_callees():
    write_sampled(*EVEN, *spread("main;physics:8"), ranks=2, rate=1000)
    assert verdict("name", "seconds") == ["physics", approx(4.5)]
    assert "spread over the functions that it calls, such as flux, source and limiter." in prose()


def test_helpers_that_balanced_code_shares_are_not_listed():
    even = [Work(f"main;solve;{name}", 3, rank, 0, not rank) for name in "ab" for rank in (0, 1)]
    write_sampled(*even, on_path("main;setup:2;a", 2), on_path("main;setup:2;b", 2), ranks=2)
    assert verdict("name") == ["setup"] and "such as" not in prose()


def test_what_ran_before_a_deadlock_gets_none():
    nodes, scopes = sampled_nodes([on_path("main;early", 4), Work("main", 1, 1)], ranks=2)
    for number, records in enumerate(nodes):
        index = next(i for i, record in enumerate(records) if record[0] == "rank")
        records[index] = ("rank", number, 0, 40 * SECOND, *records[index][4:6], 40 * SECOND, 0, 0)
        records.insert(0, ("saved", 0, 40 * SECOND, 1, 0))
    write_nodes(nodes, scopes, finished=0)
    assert verdict("name") == ["early"]
    write_nodes([records + stuck("MPI_Recv", 36) for records in nodes], scopes, finished=0)
    assert verdict() is None and "too few" not in prose()
    assert "The largest loss is a standstill" in prose() and "MPI transfer" not in prose()


@pytest.mark.parametrize(
    "stack, words",
    [
        ("CUT;exp@m", "rank 0 ran exp."),
        ("CUT;helper~near", "rank 0 ran unnamed code near helper [app]."),
        ("UNPLACED/blocked", "rank 0 spent time blocked, in code that is not known."),
    ],
)
def test_other_code_is_named_if_nothing_else_is_left(stack, words):
    write_sampled(*EVEN, on_path(stack, 4), ranks=2)
    assert words in prose()


@pytest.mark.parametrize(
    "callees, activity, words",
    [
        ("fsync@c/blocked", "io", "ranks wait for another's I/O"),
        ("__fprintf_chk@c;__printf_fp@c", "io", "Most of that is I/O."),
        ("_gfortran_st_write_done@gfortran", "io", "Most of that is I/O."),
        ("nanosleep@c/blocked", "sleep", "ranks wait while another sleeps"),
        ("mmap@c/system", "kernel", "blocked or in the kernel"),
        ("snprintf@c;__printf_fp@c", "computing", "some ranks have less work"),
        ("write:9", "computing", "Balancing it"),
    ],
)
def test_it_tells_what_the_code_did(callees, activity, words):
    write_sampled(*EVEN, on_path(f"main;save:7;{callees}", 4), ranks=2)
    assert verdict("activity") == [activity]
    assert words in prose()
    assert ("less work" in prose()) == (activity == "computing")


def team(rank, on_the_path):
    return [Work(REGION, 6, rank, 0, on_the_path), Work(WORKER + BODY, 6, rank, 1)]


def test_serial_code_that_all_ranks_run_is_no_ranks_fault():
    serial = [on_path("main:2;setup:8", 4), Work("main:2;setup:8", 4, rank=1)]
    write_sampled(*serial, *team(0, True), *team(1, False), ranks=2, threads=2)
    assert verdict("name", "pattern", "rank") == ["setup", "serial_code", None]
    assert "While the other threads idled, the first thread ran setup" in prose()
    assert "load balance: workers idle during serial code" in prose()


def test_serial_code_of_one_rank():
    write_sampled(on_path("main:2;setup:8", 4), *team(0, True), *team(1, False), ranks=2, threads=2)
    assert verdict("pattern", "rank", "seconds") == ["serial_code", 0, approx(3)]


def test_one_thread_of_a_team():
    write_sampled(Work(REGION, 2), on_path(WORKER + BODY, 6, thread=1), threads=2)
    assert "one thread of a team ran loop (fem.c:21). Having all threads share it" in prose()


def test_ranks_that_run_different_code_side_by_side_get_none():
    write_sampled(on_path("main;ocean", 5), Work("main;air", 5, rank=1), ranks=2)
    assert verdict() is None and "too few" not in prose()


def test_a_gain_under_two_percent_gets_none():
    write_sampled(*EVEN, on_path("main;extra", 0.2), ranks=2, rate=1000)
    assert verdict() is None and "too few" not in prose()


@pytest.mark.parametrize(
    "works, rate",
    [([on_path("main;alone", 4)], 4), (UNEVEN, 4)],
    ids=["under twenty", "within the noise"],
)
def test_too_few_samples_get_none(works, rate):
    write_sampled(*works, ranks=2, rate=rate)
    assert verdict() is None and "too few samples to name the code" in prose()


def test_waiting_for_a_cpu_gets_none():
    nodes, scopes = sampled_nodes(UNEVEN, ranks=2)
    waiting = [("cpu-wait", 5 * SECOND, 5 * SECOND), ("cpus", 2, 2, 5 * SECOND, 0, 0, 0, 0)]
    write_nodes([node + waiting for node in nodes], scopes)
    assert "largest loss is waiting for a CPU" in prose()
    assert verdict() is None
