"""Which GPUs are a job's, and its part of them, against stand-ins for the vendors' libraries."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import sensor_nodes
from fake_sysfs import FakeSysfs
from harness import LIBRARIES, MPICH, OPENMPI, ROOT, WATTPATH, compile_program, run
from report_schema import checked_report
from sensor_nodes import listing, stand_in

NVML, ROCM_SMI, AMD_SMI = "libnvidia-ml.so.1", "librocm_smi64.so", "libamd_smi.so"
MI250, MI300A, MI300X = "0x740c", "0x74a0", "0x74a1"


@pytest.fixture(autouse=True)
def nothing_allotted(monkeypatch):
    for name in list(os.environ):
        if name.endswith("_VISIBLE_DEVICES") or name.startswith(("SLURM_", "CUDA_")):
            monkeypatch.delenv(name)


def nvidia(case="", **variables):
    return {**stand_in("nvml", NVML), "STAND_IN": case, "STAND_IN_GPUS": "0123", **variables}


def amd(case="", library=ROCM_SMI, **variables):
    return {**stand_in("amd_gpu", library), "STAND_IN": case, **variables}


def put_on_bus(sysfs, driver, buses, **files):
    for bus in buses:
        sysfs.write(f"bus/pci/drivers/{driver}/0000:{bus}:00.0/uevent", "")
        for name, content in files.items():
            sysfs.write(f"bus/pci/devices/0000:{bus}:00.0/{name}", content)


def rank(uses=None, **variables):
    """The words before a program that have it use devices, each with a load in percent."""
    lines = [f"echo $$ {load} >> users-{device};" for device, load in (uses or {}).items()]
    settings = [f"{name}={value}" for name, value in variables.items()]
    return ["env", *settings, "sh", "-c", " ".join([*lines, 'exec "$@"']), "sh"]


def add_stranger(device, load, pid=None):
    with open(f"users-{device}", "a") as users:
        print(pid or os.getpid(), load, file=users)


def job(env, *ranks, mpi=MPICH, source="sleeper.c"):
    preload = ["env", f"LD_PRELOAD={LIBRARIES}/libwattpath.so"]
    program = [*preload, mpi.compile(source), 300]
    command = [word for own in ranks for word in [":", "-n", 1, *own, *program]]
    shutil.rmtree("out", ignore_errors=True)
    mpi.run(1, *command[3:], env={**env, "WATTPATH_OUTPUT": "out"})
    return checked_report("out")


def parts(measured):
    """The job's part of each GPU that it used, by the GPU's bus."""
    assert all(gpu["counter_joules"] > 0 for gpu in measured["gpus"])
    found = {g["pci"][5:7]: g["joules"] / g["counter_joules"] for g in measured["gpus"]}
    assert len(found) == len(measured["gpus"])
    return pytest.approx(found, abs=1e-3)


def names(measured):
    return sorted(counter["name"] for counter in measured["counters"])


def notes_with(measured, words):
    return [note for note in measured["notes"] if words in str(note)]


def test_two_of_four_gpus_are_in_the_total():
    add_stranger(0, 90)
    measured = job(nvidia(), rank({1: 100}), rank({3: 0}))
    busy, idle = measured["gpus"]
    assert parts(measured) == {"a1": 1, "a3": 1}
    assert (busy["name"], busy["uuid"][:12], busy["shared"]) == ("gpu-1", "GPU-10c0ffee", False)
    assert (busy["busy_share"], busy["idle_joules"], idle["busy_share"]) == (1, 0, 0)
    assert 0.5 * idle["joules"] < idle["idle_joules"] <= idle["joules"]
    energy, seconds = measured["energy"], measured["run"]["whole_seconds"]
    assert busy["joules"] + idle["joules"] - 1e-3 < energy["gpu_joules"] < 800 * (seconds + 0.2)
    assert energy["total_joules"] > energy["gpu_joules"] and not energy["apportioned"]
    assert len(Path("nvml-starts").read_text().split()) == 1


@pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_each_rank_sees_only_its_own_gpu(mpi):
    ranks = [rank({gpu: 50}, STAND_IN_GPUS=gpu) for gpu in (3, 1, 3)]
    measured = job(nvidia(CUDA_VISIBLE_DEVICES=0), *ranks, mpi=mpi)
    assert parts(measured) == {"a1": 1, "a3": 1}
    found = {gpu["name"]: (gpu["pci"], gpu["busy_share"]) for gpu in measured["gpus"]}
    assert found == {"gpu-0": ("0000:a1:00.0", 0.5), "gpu-1": ("0000:a3:00.0", 1)}
    assert names(measured) == ["gpu-0", "gpu-1"]


def test_ranks_whose_device_files_differ():
    ranks = []
    for gpu in (0, 2):
        put_on_bus(FakeSysfs(f"{gpu}/sys"), "nvidia", ["a0", "a1", "a2", "a3"])
        Path(f"{gpu}/dev").mkdir()
        Path(f"{gpu}/dev/nvidia{gpu}").touch()
        ranks.append(rank(STAND_IN_GPUS=gpu, WATTPATH_SYSFS=Path(f"{gpu}/sys").resolve()))
    assert parts(job(nvidia("no lists"), *ranks)) == {"a0": 1, "a2": 1}


def test_a_reader_that_hangs_in_another_rank_costs_its_gpu_and_one_note():
    ranks = [rank({gpu: 50}, STAND_IN_GPUS=gpu, STAND_IN="hung at the start") for gpu in (1, 2)]
    last = rank({3: 50}, STAND_IN_GPUS=3)
    measured = job(nvidia(CUDA_VISIBLE_DEVICES=0), rank({0: 50}, STAND_IN_GPUS=0), *ranks, last)
    assert measured["run"]["complete"] and parts(measured) == {"a0": 1, "a3": 1}
    assert len(notes_with(measured, "NVML did not answer in rank")) == 1


def test_only_the_first_rank_keeps_sockets_and_only_to_readers_that_add_a_gpu():
    ranks = [rank(STAND_IN_GPUS=gpu) for gpu in (0, 1, 1)]
    job(nvidia(CUDA_VISIBLE_DEVICES=0), *ranks, source="sensors/count_sockets.c")
    assert [Path(f"sockets-{number}").read_text() for number in range(3)] == ["2", "0", "0"]


def test_a_job_that_uses_no_gpu_is_charged_none():
    measured = job(nvidia(), rank())
    assert not measured["gpus"] and measured["energy"]["gpu_joules"] == 0
    assert len(measured["counters"]) == 4


def test_a_descendant_of_a_plain_command():
    script = "sh -c 'echo $$ 100 >> users-2; sleep 0.6'; true"
    run(WATTPATH, "run", "-o", "out", "sh", "-c", script, env=nvidia(CUDA_VISIBLE_DEVICES="1,2"))
    assert parts(checked_report("out")) == {"a2": 1}


@pytest.mark.parametrize("case", ["mps", "graphics", "old driver"])
def test_the_other_lists_of_processes(case):
    env = nvidia(case)
    if case == "old driver":
        old = compile_program("gcc", "sensors/nvml.c", "-shared", "-fPIC", "-DOLD_DRIVER")
        shutil.copy(old, f"lib/{NVML}")
    add_stranger(2, 0)
    assert parts(job(env, rank({2: 0}))) == {"a2": 0.5}


@pytest.mark.parametrize(
    "case, uses, visible, expected",
    [
        ("no lists", {}, "2,0", {"a1": 1, "a3": 1}),
        ("container", {3: 50}, "GPU-30c0", {"a3": 1}),
        ("", {}, "0,1", {"a1": 1}),
    ],
)
def test_if_no_list_shows_the_job_its_allotted_gpus_count(case, uses, visible, expected):
    add_stranger(2, 50)
    env = nvidia(case, STAND_IN_GPUS="123", CUDA_VISIBLE_DEVICES=visible)
    assert parts(job(env, rank(uses))) == expected


def test_numbers_name_mixed_products_only_in_the_order_of_the_bus():
    env = nvidia("mixed", CUDA_VISIBLE_DEVICES=1)
    assert not job(env, rank())["gpus"]
    assert parts(job(env, rank(CUDA_DEVICE_ORDER="PCI_BUS_ID"))) == {"a1": 1}


@pytest.mark.parametrize("case, part", [("", 0.25), ("pascal", 0.5)])
def test_a_shared_gpu_goes_by_load_or_else_by_processes(case, part):
    add_stranger(1, 60)
    measured = job(nvidia(case), rank({1: 20}))
    assert parts(measured) == {"a1": part}
    (gpu,) = measured["gpus"]
    assert gpu["shared"] and gpu["idle_joules"] is None and measured["energy"]["apportioned"]
    assert gpu["busy_share"] == pytest.approx(0.8)


def test_a_display_server_is_no_other_job():
    shutil.copy(shutil.which("sleep"), "Xorg")
    with subprocess.Popen(["./Xorg", "100"]) as server:
        try:
            add_stranger(1, 0, server.pid)
            assert parts(job(nvidia(), rank({1: 0}))) == {"a1": 1}
        finally:
            server.kill()


def test_a_mig_instance_has_its_slices_of_a_shared_gpu():
    add_stranger(8, 50)
    assert parts(job(nvidia("mig"), rank({9: 50}))) == {"a0": 3 / 7}


def test_each_superchip_has_its_own_module():
    sysfs = FakeSysfs("sys")
    sysfs.processor("Intel", 0, 0, [(0, 0), (1, 0)])
    put_on_bus(sysfs, "nvidia", ["a0"], local_cpulist=0)
    put_on_bus(sysfs, "nvidia", ["a1"], local_cpulist=1)
    env = {**nvidia("superchip", CUDA_VISIBLE_DEVICES=0), **sysfs.environment}
    measured = job(env, *[rank({gpu: 50}, STAND_IN_GPUS=gpu) for gpu in (1, 0)])
    assert names(measured) == ["gpu-0", "gpu-1", "module-0", "module-1"]
    assert parts(measured) == {"a0": 1, "a1": 1}
    assert not any(c["charged_joules"] for c in measured["counters"] if "module" in c["name"])


@pytest.mark.parametrize("library", [ROCM_SMI, AMD_SMI])
def test_the_partitions_of_an_mi300_count_once(library):
    add_stranger(7, 50)
    env = amd("mi300", library, STAND_IN_GPUS="01234567")
    measured = job(env, rank({1: 100, 2: 100, 4: 50}))
    assert names(measured) == ["amd-gpu-0", "amd-gpu-4"]
    assert parts(measured) == {"c0": 1, "c1": 0.25}
    assert measured["gpus"][0]["busy_share"] == 0.5


def test_partitions_that_no_rank_sees_are_not_charged():
    sysfs = FakeSysfs("sys")
    put_on_bus(sysfs, "amdgpu", ["c0"], device=MI300X, current_compute_partition="QPX")
    env = {**amd("mi300", ROCR_VISIBLE_DEVICES=0), **sysfs.environment}
    ranks = [rank({device: 50}, STAND_IN_GPUS=device) for device in (1, 2)]
    assert parts(job(env, *ranks)) == {"c0": 0.5}


def test_the_second_die_of_an_mi250_is_use_of_its_card():
    assert parts(job(amd(STAND_IN_GPUS="0123"), rank({3: 50}))) == {"c2": 1}


def test_the_dies_of_an_mi250_in_different_ranks():
    sysfs = FakeSysfs("sys")
    put_on_bus(sysfs, "amdgpu", [f"c{device}" for device in range(6)], device=MI250)
    env = {**amd(ROCR_VISIBLE_DEVICES=0), **sysfs.environment}
    measured = job(env, *[rank({device: 50}, STAND_IN_GPUS=device) for device in (1, 0, 2, 5)])
    assert parts(measured) == {"c0": 1, "c2": 0.5}
    assert len(notes_with(measured, "has no counter that the job can read")) == 1


def test_hip_counts_in_the_drivers_order_and_within_rocrs_choice():
    env = amd("reversed", STAND_IN_GPUS="0246")
    allotted = rank(ROCR_VISIBLE_DEVICES="3,1", HIP_VISIBLE_DEVICES=1)
    assert parts(job(env, allotted)) == {"c4": 1}


def test_an_mi300a_is_one_package():
    with FakeSysfs("sys") as sysfs:
        put_on_bus(sysfs, "amdgpu", ["c0"], device=MI300A)
        sysfs.zone("intel-rapl:0", "package-0", 400)
        measured = job({**amd("mi300", STAND_IN_GPUS=0), **sysfs.environment}, rank({0: 50}))
    assert names(measured) == ["amd-gpu-0"] and measured["counters"][0]["counted_joules"] > 0
    assert measured["energy"]["measured"] and measured["energy"]["gpu_joules"] == 0


def cray_with_four_gpus(sysfs):
    sensor_nodes.cray(sysfs)
    for number in (1, 2, 3):
        sysfs.write(f"cray/pm_counters/accel{number}_power", "300 W")
    return [f"accel-{number}" for number in range(4)]


@pytest.mark.parametrize("in_sight", ["2", "0123"])
def test_crays_counters_show_unless_the_library_has_as_many(in_sight):
    with FakeSysfs("sys") as sysfs:
        accelerators = cray_with_four_gpus(sysfs)
        env = {**nvidia(STAND_IN_GPUS=in_sight, SLURM_GPUS_ON_NODE=4), **sysfs.environment}
        measured = job(env, rank({2: 50}))
    shown = [name for name in names(measured) if name in accelerators]
    assert shown == (accelerators if in_sight == "2" else [])
    assert [gpu["pci"] for gpu in measured["gpus"]] == ["0000:a2:00.0"]


@pytest.mark.parametrize("allocated", ["0,1", "0,1,2,3"])
def test_crays_counters_alone_count_only_if_the_job_has_them_all(allocated):
    with FakeSysfs("sys") as sysfs:
        accelerators = cray_with_four_gpus(sysfs)
        measured = job(sysfs.environment, rank(SLURM_JOB_GPUS=allocated))
    charged = [gpu["name"] for gpu in measured["gpus"]]
    assert charged == ([] if allocated == "0,1" else accelerators)


def test_hwmon_repeats_only_the_gpu_with_its_address():
    sysfs = FakeSysfs("sys")
    (sysfs.root / "class/hwmon").mkdir(parents=True)
    for number, bus in enumerate(["c0", "c2"]):
        folder = f"devices/pci0000:b0/0000:b0:01.1/0000:{bus}:00.0/hwmon/hwmon{number}"
        sysfs.write(f"{folder}/name", "amdgpu")
        sysfs.write(f"{folder}/power1_average", 400 * 10**6)
        (sysfs.root / f"class/hwmon/hwmon{number}").symlink_to(sysfs.root / folder)
    measured = job({**amd(STAND_IN_GPUS=2), **sysfs.environment}, rank({2: 50}))
    assert names(measured) == ["amd-gpu-0", "amdgpu-0"] and parts(measured) == {"c2": 1}


def test_an_mi300_without_energy_gives_its_present_power():
    assert listing(amd("mi300 guest"))[0] == {"amd-gpu-0": 400}


def test_a_gpu_that_a_cgroup_blocks_is_called_not_permitted():
    assert "GPU 1 is not permitted" in listing(nvidia("blocked"))[1]


def test_the_declarations_agree_with_nvidias_header():
    folder = Path(os.environ.get("NVML_INCLUDE") or pytest.skip("NVML_INCLUDE is not set"))
    assert (folder / "nvml.h").exists()
    compile_program("gcc", "sensors/nvml_layout.c", "-c", f"-I{ROOT}/src", f"-I{folder}")


def test_each_gpu_counts_once_for_a_whole_script():
    """Two jobs at once are allotted the same two."""
    step = f"{MPICH.compile('sleeper.c')} 700"
    script = f"{step} & {step}; wait; sleep 0.3"
    env = nvidia(CUDA_VISIBLE_DEVICES="1,3", STAND_IN="no lists")
    process = run(WATTPATH, "run", "-o", "out", "sh", "-c", script, env=env)
    measured = checked_report("out")
    watts = sum(gpu["counter_joules"] for gpu in measured["gpus"]) / measured["run"]["seconds"]
    assert measured["run"]["jobs"] == 2 and process.stderr.count("; 2 used") == 2
    whole = measured["energy"]["gpu_joules"] / measured["run"]["whole_seconds"]
    assert 0.7 * watts < whole < 1.25 * watts


def test_gpus_at_work_that_nothing_assigns_make_the_total_a_lower_bound():
    measured = job(nvidia("no lists"), rank({1: 50}))
    assert measured["energy"]["at_least"] and notes_with(measured, "nothing tells whether")


def test_a_nodes_total_loses_its_gpus_once_however_many_sensors_show_them():
    with FakeSysfs("sys") as sysfs:
        for stem, watts in [("", 1400), *((f"accel{number}_", 300) for number in range(4))]:
            sysfs.write(f"cray/pm_counters/{stem}power", f"{watts} W")
        measured = job({**nvidia(STAND_IN_GPUS=2), **sysfs.environment}, rank({2: 50}))
    [node] = [counter for counter in measured["counters"] if counter["name"] == "node"]
    assert node["charged_joules"] / node["whole_joules"] == pytest.approx(200 / 1400, abs=0.05)
