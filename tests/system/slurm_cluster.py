"""A real Slurm with two nodes, in network, mount and PID namespaces of its own.

    with running_cluster() as cluster:
        cluster.run("srun", "-N2", "hostname")

Each node has a host name of its own, and made-up Cray counters that only root can read. Jobs run
as an ordinary user, in `cluster.work`. As a program, this file is the namespaces' first process.
It ends when its input closes, and the kernel then ends all the others.
"""

import contextlib
import os
import pwd
import select
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WATTS = {"n1": 100, "n2": 300}
CPUS_PER_NODE = 2
USER = "nobody"
NAMESPACES = ["--net", "--mount", "--pid", "--uts", "--ipc"]
DAEMONS_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=login(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n/slurmd.pid
SlurmdSpoolDir={folder}/%n/spool
SlurmdLogFile={folder}/%n-steps.log
TmpFS={folder}/%n/tmp
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
NodeName=n1 NodeAddr=127.0.0.1 Port=17001 CPUs={cpus}
NodeName=n2 NodeAddr=127.0.0.1 Port=17002 CPUs={cpus}
PartitionName=all Nodes=n1,n2 Default=YES State=UP
"""
ENERGY_PLUGIN = "AcctGatherEnergyType=acct_gather_energy/pm_counters"

# MPICH keeps to shared memory, even between the nodes: over UCX's TCP, its MPI_Finalize can hang.
MPI_TRANSPORTS = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp", "UCX_TLS": "self,sm"}


class Cluster:
    def __init__(self, folder, first_process):
        self.folder = folder
        self.work = folder / "work"
        self._first_process = first_process

    def visible(self, path):
        """A file of the build, where the ordinary user can reach it."""
        from harness import BUILD

        return self.folder / "build" / Path(path).relative_to(BUILD)

    def run(self, *command, env=None, **arguments):
        """Runs a command on the login node, as harness.run does."""
        from harness import run

        user = pwd.getpwnam(USER)
        variables = {
            "SLURM_CONF": self.folder / "slurm.conf",
            "HOME": self.work,
            "WATTPATH_SYSFS": self.folder / "quiet/sys",
        }
        return run(
            *("nsenter", f"--target={self._first_process}", *NAMESPACES),
            *("setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"),
            *("env", f"--chdir={self.work}", "--unset=TMPDIR", *command),
            env={**MPI_TRANSPORTS, **variables, **(env or {})},
            **arguments,
        )

    def batch(self, script, *options, **arguments):
        """Runs a batch job, which must succeed, and gives its output."""
        folder = Path(tempfile.mkdtemp(dir=self.work))
        folder.chmod(0o777)
        output, status = folder / "output", folder / "status"
        # sbatch --wait looks only every few seconds.
        ending = f"echo $? > {status}.new\nmv {status}.new {status}"
        text = f"#!/bin/bash\n(set -e\n{script}\n)\n{ending}\n"
        self.run("sbatch", f"--output={output}", *options, stdin=text, **arguments)
        self.wait_until(status.exists, "the batch job has ended")
        assert status.read_text() == "0\n", output.read_text()
        return output.read_text()

    @contextlib.contextmanager
    def hanging(self, folder):
        """On both nodes, a file system that never answers takes the place of the folder."""
        options = "fd=3,rootmode=40000,user_id=0,group_id=0,allow_other"
        script = f"exec 3<>/dev/fuse && mount -i -t fuse -o {options} none {folder} && echo && cat"
        with contextlib.ExitStack() as stack:
            for node in WATTS:
                daemon = (self.folder / node / "slurmd.pid").read_text().strip()
                words = ["nsenter", f"--target={self._first_process}", "--mount", "--pid"]
                words += ["nsenter", f"--target={daemon}", "--mount", "sh", "-c", script]
                mount = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                assert stack.enter_context(mount).stdout.readline()
            yield

    def programs(self):
        """The names of all that run in the cluster."""
        names = self.run("sh", "-c", "cat /proc/[0-9]*/comm", status=None)
        return set(names.stdout.split())

    def is_idle(self):
        states = self.run("sinfo", "--noheader", "--Node", "--format=%t", status=None)
        return states.stdout.split() == ["idle"] * len(WATTS)

    def wait_until(self, condition, what, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                logs = "".join(log.read_text()[-1000:] for log in self.folder.glob("*.log"))
                raise TimeoutError(f"not after {seconds} s: {what}\n{logs}")
            time.sleep(0.1)


def skip_unless_possible():
    import pytest

    for program in "munged slurmctld slurmd srun ip unshare nsenter setpriv".split():
        if not shutil.which(program, path=DAEMONS_PATH):
            pytest.skip(f"{program} is not installed")
    if os.geteuid() != 0:
        pytest.skip("Slurm's daemons need root")
    trial = subprocess.run(
        ["unshare", *NAMESPACES, "--fork", "--mount-proc", "true"], stderr=subprocess.PIPE
    )
    if trial.returncode != 0:
        pytest.skip(f"namespaces are not permitted: {trial.stderr.decode().strip()}")


@contextlib.contextmanager
def running_cluster(*settings):
    """`settings` are more lines for slurm.conf, such as ENERGY_PLUGIN."""
    from harness import BUILD

    skip_unless_possible()
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/var/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        text = CONFIGURATION.format(folder=folder, cpus=CPUS_PER_NODE)
        (folder / "slurm.conf").write_text(text + "".join(f"{line}\n" for line in settings))
        (folder / "slurm.conf").chmod(0o644)
        with subprocess.Popen(
            ["unshare", *NAMESPACES, "--kill-child", sys.executable, __file__, folder, BUILD],
            env={"PATH": DAEMONS_PATH, "SLURM_CONF": str(folder / "slurm.conf")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            first_process = process.stdout.readline()
            assert first_process, "the namespaces could not be set up"
            cluster = Cluster(folder, int(first_process))
            cluster.wait_until(cluster.is_idle, "the nodes are up")
            yield cluster


# The rest runs inside the namespaces.


def call(*command):
    subprocess.run([str(word) for word in command], check=True, stdout=sys.stderr)


def make_folders(folder, build):
    for name in ("state", "build", "sys", "work"):
        (folder / name).mkdir()
    (folder / "work").chmod(0o1777)
    for node in WATTS:
        for name in ("spool", "tmp", "cray", "sys"):
            (folder / node / name).mkdir(parents=True)
        (folder / node / "tmp").chmod(0o1777)
        call("mount", "-t", "tmpfs", "-o", "mode=700", "none", folder / node / "cray")
        (folder / node / "cray/pm_counters").mkdir()
    call("mount", "--bind", build, folder / "build")
    for scratch in ("/tmp", "/dev/shm"):
        call("mount", "-t", "tmpfs", "none", scratch)


def make_quiet_host(folder):
    """wattpath sees no sensor, and does not take the host's load for other jobs on the nodes."""
    (folder / "quiet/sys").mkdir(parents=True)
    (folder / "quiet/proc").mkdir()
    names = ["cpu", *(f"cpu{number}" for number in range(os.cpu_count() or 1))]
    (folder / "quiet/proc/stat").write_text("".join(f"{name}{' 0' * 10}\n" for name in names))


def make_room_in_sys(folder):
    call("mount", "--rbind", "/sys", folder / "sys")
    call("mount", "-t", "tmpfs", "-o", "mode=755", "none", "/sys")
    for entry in (folder / "sys").iterdir():
        if entry.name != "cray":
            Path("/sys", entry.name).symlink_to(entry)
    Path("/sys/cray").mkdir()


def make_network(folder):
    call("ip", "link", "set", "lo", "up")
    # With only 127.0.0.1, getaddrinfo finds no address at all.
    call("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    names = ["localhost", "login", *WATTS]
    (folder / "hosts").write_text("".join(f"127.0.0.1 {name}\n" for name in names))
    call("mount", "--bind", folder / "hosts", "/etc/hosts")
    call("hostname", "login")


def start_daemon(folder, name, *command):
    with open(folder / f"{name}.log", "a") as log:
        words = [str(word) for word in command]
        subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def start_daemons(folder):
    call("mungekey", "--create", f"--keyfile={folder}/munge.key")
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    start_daemon(folder, "munged", "munged", "-F", "-f", f"--socket={folder}/munge.socket", *files)
    deadline = time.monotonic() + 30
    while not (folder / "munge.socket").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    start_daemon(folder, "slurmctld", "slurmctld", "-D")
    for node in WATTS:
        # wattpath tells the nodes of one kernel apart by their folders of sensors.
        mounts = f"mount --bind {node}/cray /sys/cray; mount --bind {node}/sys quiet/sys"
        script = f"hostname {node}; {mounts}; exec slurmd -D -N {node}"
        start_daemon(folder, node, "unshare", "--uts", "--mount", "sh", "-ec", script)


def write_counters(folder):
    for node, watts in WATTS.items():
        counters = folder / node / "cray/pm_counters"
        texts = {"energy": f"{watts * time.monotonic():.0f} J", "power": f"{watts} W"}
        for name, text in texts.items():
            (counters / "new").write_text(text + "\n")
            (counters / "new").replace(counters / name)


def reap_orphans():
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def serve(folder, build):
    os.umask(0o022)
    # /proc is still the host's, and gives the number by which the host knows this process.
    number = os.readlink("/proc/self")
    call("mount", "-t", "proc", "none", "/proc")
    make_folders(folder, build)
    make_quiet_host(folder)
    make_room_in_sys(folder)
    make_network(folder)
    write_counters(folder)
    start_daemons(folder)
    print(number, flush=True)
    # The counters should keep time on a busy machine.
    with contextlib.suppress(PermissionError):
        os.nice(-10)
    while not select.select([sys.stdin], [], [], 0.02)[0]:
        write_counters(folder)
        reap_orphans()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), Path(sys.argv[2]))
