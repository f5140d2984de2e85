"""An installed wattpath, moved to another place, and its packages."""

import os
import pwd
import shutil
import tarfile
from pathlib import Path

import pytest
from harness import BUILD, OPENMPI, PROGRAMS, need, report, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def measures(prefix):
    script = f'"$0" phases; grep -c -F {BUILD}/lib /proc/$$/maps || true'
    command = [prefix / "bin/wattpath", "run", "-o", "out", "sh", "-c", script]
    process = OPENMPI.run(2, *command, OPENMPI.compile("regions.c"))
    return report("out")["mpi"]["MPI_Barrier"]["calls"] == 4 and "0" in process.stdout.split()


def test_it_runs_where_it_has_been_moved(prefix):
    assert measures(prefix)
    built = {path.relative_to(BUILD) for path in (BUILD / "lib").rglob("*") if path.is_file()}
    assert built <= {path.relative_to(prefix) for path in prefix.rglob("*")}
    for binary in [prefix / "bin/wattpath", *prefix.rglob("*.so")]:
        assert str(BUILD) not in run("readelf", "-d", binary).stdout


def test_pkg_config_and_cmake_find_the_header(prefix):
    shutil.copy(PROGRAMS / "regions.cpp", ".")
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "wattpath",
        env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"},
    )
    run(need("g++"), "regions.cpp", *flags.stdout.split())
    Path("CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.16)
        project(user CXX)
        find_package(wattpath 0.1 REQUIRED)
        add_executable(user regions.cpp)
        target_link_libraries(user wattpath::regions)
        add_custom_target(profile ALL COMMAND wattpath::wattpath run -o out $<TARGET_FILE:user>)
        """
    )
    run("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "b")
    assert len(report("b/out")["regions"]) == 2


def test_manual_pages_and_completion(prefix):
    pages = {page.stem: page.read_text() for page in (prefix / "share/man/man1").iterdir()}
    assert len(pages) == 8 and all(name in pages["wattpath"] for name in pages)
    assert ".B \\&\\-o, \\-\\-output PATH\n\\&results directory" in pages["wattpath-run"]

    def complete(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _wattpath "$1"'
        source = prefix / "share/bash-completion/completions/wattpath"
        return run(
            "bash",
            "-c",
            script + '; echo "${COMPREPLY[@]}"',
            source,
            prefix / "bin/wattpath",
            *words,
        ).stdout.split()

    assert complete("r") == ["run", "report"]
    assert complete("run", "--ou") == ["--output"] and complete("export", "--ot") == ["--otf2"]


def test_the_prolog_can_use_the_moved_tree(prefix):
    prolog = Path(shutil.copy(prefix / "lib/wattpath/wattpath-prolog", ".")).resolve()
    Path("results").mkdir(0o700)
    prolog.with_suffix(".conf").write_text(f"installation={prefix}\nresults={Path.cwd()}/results")
    folder = Path("results", pwd.getpwuid(os.getuid()).pw_name).resolve()
    assert f"would be measured, into {folder}\n" in run(prolog, "--check").stdout
    assert os.listdir("results") == [folder.name]


def test_the_module_file_finds_its_tree_through_a_link(prefix):
    (module,) = (prefix / "share/modulefiles/wattpath").iterdir()
    Path("modules/wattpath").mkdir(parents=True)
    Path("modules/wattpath", module.name).symlink_to(module)
    script = (
        'eval "$("$0" sh load wattpath)"; command -v wattpath; pkg-config --modversion wattpath'
    )
    variables = {"MODULEPATH": Path("modules").resolve()}
    found = run("sh", "-ec", script, need("modulecmd"), env=variables).stdout.split()
    assert found == [str(prefix / "bin/wattpath"), module.name]


def test_the_debian_package():
    need("dpkg-shlibdeps")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", timeout=300)
    (package,) = Path().glob("wattpath_*.deb")
    assert "libjansson" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, "root")
    assert measures(Path("root/usr").resolve())


def test_the_source_archive():
    run("cpack", "--config", BUILD / "CPackSourceConfig.cmake", timeout=300)
    with tarfile.open(*Path().glob("wattpath-*.tar.gz")) as archive:
        top = {name.split("/")[1] for name in archive.getnames() if "/" in name}
    assert {"CMakeLists.txt", "src", "LICENSE", ".clang-format"} <= top and not {
        ".git",
        "build",
    } & top
