"""wattpath jobs, on results whose figures are known on paper. Nothing here compares times."""

import csv
import ctypes
import io
import json
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from harness import MPICH, ROOT, WATTPATH, report, run
from results_files import EFFICIENCY, ENERGY, ESTIMATED, EVERYTHING, JOULE, MEASURED, MPI, SECOND
from results_files import estimating, hybrid_nodes, rank, write_file, write_lines
from test_cpu_wait import waiting_node

FIXTURES = ROOT / "tests" / "fixtures"
START = 1700000000
HOSTILE = "=cmd|'x'!A1\x1b[2J\n\u202e</script><img/src=x/onerror=document.title=1>\",@"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def node(useful=(8, 4), energy=MEASURED, joules=200, begin=0, apportioned=0):
    """10 s of ranks whose only loss is imbalance and transfer. A second of waiting costs 5 J."""
    most = max(useful)
    ranks = [each for k, time in enumerate(useful) for each in rank(k, [time], (most, most, 10))]
    span = ((START + begin) * SECOND, 10 * SECOND, round(joules * JOULE), 0, apportioned, 0, 0, 0)
    return [energy, ("whole", *span, energy[1], 0), *ranks]


def write(path, *nodes, user="ann", account="", program="app", job=("", ""), **more):
    """By default 40 J are wasted of 200 J, and MPI load balance ties with MPI transfer."""
    nodes, run_id = nodes or [node()], more.get("run_id", 1)
    Path(path).mkdir(parents=True, exist_ok=True)
    ranks = sum(record[0] == "rank" for records in nodes for record in records)
    about = (START + more.get("begin", 0), ranks, len(nodes), more.get("measure", EVERYTHING))
    owner = (user, job[0] and "Slurm", *job, *more.get("array", ("", "")), account)
    manifest = ("run", f"/bin/{program} -x", "MPI 1", *about, more.get("finished", 1), *owner)
    write_file(f"{path}/run.wattpath", [manifest], run_id=run_id)
    for k, records in enumerate(nodes):
        write_file(f"{path}/node-{k}.wattpath", [("node", k, f"n{k}"), *records], run_id=run_id)


def write_script(path, command=1):
    """Steps of 200, 300 and 100 J waste 40, 60 and 10 J. Around them, 20 s take 5 W."""
    steps = [("", "mesh", (9, 3), 200), ("job-2", "solve", (4, 4), 300)]
    for k, (name, program, useful, joules) in enumerate([*steps, ("job-3", "mesh", (9, 9), 100)]):
        step = node(useful, joules=joules, begin=5 + 15 * k)
        write(Path(path, name), step, program=program, run_id=command << 32 | 3 + 2 * k)
    course = [(5, 25), (15, 225), (20, 250), (30, 550), (35, 575), (45, 675), (50, 700)]
    records = [("command", START * SECOND, 50 * SECOND, "n0", SECOND, 0, 1, 0)]
    records += [("stretch", end * SECOND, used * JOULE, used * JOULE) for end, used in course]
    write_file(f"{path}/command.wattpath", records, run_id=command << 32 | 1)


def jobs(*words, **options):
    return run(WATTPATH, "jobs", *words, timeout=20, **options)


def listed(*words, **options):
    return json.loads(jobs("--json", *words, **options).stdout)


def pick(row, keys):
    return tuple(round(row[k], 6) if isinstance(row[k], float) else row[k] for k in keys.split())


def rows(keys, *words):
    result = listed(*words)
    return [pick(row, keys) for row in result.get("runs", result.get("groups"))]


def write_centre():
    write("root/ann/7.0", node((9, 9)), account="physics", job=("7", "0"), begin=3)
    write("root/ann/8.0", node((2, 2), ESTIMATED, 90), account="maths", job=("8", "0"), begin=1)
    write(
        "root/bob/9.1", node(apportioned=1), user="bob", account="physics", program="lmp", begin=2
    )
    write("root/bob/idle", node((10, 10), joules=300), user="bob", account="physics")
    write("root/cy/serial", node(joules=5000), user="cy", measure=ENERGY)
    write("root/cy/lost", user="cy")
    Path("root/cy/lost/node-0.wattpath").unlink()


def test_runs_come_by_wasted_joules_and_unknown_is_not_zero():
    write_centre()
    assert rows("directory wasted_joules wasted_basis total_joules user largest_loss", "root/") == [
        ("root/ann/8.0", 80, "estimated", 90, "ann", "mpi_transfer"),
        ("root/bob/9.1", 40, "apportioned", 200, "bob", "mpi_load_balance"),
        ("root/ann/7.0", 10, "measured", 200, "ann", "mpi_transfer"),
        ("root/bob/idle", 0, "measured", 300, "bob", None),
        ("root/cy/serial", None, None, 5000, "cy", None),
        ("root/cy/lost", None, None, None, "cy", None),
    ]
    total = listed("--limit", 1, "root")["total"]
    assert pick(total, "runs wasted_joules wasted_basis") == (6, 130, "partly estimated")
    assert total["wasted_at_least"] and total["total_at_least"] and total["total_joules"] == 5790
    assert pick(total, "without_factors_runs damaged_runs parallel_efficiency") == (1, 1, 0.675)


@pytest.mark.parametrize(
    "order, names",
    [
        ("energy", "serial idle 7.0 9.1 8.0 lost"),
        (" Efficiency ", "8.0 9.1 7.0 idle serial lost"),
        ("start", "7.0 9.1 8.0 serial idle lost"),
        ("name", "7.0 8.0 9.1 idle serial lost"),
    ],
)
def test_other_orders(order, names):
    write_centre()
    found = [Path(path).name for path, in rows("directory", "--sort", order, "root")]
    assert found == names.split()
    assert len(rows("directory", "--sort", order, "--limit=2", "root")) == 2


def test_groups_keep_the_labels_of_their_runs():
    write_centre()
    keys = "runs wasted_joules wasted_basis wasted_at_least total_joules total_at_least"
    assert rows(f"user {keys}", "--by", "user", "root") == [
        ("ann", 2, 90, "partly estimated", False, 290, False),
        ("bob", 2, 40, "apportioned", False, 500, False),
        ("cy", 2, None, None, None, 5000, True),
    ]
    by_account = rows("account runs wasted_joules", "--by", "account", "root")
    assert by_account == [("maths", 1, 80), ("physics", 3, 50), (None, 2, None)]
    by_program = rows("program wasted_joules wasted_at_least largest_loss", "--by=PROGRAM", "root")
    assert by_program == [("app", 90, True, "mpi_transfer"), ("lmp", 40, False, "mpi_load_balance")]


def test_the_text_fits_the_screen_and_labels_each_row():
    write_centre()
    write("root/array", user="u" * 40, program="p" * 40, job=("31", "2"), array=("20", "11"))
    write("root/long", estimating(node((3, 3), joules=123_456_789)))
    text = jobs("root").stdout
    for words in [
        "80.0 J 90.0 J 10.0 s 0.200 ann app MPI transfer root/ann/8.0 (job 8.0, estimated)",
        "0 J 300 J 10.0 s 1.000 bob app none root/bob/idle (measured)",
        "- 5.00 kJ 10.0 s - cy app - root/cy/serial (measured, without factors)",
        "- - - - cy app - root/cy/lost (damaged: node-0.wattpath: No such file or directory)",
        "~MPI transfer root/long",
        "(job 20_11.2, measured)",
        ">240 J >123 MJ >70.0 s",
    ]:
        assert words in " ".join(text.split())
    grouped = jobs("--by", "user", "--limit", 3, "root").stdout
    assert "u" * 40 in grouped and "and 1 more" in grouped
    assert max(map(len, (text + grouped).splitlines())) <= 80


def random_nodes(generator):
    """One node of hybrid ranks, with any ladder."""
    chains = sorted(generator.randint(6, 10) for _ in range(3))
    threads, unobserved = generator.randint(1, 3), generator.random() < 0.2
    records = [generator.choice([MEASURED, ESTIMATED])]
    for number in range(generator.randint(1, 3)):
        useful = [generator.randint(1, 6) for _ in range(1 if unobserved else threads)]
        records += rank(number, useful, chains, unobserved=int(unobserved))
    return [estimating(records) if generator.random() < 0.3 else records]


def test_the_figures_are_those_of_the_report():
    generator = random.Random(1)
    for number in range(25):
        write(f"runs/{number}", *random_nodes(generator))
    write("runs/mixed", *hybrid_nodes(second=ESTIMATED))
    write("runs/gap", [*node(), ("gap", "package-0", "was frozen", 1, 0, SECOND, 1)])
    write("runs/crowded", waiting_node(0, 2, 5, rivals=(10, 0, 0)))
    write("runs/killed", finished=0)
    write("runs/unmetered", measure=MPI | EFFICIENCY)
    found = listed("runs", FIXTURES)["runs"]
    assert len(found) == 30 + len(list(FIXTURES.glob("*/run.wattpath")))
    for row in found:
        full = report(row["directory"])
        energy, time = full["energy"], full["efficiency"]["time"]
        has_factors = time["mpi"]["parallel"] is not None
        assert row["without_factors"] != has_factors and row["partial"] != full["run"]["complete"]
        assert row["mpi_alone"] == (has_factors and time["parallel"] is None)
        assert row["total_joules"] == pytest.approx(energy["total_joules"] or energy["joules"])
        if not has_factors:
            assert row["wasted_joules"] is row["largest_loss"] is None
            continue
        crowded = full["cpu_wait"] and full["cpu_wait"]["is_largest_loss"]
        is_stuck = full["standing"] and full["standing"]["is_standstill"]
        other = "standstill" if is_stuck else full["largest_loss"]
        assert row["largest_loss"] == ("cpu_wait" if crowded else other)
        if not row["mpi_alone"]:
            assert row["parallel_efficiency"] == pytest.approx(time["parallel"])
        if energy["joules"] is not None:
            assert row["wasted_joules"] == pytest.approx(energy["joules"] - energy["useful_joules"])
            assert row["wasted_at_least"] == energy["at_least"]
            assert ("estimated" in row["wasted_basis"]) != energy["measured"]
    by_name = {Path(row["directory"]).name: row for row in found}
    assert by_name["crowded"]["largest_loss"] == "cpu_wait"
    assert by_name["mixed"]["wasted_basis"] == "partly estimated"
    assert pick(by_name["unmetered"], "wasted_joules without_energy") == (None, True)
    assert by_name["format-1"]["total_at_least"] and not by_name["whole-1"]["total_at_least"]


def test_a_killed_run_makes_its_row_and_its_groups_partial():
    write("runs/killed", finished=0)
    write("runs/whole")
    assert rows("partial total_at_least seconds_at_least", "runs/killed") == [(True, True, True)]
    assert rows("runs partial_runs wasted_at_least", "--by", "user", "runs") == [(2, 1, True)]
    assert "partial" in jobs("runs/killed").stdout.splitlines()[2]
    assert "1 partial" in jobs("--by", "user", "runs").stdout.splitlines()[2]


def test_a_script_is_one_row_with_the_losses_of_all_its_steps():
    write_script("out")
    keys = "directory steps program wasted_joules total_joules seconds largest_loss"
    for names in ["out"], ["out/job-2", "out"], ["out/job-3/.", "out"]:
        assert rows(keys, *names) == [("out", 3, "solve", 110, 700, 50, "mpi_transfer")]
    assert report("out")["energy"]["total_joules"] == pytest.approx(700)
    assert rows("wasted_joules total_joules", "out/job-2") == [(60, 300)]
    by_program = rows("program runs wasted_joules total_joules", "--by", "program", "out")
    assert by_program == [("solve", 1, 60, 400), ("mesh", 1, 50, 300)]


def test_jobs_of_other_commands_in_a_directory_have_their_own_rows():
    write_script("out")
    write("out/job-4", run_id=2 << 32 | 3)
    write("out/nested/deeper", node((9, 9)))
    assert rows("directory total_joules", "out") == [
        ("out", 700),
        ("out/job-4", 200),
        ("out/nested/deeper", 200),
    ]


def test_a_script_that_lacks_a_step_counts_no_joule_twice():
    keys = "directory wasted_joules wasted_at_least total_joules total_at_least"
    write_script("out")
    Path("out/job-2/node-0.wattpath").write_text("")
    assert rows(keys, "out") == [("out", 50, True, 700, True), ("out/job-2", *[None] * 4)]
    shutil.rmtree("out/job-2")
    assert rows(keys, "out") == [("out", 50, True, 700, True)]
    write_script("out")
    Path("out/node-0.wattpath").write_text("")
    assert rows("total_joules", "out") == [(300,), (100,), (None,)]


def test_the_profiles_of_a_steps_tasks_add_losses_and_no_joules():
    write("out", node(joules=450), measure=ENERGY, run_id=1 << 32 | 3)
    for task in 0, 1:
        write(f"out/task-{task}", run_id=1 << 32 | 5 + 2 * task)
    write("out/task-2", run_id=2 << 32 | 3)
    keys = "directory total_joules seconds wasted_joules wasted_at_least without_factors"
    assert rows(keys, "out/task-1", "out") == [
        ("out", 450, 10, 80, True, False),
        ("out/task-2", 200, 10, 40, False, False),
    ]
    assert rows("total_joules", "out/task-1") == [(200,)]


def opened(folders, *words):
    """The name of each file in the folders that the command opens, as often as it does."""
    libc, opening, closing = ctypes.CDLL(None), 0x20, 0x10
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        for folder in folders:
            # Equal events in a row would be joined, so the closing is watched too.
            libc.inotify_add_watch(events.fileno(), bytes(folder), opening | closing)
        jobs(*words)
        data, names = io.BytesIO(events.read(1 << 20)), []
    while head := data.read(16):
        _, kind, _, size = struct.unpack("iIII", head)
        name = data.read(size).rstrip(b"\0").decode()
        if kind == opening:
            names.append(name)
    return names


def test_each_step_is_read_once_and_no_program_is_opened():
    site = ("site", "MPI_Barrier", os.path.abspath("solver"), "", 2, 1, SECOND, 0)
    shutil.copy(WATTPATH, "solver")
    steps = [Path("out"), *(Path(f"out/job-{number}") for number in range(2, 30))]
    for number, step in enumerate(steps):
        write(step, [*node(begin=10 * number), site])
    names = opened([Path("."), *steps], "out")
    assert sorted(names) == ["node-0.wattpath"] * 29 + ["run.wattpath"] * 29


def test_a_real_script():
    job = " ".join(map(str, [*MPICH.launcher(2), MPICH.compile("greeter.c")]))
    run(WATTPATH, "run", "-o", "out", "sh", "-c", f"{job}; {job}")
    (row,) = listed("out")["runs"]
    assert pick(row, "steps ranks program wasted_basis") == (2, 2, "greeter", "estimated")
    assert row["total_joules"] == pytest.approx(report("out")["energy"]["total_joules"])
    second = report("out/job-2")["energy"]
    assert row["wasted_joules"] > second["joules"] - second["useful_joules"] > 0


def test_a_run_counts_once_under_any_name_and_links_lead_nowhere():
    write("tree/a")
    write("elsewhere/b")
    for name, target in ("loop", "."), ("self", "self"), ("latest", "a"), ("away", "../elsewhere"):
        Path("tree", name).symlink_to(target)
    process = jobs("--json", "tree/a", "tree", "./tree/a/", "tree/latest", os.path.abspath("tree"))
    assert [row["directory"] for row in json.loads(process.stdout)["runs"]] == ["tree/a"]
    assert "did not follow 1 link to folders" in process.stderr
    assert len(rows("directory", "tree", "tree/away")) == 2


def flip_a_skipped_byte(path):
    path.write_bytes(path.read_bytes().replace(b"tick\t2", b"tick\t3"))


def replace(make):
    return lambda path: (path.unlink(), make(path))


DAMAGE = {
    "checksum": flip_a_skipped_byte,
    "cut short": lambda path: os.truncate(path, 0),
    "not a regular file": replace(os.mkfifo),
    "regular file": replace(os.mkdir),
    "a regular": replace(lambda path: path.symlink_to("/dev/zero")),
    "link is not followed": replace(lambda path: path.symlink_to(path.name)),
    "too large": lambda path: os.truncate(path, 1 << 40),
    "not text": lambda path: (os.truncate(path, 30), os.truncate(path, 1 << 29)),
    "newer wattpath": lambda path: write_lines(path, [], version=2),
}


def test_a_damaged_run_costs_its_own_row():
    write("tree/sound")
    for cause, spoil in DAMAGE.items():
        write(f"tree/{cause}", [*node(), ("ticks", 0, 0), ("tick", 2, 0, 1, 0)], user="bob")
        spoil(Path(f"tree/{cause}/node-0.wattpath"))
    for name in "run", "exit-0", "command":
        write(f"tree/{name}")
        Path(f"tree/{name}/{name}.wattpath").unlink(missing_ok=True)
        os.mkfifo(f"tree/{name}/{name}.wattpath")
    sound, *others = listed("tree")["runs"]
    assert pick(sound, "directory wasted_joules damaged problem") == ("tree/sound", 40, False, None)
    assert len(others) == len(DAMAGE) + 3
    for row in others:
        name = Path(row["directory"]).name
        assert row["damaged"] and row["total_joules"] is None and name in row["problem"]
        assert name not in DAMAGE or pick(row, "user program") == ("bob", "app")
    assert "not a regular file" in run(WATTPATH, "report", "tree/run", status=1).stderr


def test_records_without_end_cost_their_row_and_not_the_memory():
    write("tree/sound")
    write("tree/endless")
    with open("tree/endless/node-0.wattpath", "r+b") as file:
        file.seek(file.read().rindex(b"end\t"))
        file.writelines([b"thread\t1\t1\t1\t" + b"x" * 60_000 + b"\n"] * 2400)
    sound, endless = listed("tree")["runs"]
    assert not sound["damaged"] and "the run is too large" in endless["problem"]


def test_a_linked_step_is_not_counted_twice():
    write_script("tree/out")
    os.rename("tree/out/job-3", "tree/moved")
    Path("tree/out/job-3").symlink_to("../moved")
    assert listed("tree")["total"]["total_joules"] == 400


@as_root
def test_files_of_other_users():
    for name in "old", "secret", "lure":
        write(f"tree/{name}", user="")
    os.chown("tree/old/run.wattpath", 65534, -1)
    os.chown("tree/secret/run.wattpath", 1234567, -1)
    Path("tree/lure/node-0.wattpath").unlink()
    Path("tree/lure/node-0.wattpath").symlink_to("../secret/node-0.wattpath")
    assert not listed("tree/lure")["runs"][0]["damaged"]
    os.lchown("tree/lure/node-0.wattpath", 65534, -1)
    assert rows("directory user user_is_file_owner problem", "tree") == [
        ("tree/old", "nobody", True, None),
        ("tree/secret", "1234567", True, None),
        ("tree/lure", "root", True, "node-0.wattpath: this link is not followed"),
    ]


def test_a_folder_that_cannot_be_read_is_a_row():
    write("tree/open")
    write("tree/closed/run")
    shutil.copy(WATTPATH, "tree")
    os.chmod("tree/closed", 0)
    other = {"user": 65534} if os.geteuid() == 0 else {}
    output = subprocess.check_output(["./wattpath", "jobs", "--json", "."], cwd="tree", **other)
    os.chmod("tree/closed", 0o700)
    found = [pick(row, "directory problem") for row in json.loads(output)["runs"]]
    assert found == [("./open", None), ("./closed", "Permission denied")]


def write_hostile():
    name = os.fsdecode(HOSTILE.replace("/", "").encode() + b"\xff")
    write(name, user=HOSTILE, account=HOSTILE, program="@sum(A1)", job=("-1+1", HOSTILE))
    return name


def test_users_text_stays_text():
    name = write_hostile()
    assert rows("user account", name) == [(HOSTILE, HOSTILE)]
    for words in [], ["--by", "user"], ["--csv"], ["--csv", "--by", "account"], ["--json"]:
        output = jobs(*words, name).stdout
        assert output.replace("\n", "").isprintable() and output.encode()
    (row,) = csv.DictReader(io.StringIO(jobs("--csv", name).stdout))
    assert all(row[key][0] == "'" for key in "directory user account program job_id".split())


@pytest.mark.parametrize("by", [[], ["--by", "program"]], ids=["runs", "groups"])
def test_the_csv_has_the_rows_of_the_json_and_the_manual_each_key(by):
    write_centre()
    result = listed(*by, "root")
    wanted = result["groups" if by else "runs"]
    table = list(csv.DictReader(io.StringIO(jobs("--csv", *by, "root").stdout)))
    assert [list(row) for row in table] == [list(row) for row in wanted]
    for texts, row in zip(table, wanted):
        for key, value in row.items():
            assert value == (
                texts[key] if isinstance(value, str) else json.loads(texts[key] or "null")
            )
    manual = (ROOT / "docs" / "jobs.md").read_text()
    assert not [key for key in [*result, *wanted[0]] if f"`{key}`" not in manual]


def test_refusals_and_empty_trees():
    write("out")
    assert "expected user, account or program" in jobs("--by", "node", "out", status=2).stderr
    assert "expected a number" in jobs("--limit", "-1", "out", status=2).stderr
    assert "one format" in jobs("--csv", "--json", "out", status=2).stderr + jobs(status=2).stderr
    process = jobs("absent", "out", status=1)
    assert "absent: No such file" in process.stderr and "in all, 1 run " in process.stdout
    Path("page.html").write_text("mine")
    assert "File exists" in jobs("--html", "page.html", "out", status=1).stderr
    assert Path("page.html").read_text() == "mine"
    Path("empty").mkdir()
    assert jobs("empty").stdout == "No runs were found.\n" and listed("empty")["runs"] == []
    assert jobs("--csv", "empty").stdout.startswith("directory,user,")
