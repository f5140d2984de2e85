"""`wattpath run` in batch jobs: inside and around srun and mpirun, on a real Slurm."""

import re
import shlex
import tempfile
from pathlib import Path

import pytest
from harness import BASE_ENVIRONMENT, MPICH, OPENMPI, WATTPATH, compile_program, run
from report_schema import checked_report
from slurm_cluster import MPI_TRANSPORTS, USER, running_cluster
from test_run_owner import owner

PLUGINS = {OPENMPI: "--mpi=pmix", MPICH: "--mpi=pmi2"}
# Open MPI finds its own settings, and its remote shell, only by these.
NEEDED = {
    **MPI_TRANSPORTS,
    **{name: value for name, value in BASE_ENVIRONMENT.items() if name.startswith("OMPI_")},
    "PATH": "/usr/bin:/bin",
}
SUMMARY = "-- wattpath"


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


class Job:
    """A folder, and a script that runs in it. Each line's output goes to a file of its name."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.folder = Path(tempfile.mkdtemp(dir=cluster.work))
        self.folder.chmod(0o777)
        self.tool = f"{cluster.visible(WATTPATH)} run"

    def greeter(self, mpi):
        return self.cluster.visible(mpi.compile("greeter.c"))

    def script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)
        return self.folder / name

    def text(self, lines):
        # A job without the caller's variables must see no sensor of the host either.
        ours = {name: value for name, value in BASE_ENVIRONMENT.items() if "WATTPATH_" in name}
        ours["WATTPATH_SYSFS"] = self.cluster.folder / "quiet/sys"
        exports = shlex.join(f"{name}={value}" for name, value in {**NEEDED, **ours}.items())
        steps = "".join(
            f"({line}) >{name}.log 2>&1 || tail *.log /failed\n" for name, line in lines
        )
        return f"cd {self.folder}\nexport {exports}\n{steps}"

    def run(self, *options, **lines):
        self.cluster.batch(self.text(lines.items()), "-N2", "-n4", *options)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def warnings(self, name):
        lines = re.findall("^wattpath: (.*)", self.log(name), re.MULTILINE)
        return [line for line in lines if "last task will print" not in line]

    def results(self, name):
        """Of the one summary that a line has printed."""
        [directory] = re.findall("^Results  (.*)", self.log(name), re.MULTILINE)
        return Path(directory)

    def check_greeter(self, name, ranks=4):
        result = checked_report(self.results(name))
        assert self.log(name).count("hello from") == ranks - 1
        assert (result["run"]["ranks"], result["run"]["nodes"]) == (ranks, 2)
        assert result["run"]["complete"] and result["mpi"]["MPI_Send"]["calls"] == ranks - 1
        assert result["efficiency"]["time"]["parallel"] > 0 and not result["energy"]["at_least"]

    def check_tasks(self, name, tasks=4):
        result = checked_report(self.results(name))
        assert (result["run"]["ranks"], result["run"]["nodes"]) == (tasks, 2)
        assert result["run"]["complete"] and "each task of the step" in notes(result)
        return result


def notes(result):
    return " ".join(result["notes"])


def test_each_launcher_inside_and_around(cluster, mpi):
    job = Job(cluster)
    srun, mpirun = f"srun {PLUGINS[mpi]}", f"mpirun.{mpi.name} -n 4"
    greeter = job.greeter(mpi)
    wrapper = job.script("wrapper", f"cd /\n{greeter}\ntrue")
    lines = {
        "inside": f"{srun} {job.tool} {greeter}",
        "around": f"{job.tool} {srun} {wrapper}",
        "wrapped": f"{srun} {job.tool} {wrapper}",
        "inside_mpirun": f"{mpirun} {job.tool} -o a {greeter}",
        "around_mpirun": f"{job.tool} -o b {mpirun} {greeter}",
    }
    job.run("--account=fusion", **lines)
    for name in lines:
        job.check_greeter(name)
        assert job.log(name).count("wattpath: ") == 0, job.log(name)
        assert not (job.results(name) / "reserved-for").exists()
    owners = [owner(job.results(name)) for name in lines]
    number = owners[0]["job_id"]
    assert job.results("inside") == job.folder / f"wattpath-greeter-{number}.0"
    for each in owners:
        expected = {"user": USER, "scheduler": "Slurm", "job_id": number, "account": "fusion"}
        assert expected.items() <= each.items() and int(number) > 0
    # Open MPI's mpirun starts the ranks of its own node itself.
    of_mpirun = ["batch", "batch"] if mpi is OPENMPI else ["3", "4"]
    assert [each["step_id"] for each in owners] == ["0", "1", "2", *of_mpirun]


def test_a_scripts_report_covers_its_steps(cluster, mpi):
    job = Job(cluster)
    steps = [f"srun {PLUGINS[mpi]} -N2 -n{ranks} {job.greeter(mpi)}" for ranks in (2, 3)]
    job.run(script=f"{job.tool} {job.script('steps', ' && '.join(steps))}")
    result = checked_report(job.results("script"))
    assert [(step["step_id"], step["ranks"]) for step in result["steps"]] == [("0", 2), ("1", 3)]
    assert result["all_steps"]["complete"] and result["all_steps"]["efficiency"]["time"]["parallel"]
    assert result["run"]["whole_seconds"] > sum(step["seconds"] for step in result["steps"])
    assert result["energy"]["total_joules"] > max(step["total_joules"] for step in result["steps"])
    assert "for 2 steps" in job.log("script") and "-- step 2" in job.log("script")


def test_mpi_is_measured_in_a_job_that_exports_nothing(cluster, mpi):
    job = Job(cluster)
    srun = f"srun {PLUGINS[mpi]}"
    needed = shlex.join(f"{name}={value}" for name, value in NEEDED.items())
    greeter = f"/usr/bin/env {needed} {job.greeter(mpi)}"
    # The tasks of the first line get nothing of wattpath's from the script.
    quiet = f"--sysfs {cluster.folder}/quiet/sys --sensors powercap --calibration /nowhere"
    lines = {
        "inside": f"{srun} {job.tool} {quiet} {greeter}",
        "around": f"{job.tool} {srun} {greeter}",
        "in_script": f"{job.tool} {job.script('job', f'{srun} -n 4 --export none {greeter}')}",
    }
    job.run("--export=NONE", **lines)
    for name in lines:
        job.check_greeter(name)


def test_tasks_gain_only_the_variables_of_wattpath(cluster):
    """Each line runs twice. What the second adds to the variables is wattpath's own."""
    job = Job(cluster)
    show = "-n1 -N1 /usr/bin/env"
    lines = {
        "inherited": f"SLURM_EXPORT_ENV=NONE srun {show}",
        "overridden": f"SRUN_EXPORT_ENV=OWN srun {show}",
        "listed": f"srun -J env -l --export=OWN,NEW=1,LD_PRELOAD,NONE,KEPT {show}",
        "assigned": f"srun --export LD_PRELOAD=libz.so.1,ASAN_OPTIONS {show}",
        "beside_all": f"unset LD_PRELOAD; srun --export=ALL,LD_PRELOAD=libz.so.1 {show}",
    }
    own = "export OWN=1 KEPT=2 LD_PRELOAD=libm.so.6 ASAN_OPTIONS=color=never"
    with_tool = {name: re.sub("srun", f"{job.tool} -q srun", line) for name, line in lines.items()}
    job.run(
        **{name: f"{own}; {line}" for name, line in lines.items()},
        **{f"{name}_measured": f"{own}; {line}" for name, line in with_tool.items()},
        arguments=f"{job.tool} -q srun -n1 -N1 -l /bin/echo --export=NONE",
    )
    assert job.log("arguments") == "0: --export=NONE\n"

    def variables(name):
        found = dict(re.findall(r"^(?:0: )?(\w+)=(.*)", job.log(name), re.MULTILINE))
        theirs = ("SLURM_", "WATTPATH_", "OMPI_MCA_mca_base_env_list", "PRTE_MCA_", "_")
        return {key: value for key, value in found.items() if not key.startswith(theirs)}

    library = cluster.visible(WATTPATH).parents[1] / "lib/libwattpath.so"
    for name in lines:
        expected = variables(name)
        for key, item in {
            "LD_PRELOAD": library,
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }.items():
            expected[key] = f"{item}:{expected[key]}" if key in expected else str(item)
        assert variables(f"{name}_measured") == expected, name
        assert "WATTPATH_OUTPUT=" in job.log(f"{name}_measured")
    assert variables("listed")["OWN"] == "1" and "KEPT" not in variables("listed")


@pytest.fixture(scope="module")
def steps_without_mpi(cluster):
    job = Job(cluster)
    openmp = cluster.visible(compile_program("gcc", "openmp_once.c", "-fopenmp"))
    # The last task ends only once all the others' `wattpath run` have.
    in_turn = job.script(
        "in_turn",
        "[ $SLURM_PROCID = 3 ] || { echo $PPID > pid-$SLURM_PROCID; exit; }\n"
        "for task in 0 1 2; do\n"
        "  until [ -s pid-$task ] && ! kill -0 $(cat pid-$task) 2>/dev/null; do sleep 0.05; done\n"
        "done\n"
        "sleep 0.5",
    )
    twice = job.script("twice.sh", f"{job.tool} -q -o twice true\n{job.tool} -q -o twice echo")
    only_one = job.script("only_one", f"[ $SLURM_PROCID != 0 ] || {job.tool} -o only_one.d true")
    job.run(
        pmix=f"srun --mpi=pmix {job.tool} {in_turn}",
        pmi2=f"srun --mpi=pmi2 -m cyclic -n3 {job.tool} -o pmi2 true",
        failing=f"! srun {job.tool} sh -c 'exit $((SLURM_PROCID == 2 ? 7 : 0))'",
        openmp=f"srun -n2 {job.tool} -q -o openmp {openmp}",
        twice=f"srun {twice}",
        only_one=f"srun {only_one}",
        around=f"{job.tool} srun true",
        mixed=f"{job.tool} sh -c 'srun true; srun --mpi=pmi2 {job.greeter(MPICH)}'",
        mpirun=f"mpirun.mpich -n 4 {job.tool} true",
        lonely=f"srun --mpi=none {job.tool} -q -o lonely {job.greeter(MPICH)}",
        wrong_plugin=f"srun --mpi=pmix {job.tool} -o wrong_plugin {job.greeter(MPICH)}",
    )
    return job


def test_every_task_is_a_rank_and_none_waits(steps_without_mpi):
    result = steps_without_mpi.check_tasks("pmix")
    assert [(node["name"], node["ranks"]) for node in result["nodes"]] == [("n1", 2), ("n2", 2)]
    assert result["ranks"][3]["seconds"] >= 0.5 and not result["energy"]["at_least"]
    joules = [rank["joules"] for rank in result["ranks"]]
    assert result["energy"]["total_joules"] == pytest.approx(sum(joules), abs=1e-4)
    assert min(joules) > 0
    result = steps_without_mpi.check_tasks("pmi2", tasks=3)
    assert [rank["node"] for rank in result["ranks"]] == [0, 1, 0]


def test_a_failing_task_keeps_its_status(steps_without_mpi):
    assert "exit status 7" in notes(steps_without_mpi.check_tasks("failing"))
    assert "task 2: Exited with exit code 7" in steps_without_mpi.log("failing")


@pytest.mark.parametrize("name, tasks, threads", [("openmp", 2, 2), ("lonely", 4, 1)])
def test_tasks_keep_profiles_of_their_own(steps_without_mpi, name, tasks, threads):
    """Without a plugin of Slurm's, each process of MPICH is a job of one rank."""
    directory = steps_without_mpi.folder / name
    result = checked_report(directory)
    assert result["run"]["ranks"] == tasks and "task-N" in notes(result)
    assert result["run"]["complete"] and not result["energy"]["at_least"]
    for task in range(tasks):
        result = checked_report(directory / f"task-{task}")
        assert result["run"]["threads"] == threads and f"only process {task} of" in notes(result)


def test_tasks_that_call_wattpath_twice(steps_without_mpi):
    [second] = steps_without_mpi.folder.glob("twice-*")
    for directory, command in [(steps_without_mpi.folder / "twice", "true"), (second, "echo")]:
        result = checked_report(directory)["run"]
        assert (result["command"], result["ranks"], result["complete"]) == (command, 4, True)
    assert len(steps_without_mpi.warnings("twice")) == 1


@pytest.mark.parametrize(
    "name, words",
    [
        ("only_one.d", "no results from ranks 1-3"),
        ("around", "not the tasks that srun has started"),
        ("mpirun", "only rank 0's process"),
        ("wrong_plugin", "only process"),
    ],
)
def test_a_part_of_a_step_is_never_called_the_whole(steps_without_mpi, name, words):
    directory = steps_without_mpi.folder / name
    result = checked_report(directory if directory.exists() else steps_without_mpi.results(name))
    assert words in notes(result) and result["energy"]["at_least"]


def test_the_total_of_a_script_that_lacks_a_step(steps_without_mpi):
    assert checked_report(steps_without_mpi.results("mixed"))["energy"]["at_least"]
    [warning] = steps_without_mpi.warnings("mixed")
    assert "lacks the tasks of 1 step" in warning


def test_a_directory_never_costs_the_step(cluster, mpi):
    job = Job(cluster)
    srun, greeter = f"srun {PLUGINS[mpi]}", job.greeter(mpi)
    (job.folder / "closed").mkdir(0o755)
    run(WATTPATH, "run", "-o", job.folder / "old", "true")
    (job.folder / "old").chmod(0o777)
    before = sorted((job.folder / "old").iterdir())
    nowhere = "cd closed; unset HOME SLURM_SUBMIT_DIR"
    renamed = {
        "reused": f"{srun} {job.tool} -o old {greeter}",
        "both": f"{job.tool} -o old {srun} {job.tool} -o old {greeter}",
        "unwritable": f"mpirun.{mpi.name} -n 4 {job.tool} -o closed/out {greeter}",
        "read_only": f"cd closed; {srun} {job.tool} {greeter}",
    }
    job.run(**renamed, nowhere=f"{nowhere}; {srun} {job.tool} {greeter}")
    number = owner(job.results("reused"))["job_id"]
    assert job.results("reused") == job.folder / f"old-{number}.0"
    assert job.results("both") == job.folder / f"old-{number}"
    assert job.results("unwritable") == job.folder / f"out-{number}"
    assert job.results("read_only").parent == cluster.work
    for name in renamed:
        job.check_greeter(name)
        [warning] = job.warnings(name)
        assert warning.endswith(f"the results go to {job.results(name)}")
    assert sorted((job.folder / "old").iterdir()) == before
    [warning] = job.warnings("nowhere")
    assert "runs without being measured" in warning and SUMMARY not in job.log("nowhere")
    assert job.log("nowhere").count("hello from") == 3


def test_two_steps_at_once_and_a_job_that_one_submits(cluster):
    job = Job(cluster)
    meet = job.script("meet", "touch $1\nuntil [ -e a ] && [ -e b ]; do sleep 0.05; done")
    steps = [f"srun --overlap {job.tool} -o out {meet} {name} >{name}.log 2>&1" for name in "ab"]
    child = job.script("child", f"{job.tool} -o child.d true 2>child.log; touch done")
    submit = job.script("submit", f"[ $SLURM_PROCID != 0 ] || sbatch -n1 -N1 {child}")
    job.run(both=f"{steps[0]} & {steps[1]}; wait", submit=f"srun {submit}")
    commands = [job.check_tasks(name)["run"]["command"] for name in "ab"]
    assert commands == [f"{meet} a", f"{meet} b"]
    [warning] = job.warnings("a") + job.warnings("b")
    assert "is taken by another run" in warning
    cluster.wait_until((job.folder / "done").exists, "the second job has ended")
    result = checked_report(job.results("child"))
    assert result["run"]["complete"] and "the whole command" in notes(result)
    assert owner(job.results("child"))["step_id"] == "batch"


def test_array_tasks_and_a_requeued_job_share_one_name(cluster):
    job = Job(cluster)
    name = "$SLURM_ARRAY_TASK_ID-${SLURM_RESTART_COUNT:-0}"
    text = job.text([(name, f"srun {job.tool} -o out true")])
    again = (
        'if [ "$SLURM_ARRAY_TASK_ID$SLURM_RESTART_COUNT" = 1 ]; then\n'
        "  scontrol requeue $SLURM_JOB_ID; sleep 60\n"
        f"fi\ntouch {name}.done\n"
    )
    options = ["--parsable", "--array=1-2", "-N2", "-n2"]
    number = cluster.run("sbatch", *options, stdin=f"#!/bin/sh\n{text}{again}").stdout.strip()

    def is_held():
        states = cluster.run("squeue", "--noheader", f"--jobs={number}_1", "--format=%r").stdout
        return states == "BeginTime\n"

    def has_ended():
        return all((job.folder / f"{each}.done").exists() for each in ("1-1", "2-0"))

    # Slurm holds it for two minutes, and a node refuses it in the second in which it has ended.
    cluster.wait_until(is_held, "the first task is requeued")
    cluster.run("scontrol", "update", f"JobId={number}_1", "StartTime=now+2")
    cluster.wait_until(has_ended, "both tasks have ended")
    names = ["1-0", "1-1", "2-0"]
    assert len({job.results(each) for each in names}) == 3
    assert sum(len(job.warnings(each)) for each in names) == 2
    for each in names:
        job.check_tasks(each, tasks=2)
        found = owner(job.results(each))
        assert (found["array_job_id"], found["array_task_id"]) == (number, each[0])
        assert job.results(each).name == "out" or f"out-{number}_{each[0]}." in str(
            job.results(each)
        )


# The rest need no cluster.


@pytest.mark.parametrize(
    "mpi, variables, ending",
    [
        (OPENMPI, {"PBS_JOBID": "7.pbs.example"}, "7"),
        (MPICH, {"PBS_JOBID": "7[2].pbs.example"}, "7_2"),
        (MPICH, {"LSB_JOBID": "9", "LSB_JOBINDEX": "3"}, "9_3"),
    ],
    ids=["pbs", "pbs-array", "lsf-array"],
)
def test_pbs_and_lsf_get_other_names_too(mpi, variables, ending):
    run(WATTPATH, "run", "-o", "out", "true")
    Path("out").chmod(0o700)
    for name in [f"out-{ending}", f"out-{ending}-2"]:
        process = mpi.run(2, WATTPATH, "run", "-o", "out/", mpi.compile("greeter.c"), env=variables)
        assert process.stderr.count("wattpath: ") == 1
        assert f"Results  {Path(name).resolve()}\n" in process.stderr
        assert checked_report(name)["run"]["ranks"] == 2
        assert Path(name).stat().st_mode & 0o777 == 0o700
    assert checked_report("out")["run"]["command"] == "true"


def test_a_program_that_cannot_start_leaves_nothing():
    Path("orphan").write_text("#!/no/such/interpreter\n")
    Path("orphan").chmod(0o755)
    run(WATTPATH, "run", "-o", "out", "./orphan", env={"LSB_JOBID": "9"}, status=127)
    assert not Path("out").exists()
