"""Results with sampled call stacks, for the tests of what is made of them."""

from pathlib import Path

from results_files import JOULE, MEASURED, SECOND, estimating, rank, write_file, write_run

COMPUTING, SYSTEM, BLOCKED = range(3)
PROGRAM, LIBRARY = "/gone/app", "/gone/libm.so"


class Stacks:
    """One node's tree of frames. Each function has one address, and lies in app.c or libm.so."""

    def __init__(self):
        self.addresses, self.frames = {}, []

    def add(self, name, caller=0, seconds=0, joules=0, kind=COMPUTING):
        """Gives the number of the new frame."""
        address = self.addresses.setdefault(name, 1 + len(self.addresses))
        figures = round(seconds * SECOND), round(joules * JOULE)
        self.frames.append(("frame", caller, 1 + (name == "exp"), address, kind, *figures))
        return len(self.frames)

    def write(self, records, **run):
        modules = [("module", PROGRAM, ""), ("module", LIBRARY, "")]
        ticks = next((i for i, record in enumerate(records) if record[0] == "ticks"), len(records))
        write_run([[*records[:ticks], *modules, *self.frames, *records[ticks:]]], **run)
        scopes = [
            ("scope", LIBRARY, "", address, 0, name, "", 0, address, 0)
            if name == "exp"
            else ("scope", PROGRAM, "", address, 0, name, "/src/app.c", 10 * address, address, 0)
            for name, address in self.addresses.items()
        ]
        write_file("out/places.wattpath", scopes)


def sampled(records, last_tick=0):
    return [*records, ("sampling", "timer", 500, last_tick)]


def write_solver(energy=MEASURED, has_path=True, is_estimated=False, sites=(), **run):
    """Rank 0 works for 8 s, which are the critical path, and rank 1 for 2 s.

    stack                 seconds  joules  path
    main;assemble               5      30     5
    main;assemble;exp           1      10     1
    main;solve                1.5      45   1.5
    main;solve;solve          0.5       5   0.5
    main;solve;solve;exp        1       6     0
    main;save                   1       4     0    a quarter in system calls, the rest blocked
    """
    stacks = Stacks()
    main = stacks.add("main")
    assemble = stacks.add("assemble", main, 5, 30)
    exp = stacks.add("exp", assemble, 1, 10)
    solve = stacks.add("solve", main, 1.5, 45)
    again = stacks.add("solve", solve, 0.5, 5)
    stacks.add("exp", again, 1, 6)
    stacks.add("save", main, 0.25, 1, SYSTEM)
    stacks.add("save", main, 0.75, 3, BLOCKED)
    path = [assemble] * 250 + [exp] * 50 + [solve] * 75 + [again] * 25 if has_path else []
    ticks = [("tick", 2 + i, frame, 20000, min(i, 1)) for i, frame in enumerate(path)]
    ranks = [
        *sampled(rank(0, [8], (8, 8, 10)), last_tick=ticks[-1][1] if ticks else 0),
        *sampled(rank(1, [2], (2, 8, 10))),
    ]
    records = [*([energy] if energy else []), *ranks, *sites, ("ticks", 0, 0), *ticks]
    stacks.write(estimating(records) if is_estimated else records, **run)


def write_calls(names):
    """main calls each of these, for 1 s."""
    stacks = Stacks()
    main = stacks.add("main")
    for name in names:
        stacks.add(name, main, 1, 1)
    stacks.write([MEASURED, *sampled(rank(0, [len(names)]))])


OTHER_CALLEES, UNSAMPLED = 5, 6


def nanoseconds(seconds):
    return round(seconds * SECOND)


class Build:
    """The records that name the code of one build. Its addresses follow the order of their use."""

    def __init__(self, program, build_id):
        self.module, self.names, self.count = (f"/gone/{program}", build_id), [], 0

    def address(self, function, line, is_sampled=False):
        """A function is "name", "name@file.c", or "" for code without a name."""
        self.count += 16
        name, _, file = function.partition("@")
        source = (name, f"/src/{file or 'app.c'}", line)
        if name and is_sampled:
            self.names.append(("scope", *self.module, self.count, 0, *source, self.count, 0))
        elif name:
            self.names.append(("place", *self.module, self.count, *source))
        return self.count

    def frames(self, functions, first_line, watts):
        """main calls each. A number in place of a name is that stand-in."""
        yield ("module", *self.module)
        yield ("frame", 0, 1, self.address("main", 1, True), COMPUTING, 0, 0)
        for line, (name, seconds) in enumerate(functions.items(), first_line):
            place = (0, name) if isinstance(name, int) else (1, self.address(name, line, True))
            yield (
                "frame",
                1,
                *place,
                COMPUTING,
                nanoseconds(seconds),
                round(watts * seconds * JOULE),
            )

    def site(self, kind, function, line, seconds, waits=1):
        """All of its time is waiting for work. Without a line, it is the rest of its kind."""
        place = (*self.module, self.address(function, line) + 1) if line else ("", "", 0)
        time = nanoseconds(seconds)
        return ("site", kind, *place, waits, time, round(5 * seconds * JOULE), 0, time, 0, 0)

    def function(self, name, seconds, marks=0):
        time, energy = nanoseconds(seconds), round(10 * seconds * JOULE)
        place = (*self.module, self.address(name, 1))
        return ("function", *place, 1, time, time, energy, energy, marks, 0, 0, energy, 0, 0)


def region(name, seconds):
    """Of a rank's one thread, which is useful throughout."""
    time = nanoseconds(seconds)
    return [
        ("region", name, 1, 0, 0, *[time] * 4, 1),
        ("region-thread", time, 10 * seconds * JOULE, 0),
    ]


def write_version(
    name,
    useful,
    seconds=10,
    functions=None,
    sites=(),
    *,
    threads=1,
    basis="measured",
    samples=10**5,
    sampled_ranks=None,
    first_line=10,
    watts=10,
    regions=None,
    instrumented=(),
    program="app",
    build_id=None,
    has_gap=False,
    **run,
):
    """Makes a run in the directory `name`, of its own build unless `build_id` says otherwise.

    `useful` has the whole seconds of each thread of each rank, at `watts`; waiting takes 5 W.
    `functions` has the sampled thread-seconds of each, and `regions` the elapsed seconds of each.
    `sites` and `instrumented` have the arguments of Build's methods.
    """
    build, records, joules = Build(program, build_id or Path(name).name.encode().hex()[:40]), [], 0
    for number, own in enumerate(useful):
        head, *_ = rank(number, [], (own, max(useful), seconds), seconds)
        thread = ("thread", own * SECOND, watts * own * JOULE, 5 * (seconds - own) * JOULE)
        records += [head, *[thread] * threads]
        joules += threads * sum(thread[2:])
        if functions and number < (sampled_ranks or len(useful)):
            records.append(("sampling", "timer", samples // len(useful), 0))
        records += [record for each in (regions or {}).items() for record in region(*each)]
    records += [*build.frames(functions, first_line, watts)] if functions else []
    records += [build.site(*each) for each in sites] + [build.function(*f) for f in instrumented]
    is_measured = basis != "estimated"
    labels = int(basis == "apportioned"), int(has_gap), 0, 0, int(is_measured)
    whole = ("whole", 0, seconds * SECOND, joules, 0, *labels, 0)
    energy = ("energy", int(is_measured), *MEASURED[2:])
    write_run([[energy, whole, *records]], **{"command": f"./{program}", **run})
    write_file("out/places.wattpath", build.names)
    return Path("out").rename(name)


def write_before(name="before", **changed):
    """10 s and 160 J. Rank 1 waits 6 s for rank 0 in MPI_Allreduce, and both 1 s in MPI_Recv."""
    functions = {"assemble": 8, "solve": 3, "save": 1}
    sites = [("MPI_Allreduce", "solve", 50, 6), ("MPI_Recv", "halo", 70, 2)]
    return write_version(name, [9, 3], 10, functions, sites, regions={"step": 8}, **changed)


def write_after(name="after", **changed):
    """6 s and 110 J. All lines have moved, `save` is gone, and `pack` and a barrier are new."""
    functions = {"pack": 2, "solve": 3, "assemble": 5}
    sites = [("MPI_Barrier", "main", 5, 0.25), ("MPI_Recv", "halo", 91, 1.25)]
    sites.append(("MPI_Allreduce", "solve", 70, 0.5))
    arguments = {"regions": {"step": 3, "packing": 1}, "first_line": 30, **changed}
    return write_version(name, [5, 5], 6, functions, sites, **arguments)
