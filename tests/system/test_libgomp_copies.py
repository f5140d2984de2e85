"""Each module keeps the libgomp that it would have had, however it was loaded, and is observed."""

import re
import shutil
from pathlib import Path

import pytest
from harness import LIBRARIES, PROGRAMS, compile_program, need, run
from openmp_builds import GCCS, PASSIVE, build, needs_ompt, profile

SOURCES = PROGRAMS / "libgomp"
HERE = "-Wl,-rpath,$ORIGIN"


def libgomp_of(compiler="gcc"):
    listing = run("ldd", build(compiler, "libgomp/teams.c")).stdout
    return Path(re.search(r"libgomp\.so\.1 => (\S+)", listing)[1])


def wheels_copy(letter):
    """A copy under a name of its own, which is as long as the usual one."""
    name = f"libgomp-{letter}.so"
    Path(name).write_bytes(libgomp_of().read_bytes().replace(b"libgomp.so.1", name.encode()))
    return f"./{name}"


def module(name, *libraries):
    """Linked without -fopenmp, which would add the system's libgomp."""
    code = build("gcc", "libgomp/module.c", "-O2", "-fPIC", "-c")
    run(need("gcc"), "-shared", code, "-o", name, HERE, "-Wl,--no-as-needed", *libraries)
    return f"./{name}"


def libomp():
    listing = run("ldd", build("clang", "libgomp/teams.c")).stdout
    return re.search(r"libomp\.so\S* => (\S+)", listing)[1]


def program(*arguments):
    run(need("gcc"), SOURCES / "caller.c", "-o", "program", HERE, *arguments)
    return "./program"


def same(*command, expected, env=None, **arguments):
    """Gives the report of a command that prints the same with wattpath as without."""
    assert run(*command, env={**PASSIVE, **(env or {})}).stdout.split() == expected.split()
    process, measured = profile(*command, env=env, timeout=30, **arguments)
    assert process.stdout.split() == expected.split()
    return measured


def host(steps, expected, **arguments):
    command = [compile_program("gcc", "libgomp/host.c"), *steps.split()]
    return same(*command, expected=expected, **arguments)


def check_observed(measured, regions, threads=2):
    """In each call of `region`, the worker sleeps for 0.1 s and the two threads then meet."""
    assert not measured["model"]["openmp_unobserved"] and measured["run"]["threads"] == threads
    assert measured["model"]["missed_clocks"] == 0
    assert measured["model"]["critical_path_seconds"] >= 0.099 * regions
    kinds = {site["kind"] for site in measured["sites"]}
    assert {"omp parallel", "omp critical"} <= kinds or not regions
    assert not [site for site in measured["sites"] if "libwattpath" in str(site.values())]


def check_unobserved(measured, reason):
    assert measured["model"]["openmp_unobserved"]
    assert measured["efficiency"]["time"]["parallel"] is None
    assert set(measured["efficiency"]["time"]["openmp"].values()) == {None}
    assert any(reason in note for note in measured["notes"])


@pytest.mark.parametrize("how", ["now", "lazy", "global"])
@pytest.mark.parametrize("copy", ["system", "wheel"])
def test_a_library_that_is_opened_later(how, copy):
    library = module("a.so", "-lgomp" if copy == "system" else wheels_copy("a"))
    check_observed(host(f"{how} {library} call 0 region call 0 region", "3 3"), 2)


@pytest.mark.parametrize("how", ["now", "lazy"])
@pytest.mark.parametrize("sealed", [[], ["-Wl,-z,now,-z,relro"]], ids=["writable", "sealed"])
def test_two_copies_side_by_side(how, sealed):
    a, b = module("a.so", "-lgomp", *sealed), module("b.so", wheels_copy("b"), *sealed)
    steps = f"{how} {a} call 0 region {how} {b} call 1 region call 0 region"
    check_observed(host(steps, "3 3 3"), 3)


@pytest.mark.parametrize("how", ["now", "lazy"])
@pytest.mark.parametrize("function", ["lone_barrier", "lone_critical"])
def test_a_tail_call_goes_to_its_own_copy_within_anothers_team(how, function):
    a, b = module("a.so", wheels_copy("a")), module("b.so", wheels_copy("b"))
    check_observed(host(f"{how} {a} {how} {b} pass 1 {function}", "2"), 0)


@pytest.mark.parametrize("how", ["now", "lazy"])
def test_a_tail_call_goes_to_its_own_copy_as_the_first_call_of_all(how):
    a, b = module("a.so", wheels_copy("a")), module("b.so", wheels_copy("b"))
    steps = f"{how} {a} {how} {b} call 1 make_lock call 1 take_lock call 1 take_lock_again"
    host(steps, "2")


def test_a_library_is_bound_before_it_can_take_an_address():
    host(f"now {module('a.so', '-lgomp')} call 0 make_lock call 0 lock_through_pointer", "1")


@pytest.mark.parametrize("how", ["now", "lazy", "linked"])
@pytest.mark.parametrize("function", ["region_in_callback", "region_on_small_stack"])
def test_a_first_region_in_a_tight_spot(how, function):
    library = module("a.so", "-lgomp")
    if how == "linked":
        measured = same(program(f"-Dregion={function}", library), expected="3")
    else:
        measured = host(f"{how} {library} call 0 {function}", "3")
    check_observed(measured, 1, threads=2 + ("stack" in function and how == "linked"))


@pytest.mark.parametrize("how", ["now", "lazy"])
def test_a_dependency_gets_the_copy_of_the_library_that_was_opened(how):
    inner = module("inner.so", wheels_copy("b"))
    flags = ["-shared", "-o", "outer.so", HERE, "-Wl,--no-as-needed", wheels_copy("a"), inner]
    run(need("gcc"), *flags)
    check_observed(host(f"{how} ./outer.so call 0 region", "3"), 1)


@pytest.mark.parametrize("how", ["now", "lazy"])
@pytest.mark.parametrize("order", ["global {a} {how} {b} call 1", "{how} {b} global {a} call 0"])
def test_a_global_copy_beside_a_local_one(how, order):
    a, b = wheels_copy("a"), module("b.so", wheels_copy("b"))
    check_observed(host(order.format(a=a, b=b, how=how) + " region", "3"), 1)


@pytest.mark.parametrize("how", ["now", "lazy"])
def test_a_borrowed_copy_stays_loaded(how):
    """The library imports nothing of libgomp's but through wattpath."""
    Path("b.c").write_text('void region(void) {\n#pragma omp parallel\n__builtin_puts("1");\n}\n')
    run(need("gcc"), "-fopenmp", "-fPIC", "-c", "b.c")
    run(need("gcc"), "-shared", "b.o", "-o", "b.so")
    steps = f"global {wheels_copy('a')} {how} ./b.so call 1 region close 0 call 1 region"
    host(steps, "1 1", env={"OMP_NUM_THREADS": 1})


def test_a_sanitizer_stays_silent_on_a_small_stack():
    flags = ["-Dregion=region_on_small_stack", "-fsanitize=address", module("a.so", "-lgomp")]
    process, measured = profile(program(*flags), options=["-q"])
    assert (process.stdout, process.stderr, measured["run"]["threads"]) == ("3 ", "", 3)


def test_a_library_in_the_place_of_a_closed_one():
    copies = wheels_copy("a"), wheels_copy("b")
    a, b = module("a.so", copies[0]), module("b.so", copies[1])
    steps = f"now {copies[0]} now {copies[1]} now {a} call 2 region close 2 now {b} call 3 region"
    check_observed(host(steps, "3 3"), 2)


@pytest.mark.parametrize("how", ["now", "lazy"])
def test_a_constructor_may_run_a_region_while_the_loader_is_locked(how):
    steps = f"{how} {module('a.so', '-lgomp')} {how} {module('b.so', wheels_copy('b'))}"
    check_observed(host(steps, "3 3", env={"CONSTRUCTOR": "region"}), 2)


@pytest.mark.parametrize("how", ["now", "lazy"])
def test_a_constructor_may_wait_for_a_thread_that_runs_a_region(how):
    steps = f"{how} {module('a.so', '-lgomp')} now {module('b.so', wheels_copy('b'))}"
    check_observed(host(steps, "3 3", env={"CONSTRUCTOR": "thread"}), 1)


def test_more_copies_than_can_be_observed_still_run():
    libraries = [module(f"{letter}.so", wheels_copy(letter)) for letter in "abcdefghi"]
    steps = " ".join(f"now {name} call {i} region" for i, name in enumerate(libraries))
    check_unobserved(host(steps, "3 " * 9), "no room")


def test_a_library_that_was_linked_without_libgomp():
    check_observed(same(program(module("a.so"), "-Wl,--no-as-needed", "-lgomp"), expected="3"), 1)


def test_linking_with_wattpath_keeps_libgomp():
    flags = [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES},--as-needed", "-lwattpath", "-fopenmp"]
    command = program(SOURCES / "module.c", *flags)
    assert "libgomp" in run("readelf", "-d", command).stdout
    check_observed(same(command, expected="3"), 1)


@needs_ompt
@pytest.mark.parametrize("how", ["linked", "renamed"])
def test_gccs_code_on_libomp_is_counted_once(how):
    command = program(module("a.so", libomp() if how == "linked" else "-lgomp"))
    if how == "renamed":
        shutil.copy(libomp(), "libgomp.so.1")
    measured = same(command, expected="3")
    check_observed(measured, 1)
    critical = [site for site in measured["sites"] if site["kind"] == "omp critical"]
    assert sum(site["waits"] for site in critical) == 2


def test_keep_libgomp():
    command = program(module("a.so", "-lgomp"))
    measured = same(command, expected="3", options=["--keep-libgomp"])
    check_unobserved(measured, "--keep-libgomp")
    assert measured["run"]["threads"] == 1 and not measured["sites"]


@pytest.mark.parametrize("flags", [[], ["-s"]], ids=["symbols", "stripped"])
def test_a_static_libgomp(flags):
    code = build("gcc", "libgomp/module.c", "-O2", "-fPIC", "-c")
    measured = same(program(code, "-l:libgomp.a", *flags), expected="3")
    check_unobserved(measured, "linked statically into program")


@pytest.mark.parametrize(
    "runtime, options, reason",
    [("-l:libgomp.a", [], "statically"), ("-lgomp", ["--keep-libgomp"], "--keep-libgomp")],
)
def test_unobserved_workers_that_have_ended(runtime, options, reason):
    code = build("gcc", "libgomp/module.c", "-O2", "-fPIC", "-c")
    command = program("-Dregion=region_then_pause", code, runtime)
    check_unobserved(same(command, expected="0", options=options), reason)


def test_a_library_in_another_namespace():
    a = module("a.so", "-lgomp")
    check_unobserved(host(f"now {a} apart {a} call 0 region call 1 region", "3 3"), "dlmopen")


@needs_ompt
@pytest.mark.parametrize("used", ["libgomp", "libomp"])
def test_a_runtime_that_never_starts_is_not_missed(used):
    library = module("a.so", "-lgomp" if used == "libgomp" else libomp())
    unused = shutil.copy(libomp(), "./libiomp5.so")
    steps = f"now {library} now {unused} call 0 region call 0 start_idle_thread"
    check_observed(host(steps, "3"), 1)


def test_an_offloading_plugin_is_no_runtime():
    empty = compile_program("gcc", "libgomp/new_entry.c", "-shared", "-fPIC")
    plugin = shutil.copy(empty, "./libgomp-plugin-nvptx.so.1")
    steps = f"now {module('a.so', '-lgomp')} now {plugin} call 0 region call 0 start_idle_thread"
    check_observed(host(steps, "3"), 1)


@needs_ompt
def test_a_runtime_that_takes_no_tool_is_missed():
    steps = f"now {module('a.so', '-lgomp')} now {module('b.so', libomp())}"
    measured = host(f"{steps} call 0 region call 1 region", "3 3", env={"OMP_TOOL": "disabled"})
    check_unobserved(measured, "has no OMPT")


def test_an_unknown_entry_point():
    newer = compile_program("gcc", "libgomp/new_entry.c", "-shared", "-fPIC")
    measured = same(program("-DNEW_ENTRY", module("a.so", "-lgomp"), newer), expected="3")
    check_unobserved(measured, "program calls GOMP_barrier_ext")
    assert measured["run"]["threads"] == 1


def test_a_library_that_binds_past_wattpath():
    a, b = module("a.so", "-lgomp"), module("b.so", "-lgomp")
    measured = host(f"now {a} deep {b} call 0 region call 1 region", "3 3")
    check_unobserved(measured, "b.so calls libgomp without passing wattpath")
    assert any("could not be observed in full" in note for note in measured["notes"])


def versioned_exports(library):
    rows = [line.split() for line in run("objdump", "-T", library).stdout.splitlines()]
    return {(row[-1], row[-2].strip("()")) for row in rows if ".text" in row}


@pytest.mark.parametrize("compiler", GCCS)
def test_every_entry_point_of_libgomp_is_known(compiler):
    theirs = versioned_exports(libgomp_of(compiler))
    names = sorted({name for name, _ in theirs if name.startswith("GOMP_")})
    assert len(names) > 140
    declarations = "".join(f"void {name}(void);\n" for name in names)
    Path("all.c").write_text(f"{declarations}void (*all[])(void) = {{{', '.join(names)}}};\n")
    run(compiler, "-w", "-fopenmp", "all.c", SOURCES / "caller.c", SOURCES / "module.c")
    check_observed(same("./a.out", expected="3"), 1)

    # With another version than libgomp's, a function of ours would never be called.
    ours = versioned_exports(LIBRARIES / "libwattpath.so")
    shared = {name for name, _ in ours} & {name for name, _ in theirs}
    assert len(shared) > 90 and {pair for pair in theirs if pair[0] in shared} <= ours
