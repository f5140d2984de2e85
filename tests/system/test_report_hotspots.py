"""The profile of sampled stacks in both reports, for runs that are known on paper."""

from pathlib import Path

import pytest
from harness import ROOT, WATTPATH, run
from pytest import approx
from report_schema import checked_report
from results_files import SECOND, estimating, hybrid_nodes, write_run
from sampled_runs import (
    PREVIOUS_TICK,
    Work,
    on_path,
    reference,
    sampled_nodes,
    write_nodes,
    write_sampled,
)
from test_report import prose, text_report

START = "_start;__libc_start_main@c;__libc_start_call_main@c;"
WORKER = "WORKER;clone3@c;start_thread@c;gomp_thread_start@gomp;"
UNEVEN = [
    on_path("main:3;assemble:212", 6, rank=1),
    Work("main:3;assemble:212", 2),
    on_path("main:4;solve:40", 4),
    Work("main:4;solve:40", 4, rank=1),
]


def figures(key):
    return {spot["name"]: spot[key] for spot in checked_report("out")["hotspots"]}


def changed(nodes, word, change):
    """The records, with each of one kind replaced by the list that `change` gives for it."""
    return [[new for r in node for new in (change(r) if r[0] == word else [r])] for node in nodes]


def test_a_hotspot_has_the_figures_of_all_nodes():
    write_sampled(*UNEVEN, ranks=2)
    result = checked_report("out")
    assert [spot["name"] for spot in result["hotspots"]] == ["assemble", "solve", "main"]
    expected = {
        **{"file": "/src/fem.c", "line": 212, "module": "/nowhere/app"},
        **{"seconds": 8, "inclusive_seconds": 8, "joules": 80, "inclusive_joules": 80},
        **{"path_seconds": 6, "excess_seconds": 2, "excess_joules": 20},
    }
    assert {key: result["hotspots"][0][key] for key in expected} == approx(expected)
    assert figures("excess_seconds") == approx({"assemble": 2, "solve": 0, "main": 2}, abs=1e-6)
    assert [result["sampling"][key] for key in ("samples", "path_samples")] == [1600, 1000]
    assert "assemble (fem.c:212) 8.00 s 8.00 s 80.0 J" in prose()


def test_stored_stacks_keep_their_meaning():
    result = checked_report(ROOT / "tests" / "fixtures" / "stacks-1")
    found = {spot["name"]: spot["excess_seconds"] for spot in result["hotspots"]}
    expected = {"main": 3, "io::save": 3, "dump": 3, "fsync": 3, "loop": 0}
    assert found == approx(expected, abs=1e-6)
    assert [result["verdict"][key] for key in ("name", "rank", "activity")] == ["dump", 0, "io"]


def test_results_without_stacks_have_no_profile():
    write_run(hybrid_nodes())
    result = checked_report("out")
    assert [result[key] for key in ("hotspots", "sampling", "verdict")] == [None] * 3
    assert "samples" not in prose()


def test_lines_inlining_and_recursion():
    write_sampled(
        on_path("main:3;walk:10;walk:10;walk:12+dot:30", 2),
        on_path("main:3;walk:10;walk:11", 1),
        on_path("main:3;walk:13", 1.5),
        on_path("main:2;walk:14;walk~part:13", 0.5),
    )
    assert figures("inclusive_seconds") == approx({"main": 5, "walk": 5, "dot": 2})
    assert figures("path_seconds") == approx({"main": 5, "walk": 5, "dot": 2})
    assert figures("line") == {"main": 3, "walk": 13, "dot": 30}
    assert figures("inlined") == {"main": False, "walk": False, "dot": True}
    assert [(each["line"], each["seconds"]) for each in figures("lines")["walk"]] == [
        (13, 2),
        (11, 1),
    ]


def test_start_up_code_and_the_runtime_show_only_as_leaves():
    region = START + "main:3;GOMP_parallel@gomp;main~body:5"
    write_sampled(on_path(region, 3), on_path(region + ";GOMP_next@gomp;syscall@c/system", 1))
    assert figures("inclusive_seconds") == {"main": 4, "GOMP_next": 1, "syscall": 1}
    assert figures("system_seconds")["main"] == 1


def test_workers_are_shared_among_the_callers_of_their_region():
    body = "loop:20;GOMP_parallel@gomp;loop~body:21"
    write_sampled(
        Work(f"{START}main:3;first:7;{body}", 1),
        Work(f"{START}main:4;second:9;{body}", 3),
        on_path(f"{START}main:5;third:11;loop:25;GOMP_parallel@gomp;loop~body2:26", 2),
        on_path(WORKER + "loop~body:21", 4, thread=1),
        Work(WORKER + "loop~body2:26", 2, thread=1),
        threads=2,
    )
    inclusive = {"main": 12, "loop": 12, "first": 2, "second": 6, "third": 4}
    assert figures("inclusive_seconds") == approx(inclusive)
    assert figures("path_seconds") == approx({name: each / 2 for name, each in inclusive.items()})
    assert max(figures("excess_seconds").values()) < 1e-6


def test_a_body_that_the_first_thread_never_ran_goes_under_its_function_or_the_root():
    write_sampled(
        on_path("main:3;spawn:8", 4),
        Work(WORKER + "spawn~body:9", 2, thread=1),
        Work(WORKER + "stray~body:30", 1, thread=1),
        threads=2,
    )
    assert figures("inclusive_seconds") == {"main": 6, "spawn": 6, "stray": 1}


def test_threads_in_no_factor_are_not_in_the_mean():
    write_sampled(on_path("main;crunch", 4), Work("UNCOUNTED;pool;crunch", 6, thread=5), threads=2)
    assert figures("seconds")["crunch"] == 10
    assert figures("excess_seconds")["crunch"] == approx(2)


def test_code_without_a_name_is_labelled():
    works = [on_path("main:1;exp~near@m", 2), on_path("UNPLACED/blocked", 1)]
    nodes, scopes = sampled_nodes(works)
    write_nodes(nodes, scopes)
    blocked = {"[blocked, caller unknown]": False}
    assert figures("nearest_symbol") == {"main": False, "near exp [libm.so.6]": True, **blocked}
    assert "Of the useful time, 33% was blocked." in prose()
    Path("out/places.wattpath").unlink()
    assert figures("nearest_symbol") == {"[app]": True, "[libm.so.6]": True, **blocked}


def test_long_names_keep_their_class_and_method():
    name = (
        "void a_long_namespace::detail::Solver<double, std::pair<int, int> >::relax<3>(int) const"
    )
    write_sampled(on_path(f"main:1;{name}:7", 1), on_path("main:1;\x1b[2Jodd:8", 1))
    assert name[5:-11] in figures("seconds")
    assert "  ...detail::Solver<...>::relax<3> (fem.c:7)  " in text_report()
    assert "odd" in text_report() and "\x1b" not in text_report()


@pytest.mark.parametrize("rate, is_shown", [(2, False), (10, True)])
def test_the_table_needs_samples(rate, is_shown):
    write_sampled(*UNEVEN, ranks=2, rate=rate)
    assert ("Costliest code" in prose()) == is_shown


@pytest.mark.parametrize("length, expected", [(11, 11), (12, 10)])
def test_samples_are_scaled_to_the_path_only_within_their_noise(length, expected):
    write_sampled(*UNEVEN, ranks=2, path=length)
    seconds = figures("path_seconds")
    assert seconds["main"] == approx(expected)
    assert seconds.get("[time without a stack]", 0) == approx(length - expected)
    assert ("% of the critical path has no samples" in prose()) == (length > expected)


def test_cut_and_unsampled_time_is_noted():
    write_sampled(on_path("main;f", 7), on_path("CUT;f", 1), on_path("UNSAMPLED", 2))
    sampling = checked_report("out")["sampling"]
    assert [sampling["cut_share"], sampling["unsampled_share"]] == approx([0.1, 0.2])
    assert "10% of the sampled time lack their outer callers" in prose()
    assert "20% of the useful time was not sampled" in prose()


def test_there_is_no_path_unless_every_rank_was_sampled():
    nodes, scopes = sampled_nodes(UNEVEN, ranks=2)
    write_nodes([nodes[0], nodes[1][:3]], scopes)
    assert figures("seconds")["assemble"] == 2
    assert set(figures("path_seconds").values()) == {None}
    assert "sampled on only 1 of 2 ranks" in prose()


def test_a_node_without_energy_leaves_no_joules():
    nodes, scopes = sampled_nodes(UNEVEN, ranks=2)
    write_nodes([nodes[0], nodes[1][1:]], scopes)
    assert {*figures("joules").values(), *figures("excess_joules").values()} == {None}


def test_an_estimated_path_keeps_to_the_busiest_rank_unless_another_leads():
    works = [Work("main;setup", 1, rank=1), on_path("main;other", 1), *UNEVEN]
    nodes, scopes = sampled_nodes(works, ranks=2)
    write_nodes([estimating(node) for node in nodes], scopes)
    expected = {"main": 11, "setup": 1, "other": 0, "assemble": 6, "solve": 4}
    assert figures("path_seconds") == approx(expected)
    assert "can save up to an estimated 2.00 s" in prose() and "which --exact-path finds" in prose()


@pytest.mark.parametrize("samples, blamed", [(800, "assemble"), (200, None)])
def test_a_rank_that_only_lacks_a_cpu_is_not_blamed(samples, blamed):
    def starve(sampling):
        own = samples if sampling[2] > 200 else 200
        waits = [("cpu-wait", 6 * SECOND, 6 * SECOND), ("cpus", 64, 1, 6 * SECOND, 0, 0, 0, 0)]
        return [(*sampling[:2], own, sampling[3]), *waits]

    works = [on_path("main;assemble", 8, rank=1), Work("main;assemble", 2)]
    nodes, scopes = sampled_nodes(works, ranks=2)
    write_nodes(changed(nodes, "sampling", starve), scopes)
    result = checked_report("out")
    assert result["cpu_wait"]["is_largest_loss"]
    assert (result["verdict"] and result["verdict"]["name"]) == blamed


def test_serial_code_is_told_by_its_threads_where_its_stacks_are_cut():
    write_sampled(on_path("CUT;reorder:7", 6), threads=2)
    assert checked_report("out")["verdict"]["pattern"] == "serial_code"


def test_callers_that_share_a_parallel_region_are_said_to_be_estimates():
    callers = [on_path(f"main;{name};f;GOMP_parallel@gomp;f~body:9", 2) for name in "ab"]
    write_sampled(*callers, Work(WORKER + "f~body:9", 4, thread=1), threads=2)
    assert "50% of the sampled time is that of workers" in prose()


def test_static_functions_of_one_name_stay_apart():
    nodes, scopes = sampled_nodes([Work("main:1;init:2", 3), Work("main:1;init:3", 1)], path=4)
    moved = [(*s[:6], "/src/io.c", *s[7:]) if s[7] == "3" else s for s in scopes]
    write_nodes(nodes, moved)
    found = {s["file"]: s["seconds"] for s in checked_report("out")["hotspots"] if s["seconds"]}
    assert found == approx({"/src/fem.c": 3, "/src/io.c": 1})


@pytest.mark.parametrize(
    "parent, samples",
    [(reference(0, 0, 3), 1000), (reference(1, 0, 99), 400), (2**63 - 1, 400), (0, 400)],
    ids=["circle", "forgotten", "no such rank", "none"],
)
def test_the_walk_ends_where_the_ticks_do(parent, samples):
    def redirect(tick):
        is_last = tick[4] == reference(1, 0, 2)
        is_first = tick[1] == 2 and tick[4] != PREVIOUS_TICK
        return [(*tick[:4], parent) if (is_first if samples == 1000 else is_last) else tick]

    nodes, scopes = sampled_nodes(UNEVEN, ranks=2)
    write_nodes(changed(nodes, "tick", redirect), scopes)
    assert checked_report("out")["sampling"]["path_samples"] == samples


@pytest.mark.parametrize(
    "record, complaint",
    [
        (("frame", 99, 1, 1, 0, 1, 1), "no frame 99"),
        (("frame", 0, 99, 1, 0, 1, 1), "no module 99"),
        (("frame", 0, 1, 1, 3, 1, 1), "no kind of time 3"),
        (("tick", 9, 99, 1, 0), "no frame 99"),
        (("tick", 2, 1, 1, 0), "out of order"),
        (("ticks", 0, 0), "no new thread"),
        (("ticks", 7, 0), "no rank 7"),
        (("scope", "m", "", 1, 1, "f", "", 0, 0, 0), "out of order"),
    ],
)
def test_records_that_contradict_others_are_refused(record, complaint):
    nodes, scopes = sampled_nodes(UNEVEN, ranks=2)
    write_nodes([nodes[0] + [record], nodes[1]], scopes)
    assert complaint in run(WATTPATH, "report", "out", status=1).stderr


def test_a_very_deep_stack_takes_no_time():
    nodes, scopes = sampled_nodes([on_path("main;down", 1)])
    deeper = [("frame", caller, 1, 2, 0, SECOND // 10**5, 0) for caller in range(2, 10**5 + 2)]
    write_nodes([nodes[0] + deeper], scopes)
    assert figures("inclusive_seconds") == approx({"main": 2, "down": 2})


@pytest.mark.parametrize(
    "fork, entry, callers",
    [
        ("loop:19+before:7+deeper:3", "GOMP_parallel", "main;loop"),
        ("outer:5+loop:19+before:7", "GOMP_parallel_loop_dynamic", "main;outer;loop"),
        ("loop:19+await:7", "GOMP_taskwait", "main;loop;await;loop"),
    ],
)
def test_code_that_was_inlined_before_a_region_does_not_call_its_body(fork, entry, callers):
    body = "loop~body:21;work:30"
    leader = on_path(f"main:3;{fork};{entry}@gomp;{body}", 4)
    write_sampled(leader, Work(WORKER + body, 2, thread=1), threads=2)
    folded = run(WATTPATH, "export", "--folded", "-", "out").stdout
    assert folded.splitlines() == [f"{callers};work 6000000"]
    assert "before" not in [spot["name"] for spot in checked_report("out")["hotspots"]]
