"""Several hosts, long runs and many ranks."""

import contextlib
import os
import shlex
from pathlib import Path

import pytest
from fake_sysfs import FakeSysfs
from harness import BASE_ENVIRONMENT, BUILD, MPICH, OPENMPI, WATTPATH, need, report, run
from mpi_jobs import YIELDING, profile
from sensor_nodes import assert_watts
from test_cli_launchers import write_script
from test_trace import export, need_namespace, select
from timing import comparing_times

WATTS = {"10.9.0.11": 50, "10.9.0.12": 100, "10.9.0.13": 200}

# All of it lies in a namespace of its own, and goes when the job ends.
NETWORK = """set -e
mount -t tmpfs none /run
ip link set lo up
ip link add net0 type bridge
ip address add 10.9.0.1/24 dev net0
ip link set net0 up
for host in {hosts}; do
    ip netns add $host
    ip link add to${{host##*.}} master net0 type veth peer name net0 netns $host
    ip link set to${{host##*.}} up
    ip -n $host address add $host/24 dev net0
    ip -n $host link set net0 up
    ip -n $host link set lo up
done
hostname 10.9.0.1
exec "$@"
"""
REMOTE_SHELL = """while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1; shift
exec env -i PATH="$PATH" HOME="$HOME" {variables} WATTPATH_SYSFS={folder}/$host \\
    ip netns exec $host unshare --uts --ipc --time --monotonic ${{host##*.}}00000 --fork \\
    sh -c "hostname $host && mount -t tmpfs none /dev/shm && $*"
"""
OVER_THE_BRIDGE = {
    "OMPI_MCA_btl_tcp_if_include": "net0",
    "OMPI_MCA_oob_tcp_if_include": "net0",
    "OMPI_MCA_pml": "ob1",
    "UCX_TLS": "self,tcp",
    "UCX_NET_DEVICES": "net0",
    **YIELDING,
}


def run_on_hosts(mpi, ranks_of_each, *command):
    need("ip")
    as_root = ["--map-root-user"] if os.geteuid() else []
    private = need_namespace(*as_root, "--net", "--mount", "--uts", "--time", "--fork")
    variables = [f"{name}={value}" for name, value in (BASE_ENVIRONMENT | OVER_THE_BRIDGE).items()]
    text = REMOTE_SHELL.format(variables=shlex.join(variables), folder=shlex.quote(os.getcwd()))
    shell = write_script("remote-shell", text)
    if mpi.name.startswith("openmpi"):
        options = ["--mca", "plm_rsh_agent", shell, "--mca", "plm_rsh_no_tree_spawn", 1, "--host"]
    else:
        options = ["-launcher", "ssh", "-launcher-exec", shell, "-localhost", "10.9.0.1", "-hosts"]
    hosts = ",".join(f"{host}:{count}" for host, count in zip(WATTS, ranks_of_each))
    network = write_script("network", NETWORK.format(hosts=" ".join(WATTS)))
    launcher = [*mpi.launcher(sum(ranks_of_each)), *options, hosts]
    # MPICH's launcher would put the harness's value in place of each host's own.
    return run(
        *private, network, "env", "-uWATTPATH_SYSFS", *launcher, *command, env=OVER_THE_BRIDGE
    )


def test_hosts_with_their_own_network_sensors_and_clocks(mpi):
    with contextlib.ExitStack() as stack:
        for host, watts in WATTS.items():
            stack.enter_context(FakeSysfs(host)).zone("intel-rapl:0", "package-0", watts)
        tool = [WATTPATH, "run", "-q", "--trace", "-o", Path("out").resolve()]
        process = run_on_hosts(mpi, (2, 1, 1), *tool, mpi.compile("mpi/hosts.c"))
    _, hosts, clocks, tool_threads = zip(*sorted(map(str.split, process.stdout.splitlines())))
    assert list(hosts) == ["10.9.0.11", *WATTS]
    assert int(clocks[3]) - int(clocks[0]) == pytest.approx(200000, abs=100)
    measured = report("out")
    # On each node, one reads the sensors and one takes checkpoints. Each rank has two for perf.
    of_each = 2 if measured["sampling"]["engine"] == "perf" else 0
    assert [int(count) - of_each for count in tool_threads] == [2, 0, 2, 2]

    seconds = measured["run"]["seconds"]
    assert measured["run"]["complete"] and measured["energy"]["measured"]
    watts = {node["name"]: node["joules"] / seconds for node in measured["nodes"]}
    assert_watts(watts, WATTS, rel=0.02)
    with comparing_times():
        assert measured["energy"]["joules"] == pytest.approx(
            sum(WATTS.values()) * seconds, rel=0.02
        )

    rows, _ = export()
    sent = {(r["rank"], r["to"], r["to_tag"]): r["begin"] for r in select(rows, name="MPI_Send")}
    taken = {(r["from"], r["rank"], r["from_tag"]): r["end"] for r in select(rows, name="MPI_Recv")}
    assert len(sent) == 4 * 3 * 20 and sent.keys() == taken.keys()
    assert not [message for message in sent if taken[message] < sent[message]]


# Tables of a fixed size become resident page by page, and each thread has its own. The limits leave
# room for that, but not for malloc's smallest block, 32 bytes, for each further piece of work.
GROWTH_LIMITS_KIB = {(10000, 0, 0): 256, (0, 1000, 0): 256, (0, 0, 5000): 768}


@pytest.mark.parametrize("nodes", ["aa", "ab"])
@pytest.mark.parametrize("amounts", GROWTH_LIMITS_KIB, ids=str)
def test_memory_stays_flat_over_ten_times_the_work(nodes, amounts):
    mpi = OPENMPI if amounts[2] else MPICH
    program = mpi.compile("../../bench/growth.c")
    # The samples' tables fill with time, and not with work. So comes the first checkpoint's buffer.
    options = ["--sample-rate", 1, "--checkpoint", 0]
    process, measured = profile(mpi, nodes, program, *amounts, options=options)
    assert measured["mpi"]["MPI_Isend"]["calls"] == 2 * 10 * sum(amounts)
    (_, _, before_kib), (_, _, after_kib) = map(str.split, process.stdout.splitlines())
    assert int(before_kib) > 0
    assert int(after_kib) - int(before_kib) < GROWTH_LIMITS_KIB[amounts]


def test_a_report_of_many_ranks_adds_them_all_up():
    run(BUILD / "bench" / "many_ranks", "out", 10_000)
    measured = report("out")
    assert (measured["run"]["ranks"], measured["run"]["nodes"]) == (10_000, 100)
    assert measured["energy"]["joules"] == pytest.approx(10_000 * 2 * 490)
    assert measured["efficiency"]["time"]["parallel"] == pytest.approx(0.6999)
    assert len(run(WATTPATH, "report", "out").stdout.splitlines()) < 50


def test_the_estimate_of_overhead_follows_the_calls_and_is_labelled():
    program = OPENMPI.compile("../../bench/growth.c")
    foreground = []
    for messages in 100, 10000:
        process, measured = profile(OPENMPI, "aa", program, messages, 0, 0)
        overhead = measured["overhead"]
        foreground.append(overhead["estimated_seconds"] - overhead["background_seconds"])
        assert overhead["background_seconds"] > 0 and "by wattpath's own estimate" in process.stderr
    assert 20 < foreground[1] / foreground[0] < 500


def test_calls_count_the_same_when_nothing_else_is_measured(mpi):
    def figures(*options):
        _, measured = profile(mpi, "aa", mpi.compile("trace_scenes.c"), "messages", options=options)
        steady = {n: c for n, c in measured["mpi"].items() if "Test" not in n and "probe" not in n}
        assert all(call["seconds"] > 0 for call in steady.values())
        return {n: (c["calls"], c["bytes"]) for n, c in steady.items()}, measured["traffic"]

    assert figures("--measure", "mpi") == figures()
