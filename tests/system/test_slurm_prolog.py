"""wattpath-prolog as Slurm's TaskProlog: every job is measured, and none can tell."""

import os
import platform
import pwd
import re
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from centre import OTHER_USER, running_centre
from fake_sysfs import FakeSysfs
from harness import LIBRARIES, MPICH, OPENMPI, WATTPATH, compile_program, need, report, run
from mpi_jobs import YIELDING
from slurm_cluster import CPUS_PER_NODE, USER

PLUGINS = {OPENMPI: "--mpi=pmix", MPICH: "--mpi=pmi2"}
OPTED_OUT = {"WATTPATH_AUTO": "no"}


@pytest.fixture(scope="module")
def running():
    with running_centre() as centre:
        yield centre


@pytest.fixture
def centre(running):
    running.begin()
    return running


def sleeper(centre, mpi):
    return centre.cluster.visible(mpi.compile("sleeper.c"))


def helper(centre, source, *flags):
    return centre.cluster.visible(compile_program("gcc", f"centre/{source}", *flags))


def without_times(output):
    """sleeper.c prints one line of them."""
    return re.sub(r"^[\d.]+ [\d.]+$", "times", output, flags=re.M)


def seen(process):
    return process.returncode, process.stdout, process.stderr


def known_keys(value, path=""):
    if isinstance(value, dict):
        return {key for name in value for key in known_keys(value[name], f"{path}/{name}")}
    return set() if value is None else {path}


def exact_figures(measured):
    parts = {name: measured[name] for name in ("run", "energy", "efficiency")}
    calls = {name: call["calls"] for name, call in (measured["mpi"] or {}).items()}
    run = {key: measured["run"][key] for key in ("command", "ranks", "nodes", "complete")}
    return known_keys(parts), calls, run


def barriers(measured):
    return measured["mpi"]["MPI_Barrier"]["calls"]


def test_an_mpi_step_has_the_figures_of_wattpath_run(centre, mpi):
    srun, program = ["srun", PLUGINS[mpi], "-N2", "-n2"], [sleeper(centre, mpi), 100, 50]
    unusable = {"WATTPATH_MEASURE": "nonsense", "WATTPATH_OUTPUT": "mine", "WATTPATH_TRACE": "yes"}
    process = centre.run(*srun, *program, env={**unusable, "SAVE_ALL_TASKS": "yes"})
    assert (without_times(process.stdout), process.stderr) == ("times\n", "")
    assert not list(centre.home.iterdir())

    own = centre.run(*srun, centre.wattpath, "run", "-o", "own", *program)
    assert "-- wattpath --" in own.stderr
    (directory,) = centre.directories()
    measured = report(directory)
    assert exact_figures(measured) == exact_figures(report(centre.home / "own"))
    assert barriers(measured) == 2 and measured["run"]["seconds"] >= 0.1
    assert {file.name for file in directory.iterdir()} == {
        file.name for file in (centre.home / "own").iterdir()
    }
    assert centre.log() == []


def test_a_heterogeneous_job_is_one_run(centre):
    """Not under PMIx, where the srun of Slurm 22.05 may hang as two parts end at once."""
    greeter = centre.cluster.visible(MPICH.compile("greeter.c"))
    parts = ["-N1", "-n1", greeter, ":", "-N1", "-n2", greeter]
    process = centre.run("srun", "--quiet", PLUGINS[MPICH], *parts)
    assert (process.stdout.count("hello from"), process.stderr) == (2, "")
    measured = centre.reports()["0"]["run"]
    assert (measured["ranks"], measured["nodes"], measured["complete"]) == (3, 2, True)


def test_a_step_without_mpi_starts_as_it_would_have(centre):
    command = ["srun", helper(centre, "witness.c"), "", "two words", "--help"]
    process = centre.run(*command, stdin="input\n", status=7)
    assert seen(process) == seen(centre.run(*command, stdin="input\n", status=7, env=OPTED_OUT))
    assert process.stdout.startswith(f"word [{command[1]}]\n") and "\ninput\n" in process.stdout
    (measured,) = centre.reports().values()
    assert "witness" in measured["run"]["command"] and measured["energy"]["joules"] > 0


def test_scripts_and_multi_prog(centre):
    script = centre.script("script", '#!/bin/sh -e\necho "$0 $# $1 $-" $(cat /proc/$$/comm)\n')
    (centre.home / "tasks").write_text(f"0 {script} {script}\n1 ./script b\n")
    process = centre.run("srun", "-n2", "--multi-prog", "tasks")
    lines = process.stdout.replace(f"{centre.home}/", "").replace("./", "").splitlines()
    assert (sorted(lines), process.stderr) == (
        ["script 1 b e script", "script 1 script e script"],
        "",
    )
    assert centre.reports()["0"]["run"]["command"] == f"{script} {script}"


def test_the_users_own_task_prolog_is_no_task_and_can_opt_out(centre):
    lines = "echo print $(env | grep -c -e _CENTRE_ -e ^LD_AUDIT)\necho export WATTPATH_AUTO=' Off'"
    prolog = centre.script("prolog", f"#!/bin/sh\n{lines}\n")
    process = centre.run("srun", f"--task-prolog={prolog}", "env")
    assert process.stdout.startswith("0\n") and "_CENTRE_" not in process.stdout
    assert centre.directories() == []


def test_static_and_setuid_programs_just_run(centre):
    setuid = Path(shutil.copy(compile_program("gcc", "centre/witness.c"), centre.home))
    os.chown(setuid, pwd.getpwnam(OTHER_USER).pw_uid, -1)
    setuid.chmod(0o4755)
    static = helper(centre, "witness.c", "-static")
    script = centre.script("both", f"#!/bin/sh\n{static}\n{setuid}\n")
    (centre.home / "tasks").write_text(f"0 {script}\n1 {static}\n2 {setuid}\n")
    command = ["srun", "-n3", "--label", "--multi-prog", "tasks"]
    measured, plain = (centre.run(*command, status=7, env=env) for env in ({}, OPTED_OUT))
    assert sorted(measured.stdout.splitlines()) == sorted(plain.stdout.splitlines())
    assert measured.stdout.count("umask") == 4 and len(centre.directories()) == 1
    assert all(line.startswith("srun: error") for line in measured.stderr.splitlines())


def test_the_loader_has_no_complaint_about_32_bit_programs(centre):
    if platform.machine() != "x86_64" or not Path("/lib/ld-linux.so.2").exists():
        pytest.skip("there is no loader for 32-bit x86")
    flags = ["-m32", "-nostdlib", "-pie", "-fPIE"]
    program = helper(centre, "bare_32.c", *flags)
    script = centre.script("script", f"#!/bin/sh\n{program}\n")
    (centre.home / "tasks").write_text(f"0 {script}\n1 {program}\n")
    process = centre.run("srun", "-n2", "--multi-prog", "tasks", status=32)
    assert all(line.startswith("srun: error") for line in process.stderr.splitlines())
    assert len(centre.directories()) == 1


def test_the_users_preload_reaches_the_program_once_and_nothing_else(centre):
    library = helper(centre, "users_preload.c", "-shared", "-fPIC")
    # Only wattpath needs this library, and could not start with such a one.
    (centre.home / "libjansson.so.4").write_text("broken")
    export = f"--export=LD_PRELOAD={library},LD_LIBRARY_PATH={centre.home}"
    process = centre.run("srun", export, helper(centre, "witness.c"), status=7)
    assert re.findall("preloaded into (.*)", process.stdout) == ["witness"]
    assert len(centre.directories()) == 1


def test_a_terminal_is_left_alone_but_its_steps_are_measured(centre):
    inner = "tty; env | grep -c -i -e ^LD_ -e _CENTRE_; srun --overlap true </dev/null"
    process = centre.run(
        need("script"),
        "-qec",
        f"srun --pty sh -c '{inner}'",
        "/dev/null",
        env={"SHELL": "/bin/sh", "LD_LIBRARY_PATH": "/usr/lib"},
    )
    assert re.fullmatch(r"/dev/pts/\d+\s+1\s+", process.stdout.replace("\0", "").replace("^@", ""))
    assert list(centre.reports()) == ["1"]


def test_signals_reach_the_program_and_its_death_reaches_slurm(centre):
    script = """#!/bin/bash
        trap 'echo got USR1' USR1
        trap 'echo got TERM; exit 3' TERM
        touch ready
        while :; do sleep 0.05; done"""
    job = centre.run("sbatch", "--parsable", "--output=out", stdin=script).stdout.strip()
    output = centre.home / "out"
    centre.cluster.wait_until((centre.home / "ready").exists, "the script runs")
    centre.run("scancel", "--batch", "--signal=USR1", job)
    centre.cluster.wait_until(lambda: "got USR1" in output.read_text(), "the warning has come")
    centre.run("scancel", job)
    centre.await_jobs()
    assert re.findall("got .*", output.read_text()) == ["got USR1", "got TERM"]
    assert "wattpath" not in output.read_text() and list(centre.reports()) == ["batch"]

    killed = centre.run("srun", "sh", "-c", "kill -USR2 $$", status=140)
    assert "User defined signal 2" in killed.stderr and len(centre.directories()) == 2


@pytest.mark.parametrize("export", ["ALL", "NONE"])
def test_a_scripts_steps_are_counted_once(centre, export):
    script = f"""
        srun -n1 /bin/true
        srun --mpi=pmi2 --export=ALL {sleeper(centre, MPICH)}
        WATTPATH_AUTO=no srun -n1 --export=ALL /usr/bin/env | grep -ci "[_/]centre[_/]" || :
    """
    transports = "export UCX_TLS=self,sm\n"
    output = centre.batch(transports + script, "-n2", f"--export={export}")
    assert without_times(output) == "times\n0\n"
    steps = centre.reports()
    assert list(steps) == ["0", "1"] and barriers(steps["1"]) == 2


def test_a_script_leaves_its_part_of_a_sensor_to_its_step(centre):
    with FakeSysfs(centre.home / "sys") as sysfs:
        sysfs.processor("Intel", 6, 0x55, [(0, 0)] * CPUS_PER_NODE)
        sysfs.zone("intel-rapl:0", "package-0", watts=100)
        centre.configure(sysfs=sysfs.root)
        centre.batch("srun -n1 sleep 0.5", "--exclusive")
    ((name, step),) = centre.reports().items()
    assert name == "0" and step["energy"]["measured"] and not step["energy"]["apportioned"]


def test_a_script_that_replaces_ld_preload(centre):
    script = f"export LD_PRELOAD=libm.so.6\nsrun true\n{centre.wattpath} run -q -o own true"
    assert centre.batch(script) == ""
    assert list(centre.reports()) == ["0"] and report(centre.home / "own")["run"]["complete"]


def test_a_library_of_the_users_choice_works_as_without_the_centre(centre):
    mpitrace, program = centre.cluster.visible(LIBRARIES / "libmpitrace.so"), sleeper(centre, MPICH)
    script = f"""
        export SAVE_ALL_TASKS=yes
        mkdir replaced appended
        (cd replaced; LD_PRELOAD={mpitrace} mpirun.mpich -n 3 {program})
        (cd appended; LD_PRELOAD=$LD_PRELOAD:{mpitrace} mpirun.mpich -n 3 {program})
        env -i LD_PRELOAD=$LD_PRELOAD UCX_TLS=self,sm {program}
    """
    assert without_times(centre.batch(script)) == "times\n" * 3
    files = {path.name: len(list(path.iterdir())) for path in centre.home.iterdir()}
    assert files == {"replaced": 3, "appended": 3} and centre.directories() == []


def test_a_scripts_mpirun_is_one_run_with_all_its_ranks(centre, mpi):
    script = f"mpirun.{mpi.name} -n 4 {sleeper(centre, mpi)}"
    assert without_times(centre.batch(script, "-N2", "-n4")) == "times\n"
    ((name, measured),) = centre.reports().items()
    assert name == "batch" and barriers(measured) == 4 and measured["run"]["nodes"] == 2


def test_users_own_runs_are_measured_once_and_for_them(centre, mpi):
    copy = centre.home / "copy"
    shutil.copytree(LIBRARIES, copy / "lib", ignore=shutil.ignore_patterns("centre"))
    shutil.copytree(
        LIBRARIES.parent / "bin", copy / "bin", ignore=lambda _, names: set(names) - {"wattpath"}
    )
    program, srun = sleeper(centre, mpi), f"srun {PLUGINS[mpi]}"
    tool = f"{copy}/bin/wattpath run --measure mpi -o"
    wrapper = centre.script("wrapper", f"#!/bin/sh\n{tool} wrapped {program}\n")
    script = f"{tool} around {srun} {program}\n{srun} {wrapper}\n"
    script += f"mpirun.{mpi.name} -n 2 {tool} inside {program}"
    assert centre.batch(script, "-N2", "-n2").count("-- wattpath --") == 3
    for name in ("around", "wrapped", "inside"):
        measured = report(centre.home / name)
        assert barriers(measured) == 2 and not (centre.home / name / "job-2").exists()
        assert "stack" not in (centre.home / name / "node-0.wattpath").read_text()
    assert centre.directories() == []


def test_skipped_programs_get_the_users_environment(centre):
    centre.configure(skip="tclsh, printenv,")
    script = "printenv LD_PRELOAD ASAN_OPTIONS\nldd /bin/true | grep -c wattpath || :"
    own = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "a=1"}
    assert centre.batch(script, env=own) == "libm.so.6\na=1\n0\n"
    assert list(centre.reports()) == ["batch"]


def test_earlier_results_of_the_same_step_are_kept(centre):
    # The variables are those of a requeued job, whose steps count from 0 again.
    script = 'export SLURM_TASK_PID=$$; export $("$0" | cut -c8-); exec /bin/true'
    for restarts in 0, 1, 1:
        place = {"SLURM_JOB_ID": 8, "SLURM_STEP_ID": 0, "SLURM_RESTART_COUNT": restarts}
        centre.run("sh", "-c", script, centre.prolog, env={**place, "SLURM_JOB_USER": USER})
    first, second, third = (path.name for path in centre.directories())
    assert (first, second) == ("8.0", "8.0-restart-1") and third.startswith(f"{second}-")


def test_a_script_that_a_step_has_submitted_is_not_named_after_that_step(centre):
    centre.run("srun", "env", "-u", "WATTPATH_AUTO", "sbatch", "--wrap=true", env=OPTED_OUT)
    centre.await_jobs()
    assert list(centre.reports()) == ["batch"]


def test_a_step_of_several_tasks_without_mpi_is_one_run_of_all(centre):
    assert seen(centre.run("srun", "-N2", "-n3", "true")) == (0, "", "")
    centre.run("srun", "-N2", "-n3", centre.wattpath, "run", "-o", "own", "/usr/bin/true")
    measured = centre.reports()["0"]
    assert exact_figures(measured) == exact_figures(report(centre.home / "own"))
    assert measured["run"]["ranks"] == 3 and centre.log() == []
    (row,) = run(WATTPATH, "jobs", "--csv", centre.root).stdout.splitlines()[1:]
    assert USER in row


def test_a_running_step_without_mpi_shows_and_its_script_does_not(centre):
    centre.configure(checkpoint="100ms")
    saved = f"ls {centre.root}/{USER}/*/*.interim 2>/dev/null"
    script = f"""until {saved} | grep -q batch/node-0; do sleep 0.05; done
        srun -n2 sh -c 'until [ -e go ]; do sleep 0.05; done' &
        until [ $({saved} | grep -c '0/node-') = 2 ] && ! {saved} | grep -q batch; do
            sleep 0.05
        done
        {centre.wattpath} status {centre.root}/{USER}/*.0
        touch go; wait"""
    output = centre.batch(script, "-N2", "-n2")
    assert "running when it was last saved" in output and "Power (estimated)" in output
    assert list(centre.reports()) == ["0"] and not list(centre.root.rglob("*.interim"))


def test_a_task_with_its_own_run_does_not_cost_the_others_their_results(centre):
    wait = 'while [ -e "$WATTPATH_CENTRE_OUTPUT" ]; do sleep 0.05; done'
    own = f"until [ -e up ]; do sleep 0.05; done; {centre.wattpath} run -q -o own true"
    script = f"if [ $SLURM_PROCID = 0 ]; then touch up; {wait}; else {own}; fi"
    assert seen(centre.run("srun", "-n2", "sh", "-c", script)) == (0, "", "")
    assert not centre.reports()["0"]["run"]["complete"] and centre.log() == []


def test_users_cannot_see_or_divert_each_others_results(centre):
    trap = centre.home / "trap"
    plant = f"mkdir -m 777 {trap} {centre.root}/{USER}; ln -s {trap} {centre.root}/{USER}+2"
    centre.run("sh", "-ec", plant, user=OTHER_USER)
    for user in (USER, OTHER_USER):
        centre.run("sh", "-c", "umask 0; srun true", user=user)
    assert not list(trap.iterdir()) and not list((centre.root / USER).iterdir())
    assert len([line for line in centre.log() if "passing over" in line]) == 2
    for folder, stranger in (f"{USER}+3", OTHER_USER), (OTHER_USER, USER):
        (directory,) = centre.directories(folder)
        for command in ("cat", directory / "run.wattpath"), ("ls", centre.root):
            assert "Permission denied" in centre.run(*command, user=stranger, status=None).stderr


def test_the_staff_can_read_all_whatever_the_umask(centre):
    staff = pwd.getpwnam(OTHER_USER).pw_gid
    os.chown(centre.root, 0, staff)
    centre.root.chmod(0o3753)
    if run(need("setfacl"), "-d", "-m", "g::rx,o::-", centre.root, status=None).returncode:
        pytest.skip("the file system has no ACLs")
    centre.run("sh", "-c", "umask 077; srun true")
    (directory,) = centre.directories()
    assert stat.S_IMODE(directory.parent.stat().st_mode) == 0o2750
    centre.run(centre.wattpath, "report", directory, user=OTHER_USER)


def test_a_node_without_the_installation(centre, mpi):
    # Each node has a folder of its own at this place.
    link = centre.cluster.folder / f"n1/sys/for-{mpi.name}"
    link.symlink_to(centre.wattpath.parents[1])
    centre.configure(installation=centre.cluster.folder / "quiet/sys" / link.name)
    process = centre.run("srun", PLUGINS[mpi], "-N2", "-n2", sleeper(centre, mpi))
    assert (without_times(process.stdout), process.stderr) == ("times\n", "")
    missing, unmeasured = centre.log()
    assert "bin/wattpath: No such file" in missing and "rank 1 has no wattpath" in unmeasured
    assert any("rank 1 has no" in note.lower() for note in centre.reports()["0"]["notes"])


def test_results_that_cannot_be_saved_cost_a_line_in_the_log(centre):
    centre.configure(patience="2s")
    # Opening this for the results waits for ever, like a file system that has stopped answering.
    stall = 'd=$WATTPATH_CENTRE_OUTPUT; mkdir "$d"; mkfifo "$d/node-0.wattpath.part"; exit 4'
    centre.run("srun", "sh", "-c", stall, status=4)
    assert "gave up finishing" in "".join(centre.log())

    centre.configure()
    # A limit of 0 fails each write, as a full disk does.
    assert seen(centre.run("sh", "-c", "ulimit -f 0; srun echo fine")) == (0, "fine\n", "")
    assert "cannot write results" in "".join(centre.log()) and not list(centre.home.iterdir())


def test_a_centres_own_prolog_calls_it(centre):
    inner = centre.prolog.rename(centre.folder / "inner")
    shutil.copy(centre.prolog.with_suffix(".conf"), inner.with_suffix(".conf"))
    try:
        own = "echo export SCRATCH=/scratch\necho export LD_PRELOAD=libm.so.6"
        centre.prolog.write_text(f"#!/bin/sh\n{own}\n{inner} || true\n")
        centre.prolog.chmod(0o755)
        process = centre.run("srun", "sh", "-c", "echo $SCRATCH ${LD_PRELOAD##*:}")
    finally:
        inner.replace(centre.prolog)
    assert seen(process) == (0, "/scratch libm.so.6\n", "") and len(centre.directories()) == 1


def prolog_alone(centre, *front):
    return run(*front, centre.prolog, env={"SLURM_JOB_ID": 1})


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"results": "/nowhere"}, "cannot use /nowhere: No such file"),
        ({"installation": "/with blank"}, "a path with a blank"),
        ({"installation": "/usr/share"}, "/usr/share/bin/wattpath: No such file"),
    ],
)
def test_a_fault_of_the_centres_switches_it_off(centre, change, cause):
    centre.configure(**{"installation": LIBRARIES.parent, **change})
    assert seen(prolog_alone(centre)) == (0, "", "")
    assert cause in "".join(centre.log())
    assert cause in run(centre.prolog, "--check", status=1).stderr


def test_a_root_in_which_users_could_swap_folders_is_refused(centre):
    centre.configure(installation=LIBRARIES.parent)
    assert "would be measured" in run(centre.prolog, "--check").stdout
    centre.root.chmod(0o777)
    assert "sticky" in run(centre.prolog, "--check", status=1).stderr
    centre.root.chmod(0o1777)
    os.chown(centre.root, pwd.getpwnam(OTHER_USER).pw_uid, -1)
    assert "belongs neither" in run(centre.prolog, "--check", status=1).stderr


def front_with_dead_mount(folder):
    """Nobody answers for this mount, which ends with its namespace."""
    options = "fd=3,rootmode=40000,user_id=0,group_id=0"
    script = f'exec 3<>/dev/fuse && mount -i -t fuse -o {options} none {folder} && exec "$0"'
    front = ["unshare", "--mount", "sh", "-c", script]
    if subprocess.run([*front, "true"], capture_output=True).returncode:
        pytest.skip("FUSE cannot be mounted")
    return front


def test_a_file_system_that_hangs_is_given_up(centre):
    centre.configure(installation=LIBRARIES.parent, patience="2s")
    assert seen(prolog_alone(centre, *front_with_dead_mount(centre.root))) == (0, "", "")
    assert "no answer within 2 s" in "".join(centre.log())


def test_a_slow_checkpoint_does_not_cost_the_last_save():
    """One rename takes longer than the centre's patience, and the program ends meanwhile."""
    slow = compile_program("gcc", "centre/slow_rename.c", "-shared", "-fPIC")
    settings = {"ON": "yes", "PATIENCE": "2s", "OUTPUT": "out", "CHECKPOINT": "100ms"}
    settings |= {"SYSFS": "/nowhere", "SENSORS": "powercap", "CALIBRATION": "/nowhere"}
    variables = [f"WATTPATH_CENTRE_{name}={value}" for name, value in settings.items()]
    preload = f"LD_PRELOAD={LIBRARIES}/wattpath/centre/libwattpath.so:{slow}"
    run("env", *variables, preload, compile_program("gcc", "own_threads.c", "-fopenmp"))
    assert report("out")["run"]["complete"]


def test_a_file_system_that_hangs_while_a_job_runs_is_given_up(centre):
    front_with_dead_mount(centre.root)
    centre.configure(patience="5s", checkpoint="200ms")
    program = centre.cluster.visible(OPENMPI.compile("mpi/two_to_one.c"))
    with ThreadPoolExecutor() as pool:
        job = pool.submit(centre.run, "srun", PLUGINS[OPENMPI], "-N2", "-n2", program, env=YIELDING)
        centre.cluster.wait_until(
            lambda: len(list(centre.root.rglob("node-?.wattpath"))) == 2, "both nodes have saved"
        )
        with centre.cluster.hanging(centre.root):
            (centre.home / "go").touch()
            process = job.result()
    assert (process.stdout.count("ready"), process.stderr) == (2, "")
    assert "it does not answer" in "".join(centre.log())
    (measured,) = centre.reports().values()
    assert not measured["run"]["complete"] and measured["run"]["seconds"] > 0
