"""Each kind of sensor, against made-up /sys trees and stand-ins for the vendors' libraries."""

import os
import time
from pathlib import Path
from threading import Timer

import pytest
import sensor_nodes
from fake_sysfs import FakeSysfs
from harness import OPENMPI, WATTPATH, report, run
from sensor_nodes import FOUR_DIES, TWO_SOCKETS, assert_watts, listing, mean_watts, meric, stand_in
from test_energy import bound_by_permissions
from timing import comparing_times

NVML, ROCM_SMI, AMD_SMI = "libnvidia-ml.so.1", "librocm_smi64.so", "libamd_smi.so"


def bare(**variables):
    return {**FakeSysfs("sys").environment, **variables}


def beside(measured):
    seconds = measured["run"]["seconds"]
    return {
        c["name"]: c["beside_joules"] / seconds for c in measured["counters"] if c["beside_joules"]
    }


@pytest.mark.parametrize(
    "node, job_watts, total_watts",
    [("intel", 120, 340), ("amd", 150, 300), ("grace", 120, 350), ("cray", 700, 2000)],
)
def test_no_joule_counts_twice(node, job_watts, total_watts):
    with FakeSysfs("sys") as sysfs:
        getattr(sensor_nodes, node)(sysfs)
        for cpu in range(4, os.cpu_count()):
            sysfs.place_cpu(cpu, 0)
        variables = {**sysfs.environment, "SCOREP_METRIC_PLUGINS": "meric_plugin"}
        command = ["taskset", "-c", 0, WATTPATH, "run", "-o", "out", "sleep", 1]
        run(*command, env={**variables, sensor_nodes.MERIC: "TOTAL:TOTAL"})
    measured = report("out")
    assert measured["energy"]["measured"] and not measured["gaps"]
    watts = measured["energy"]["joules"] / measured["run"]["seconds"]
    with comparing_times():
        assert watts == pytest.approx(job_watts, rel=0.02)
    assert_watts(mean_watts(measured), {"TOTAL:TOTAL": total_watts}, rel=0.02)


def test_gpus_and_the_node_appear_in_the_report():
    with FakeSysfs("sys") as sysfs:
        sensor_nodes.cray(sysfs)
        process = run(WATTPATH, "run", "-o", "out", "sleep", 1, env=sysfs.environment)
    assert_watts(beside(report("out")), {"node": 2000, "accel-0": 1000})
    assert "Beside   node" in process.stderr


def test_grace_rails():
    sysfs = FakeSysfs("sys")
    sensor_nodes.grace(sysfs)
    watts, text = listing(sysfs.environment)
    rails = {"module-0": 350, "package-0": 120, "package-0/cpu": 90, "package-0/sysio": 10}
    assert_watts(watts, rails)
    assert "already in package-0" in text
    gpu = "HWMON:GPU_Power_Socket_0"
    assert_watts(mean_watts(meric(sysfs.environment, gpu)[1]), {gpu: 230})


def perf_events(sysfs, unit, number, events):
    sysfs.write(f"bus/event_source/devices/{unit}/type", number)
    for name, config in events.items():
        sysfs.write(f"bus/event_source/devices/{unit}/events/{name}", f"event={config:#04x}")
        sysfs.write(
            f"bus/event_source/devices/{unit}/events/{name}.scale", "2.3283064365386962890625e-10"
        )


def msr_devices(cpus):
    for cpu in range(cpus):
        Path(f"dev/cpu/{cpu}").mkdir(parents=True)
        Path(f"dev/cpu/{cpu}/msr").touch()


def test_the_first_way_to_rapl_that_is_permitted():
    with FakeSysfs("sys") as sysfs:
        sysfs.processor("Intel", 6, 0x55, TWO_SOCKETS[:2])
        zone = sysfs.zone("intel-rapl:0", "package-0", 55)
        perf_events(sysfs, "power", 20, {"energy-pkg": 2, "energy-ram": 3, "energy-psys": 5})
        msr_devices(2)
        env, prefix = {**sysfs.environment, **stand_in("kernel")}, bound_by_permissions()
        assert_watts(listing(env, prefix=prefix)[0], {"package-0": 55})

        zone.path.chmod(0)
        watts, text = listing(env, prefix=prefix)
        assert_watts(watts, {"package-0": 100, "package-0/dram": 20, "psys": 250})
        assert text.startswith("RAPL (perf_event)")

        watts, text = listing({**env, "STAND_IN": "paranoid"}, prefix=prefix)
        assert_watts(watts, {"package-0": 100, "package-0/dram": 20, "package-0/core": 70})
        assert text.startswith("RAPL (MSR)") and "administrator" not in text

        watts, text = listing({**env, "STAND_IN": "only units listed"}, "--sensors", "msr")
        assert not watts and "msr-safe" in text

        Path("dev/cpu/0/msr").chmod(0)
        watts, text = listing({**env, "STAND_IN": "paranoid"}, prefix=prefix)
        assert not watts and "msr-safe" in text and "is estimated" in text


def test_amds_registers():
    sysfs = FakeSysfs("sys")
    sysfs.processor("AMD", 0x19, 1, FOUR_DIES)
    msr_devices(4)
    cores = {f"package-{package}/core-{core}": 5 for package in (0, 1) for core in (0, 1)}
    watts, _ = listing({**sysfs.environment, **stand_in("kernel")})
    assert_watts(watts, {"package-0": 150, "package-1": 150, **cores})


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_a_cores_energy_belongs_to_the_thread_on_it():
    sysfs = FakeSysfs("sys")
    sysfs.processor("AMD", 0x19, 1, TWO_SOCKETS[:2])
    perf_events(sysfs, "power", 20, {"energy-pkg": 2})
    perf_events(sysfs, "power_core", 21, {"energy-core": 1})
    tool = ["env", f"LD_PRELOAD={stand_in('kernel')['LD_PRELOAD']}", WATTPATH, "run", "-o", "out"]
    command = [*tool, OPENMPI.compile("sleeper.c"), 1000, 1000]
    pinned = ["taskset", "-c", 0, *command, ":", "-n", 1, "taskset", "-c", 1, *command]
    OPENMPI.run(1, *pinned, env=sysfs.environment)
    measured = report("out")
    # The cores use 40 and 10 W, and share the package's other 50.
    watts = [rank["joules"] / measured["run"]["seconds"] for rank in measured["ranks"]]
    with comparing_times():
        assert watts == pytest.approx([65, 35], rel=0.03)


def test_a64fx():
    sysfs = FakeSysfs("sys")
    sysfs.processor("Intel", 0, 0, [(0, 0)] * 50)
    (sysfs.root / "devices/system/cpu/modalias").unlink()
    sysfs.write("devices/system/cpu/cpu0/regs/identification/midr_el1", "0x00000000461f0010")
    env = {**sysfs.environment, **stand_in("kernel")}
    _, measured = meric(env, "A64FX:TOTAL,A64FX:EA_CORE_7,a64fx:ea_mem_3")
    total = 48 * 2 + 4 * 4 + 4 * 8
    assert_watts(
        mean_watts(measured), {"A64FX:TOTAL": total, "A64FX:EA_CORE_07": 2, "A64FX:EA_MEM_3": 8}
    )
    with comparing_times():
        assert measured["energy"]["joules"] == pytest.approx(
            total * measured["run"]["seconds"], rel=0.1
        )
    assert "perf_event_paranoid" in listing({**env, "STAND_IN": "paranoid"})[1]
    watts, text = listing({**env, "STAND_IN": "multiplexed"})
    assert not watts and "package-0 unreadable" in text


@pytest.mark.parametrize(
    "source, file, case, watts, words",
    [
        ("nvml", NVML, "", {"gpu-0": 200, "gpu-1": 300}, "in the total if used"),
        ("nvml", NVML, "pascal", {"gpu-0": 200, "gpu-1": 300}, ""),
        (
            "nvml",
            NVML,
            "superchip",
            {"gpu-0": 200, "gpu-0/memory": 40, "module-0": 350},
            "in module-0",
        ),
        ("nvml", NVML, "forbidden", {"gpu-0": 200}, "GPU 1 is not permitted"),
        ("nvml", NVML, "no driver", {}, "the driver is not loaded"),
        ("amd_gpu", ROCM_SMI, "", {"amd-gpu-0": 400}, "already in amd-gpu-0"),
        ("amd_gpu", ROCM_SMI, "frozen until restarted", {"amd-gpu-0": 400}, ""),
        ("amd_gpu", ROCM_SMI, "guest", {"amd-gpu-0": 400}, ""),
        ("amd_gpu", ROCM_SMI, "no driver", {}, "needs the amdgpu driver"),
        ("amd_gpu", AMD_SMI, "", {"amd-gpu-0": 400}, "AMD SMI amd-gpu-0"),
        ("amd_gpu", AMD_SMI, "guest", {}, "GPU 0 gives neither energy nor power"),
        (
            "hdeem",
            "libhdeem.so",
            "",
            {"node": 350, "node/CPU0": 120, "node/DDR_1": 30},
            "hdeem: stop",
        ),
        ("hdeem", "libhdeem.so", "newer", {}, "release 3.0.1"),
        ("hdeem", "libhdeem.so", "no controller", {}, "did not answer"),
        ("likwid", "liblikwid.so", "", {"package-0": 120, "package-0/dram": 20}, "is measured"),
        ("likwid", "liblikwid.so", "zen 3", {"package-0": 120}, ""),
        ("likwid", "liblikwid.so", "zen 4 in 5.4", {"package-0": 120}, ""),
        ("likwid", "liblikwid.so", "zen 5 in 5.5", {"package-0": 120}, ""),
        ("likwid", "liblikwid.so", "no memory counter", {"package-0": 120}, ""),
        ("likwid", "liblikwid.so", "unknown processor", {}, "LIKWID finds no RAPL"),
        ("likwid", "liblikwid.so", "no daemon", {}, "setuid"),
        ("hdeem", NVML, "", {}, "The library has no nvmlInit_v2"),
    ],
)
def test_vendor_libraries(source, file, case, watts, words):
    found, text = listing(bare(**stand_in(source, file), STAND_IN=case))
    assert_watts(found, watts)
    assert words in text and (source != "likwid" or "not advancing" not in text)


def test_likwids_unit_for_memory_is_not_trusted():
    sysfs = FakeSysfs("sys")
    sysfs.processor("Intel", 6, 0x8F, TWO_SOCKETS[:2])
    library = stand_in("likwid", "liblikwid.so")
    watts, _ = listing({**sysfs.environment, **library, "STAND_IN": "sapphire rapids in 5.3"})
    assert_watts(watts, {"package-0": 120, "package-0/dram": 20})


def test_somebody_elses_hdeem_collection_is_left_alone():
    watts, text = listing(bare(**stand_in("hdeem", "libhdeem.so"), STAND_IN="in use"))
    assert_watts(watts, {"node": 350, "node/CPU0": 120, "node/DDR_1": 30})
    assert "hdeem: " not in text


def test_a_library_that_exits_does_not_end_the_job():
    env = bare(**stand_in("likwid", "liblikwid.so"), STAND_IN="no daemon")
    _, measured = OPENMPI.profile(2, "out", OPENMPI.compile("sleeper.c"), env=env)
    assert measured["run"]["complete"] and not measured["energy"]["measured"]


def test_a_gpu_that_is_lost_leaves_a_named_gap():
    env = bare(**stand_in("nvml", NVML), STAND_IN="lost")
    process, measured = OPENMPI.profile(2, "out", OPENMPI.compile("sleeper.c"), 2500, env=env)
    assert [(gap["counter"], gap["reason"]) for gap in measured["gaps"]] == [
        ("gpu-0", "could not be read")
    ]
    assert_watts(beside(measured), {"gpu-1": 300})
    assert "Gap in the energy readings: gpu-0" in process.stderr


def test_a_counter_that_is_reset_leaves_a_named_gap():
    with FakeSysfs("sys") as sysfs:
        sysfs.write("class/hwmon/hwmon0/name", "amd_energy")
        sysfs.write("class/hwmon/hwmon0/energy1_label", "Esocket0")
        counter = sysfs.counter("class/hwmon/hwmon0/energy1_input", 100, start_joules=9000)
        reset = Timer(0.7, lambda: setattr(counter, "form", lambda uj: str(uj - 9000 * 10**6)))
        reset.start()
        begin = time.monotonic()
        process, measured = meric(sysfs.environment, "HWMON:Esocket_0", seconds=1.5)
        most = counter.joules_between(begin, time.monotonic())
    assert [gap["reason"] for gap in measured["gaps"]] == ["was reset"]
    assert measured["energy"]["at_least"] and measured["energy"]["joules"] < most
    with comparing_times():
        assert measured["energy"]["joules"] > 130
    assert "gap: package-0 was reset" in process.stderr


def test_choosing_sensors():
    with FakeSysfs("sys") as sysfs:
        sensor_nodes.amd(sysfs)
        assert listing(sysfs.environment, "--sensors", " HWMON, ")[1].startswith("hwmon")
        assert not listing(sysfs.environment, "--sensors", "none")[0]
    for command in (["sensors", "--sensors", "rpal"], ["run", "--sensors", "rpal", "true"]):
        assert "'rpal' is none of the sensors" in run(WATTPATH, *command, status=2).stderr
