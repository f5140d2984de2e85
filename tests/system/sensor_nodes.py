"""Made-up nodes, and stand-ins for vendors' libraries and for metric plugins."""

import re
import shutil
from pathlib import Path

from harness import ROOT, WATTPATH, compile_program, run
from report_schema import checked_report

MERIC = "SCOREP_METRIC_MERIC_PLUGIN"
TWO_SOCKETS = [(0, 0), (0, 0), (1, 0), (1, 0)]
FOUR_DIES = [(0, 0), (0, 1), (1, 2), (1, 3)]


def stand_in(source, *files):
    """Gives the variable that puts the library, under these names, on the search path."""
    library = compile_program("gcc", f"sensors/{source}.c", "-shared", "-fPIC", f"-I{ROOT}/src")
    Path("lib").mkdir(exist_ok=True)
    for file in files:
        shutil.copy(library, f"lib/{file}")
    return {"LD_LIBRARY_PATH": Path("lib").resolve()} if files else {"LD_PRELOAD": library}


def intel(sysfs):
    """340 W in packages and memory. The zones are numbered as on a real machine with psys."""
    sysfs.processor("Intel", 6, 0x55, TWO_SOCKETS)
    sysfs.zone("intel-rapl:1", "psys", 500)
    sysfs.zone("intel-rapl-mmio:0", "package-0", 100)
    for zone, package, watts in [(0, 0, 100), (2, 1, 200)]:
        sysfs.zone(f"intel-rapl:{zone}", f"package-{package}", watts, range_joules=150)
        sysfs.zone(f"intel-rapl:{zone}:0", "core", 70)
        sysfs.zone(f"intel-rapl:{zone}:1", "dram", 20)


def amd(sysfs):
    """Two sockets of 150 W, each seen through two dies and through two channels of hwmon."""
    sysfs.processor("AMD", 0x19, 1, FOUR_DIES)
    sysfs.write("class/hwmon/hwmon3/name", "amd_energy")
    for zone, (package, die) in enumerate(FOUR_DIES):
        sysfs.zone(f"intel-rapl:{zone}", f"package-{package}-die-{die}", 150)
        for channel, label, watts in [
            (zone + 1, f"Ecore{zone:03}", 5),
            (zone + 5, f"Esocket{zone}", 150),
        ]:
            sysfs.write(f"class/hwmon/hwmon3/energy{channel}_label", label)
            sysfs.counter(f"class/hwmon/hwmon3/energy{channel}_input", watts, start_joules=9)


def grace(sysfs):
    rails = {"Module": 350, "Grace": 120, "CPU": 90, "SysIO": 10}
    for number, (rail, watts) in enumerate(rails.items()):
        folder = f"class/hwmon/hwmon{number}"
        sysfs.write(f"{folder}/name", "power_meter")
        sysfs.write(f"{folder}/device/power1_oem_info", f"{rail} Power Socket 0")
        sysfs.write(f"{folder}/device/power1_average", watts * 10**6)
        sysfs.write(f"{folder}/device/power1_average_interval", 50)


def cray(sysfs):
    sysfs.write("cray/pm_counters/raw_scan_hz", 10)
    for stem, watts in [("", 2000), ("cpu_", 400), ("memory_", 300), ("accel0_", 1000)]:
        path = f"cray/pm_counters/{stem}energy"
        sysfs.counter(path, watts, None, 10**6, lambda uj: f"{uj // 10**6} J 1700000000000000 us")


def listing(env, *options, prefix=()):
    """The watts of each counter that `wattpath sensors` shows, and all its text as one line."""
    process = run(*prefix, WATTPATH, "sensors", *options, env=env)
    found = re.findall(r"^  (\S+) +([\d.]+) (k?)W ", process.stdout, re.M)
    watts = {name: float(number) * (1000 if kilo else 1) for name, number, kilo in found}
    return watts, " ".join((process.stdout + process.stderr).split())


def meric(env, metrics, seconds=1, options=(), **settings):
    """Hosts the MERIC plugin around a sleep. Gives the process and the report."""
    variables = {f"{MERIC}_{name}": value for name, value in settings.items()}
    variables = {"SCOREP_METRIC_PLUGINS": "meric_plugin", MERIC: metrics, **variables, **env}
    shutil.rmtree("out", ignore_errors=True)
    process = run(WATTPATH, "run", "-o", "out", *options, "sleep", seconds, env=variables)
    return process, checked_report("out")


def mean_watts(measured):
    return {m["name"]: (m["total"] or 0) / measured["run"]["seconds"] for m in measured["metrics"]}
