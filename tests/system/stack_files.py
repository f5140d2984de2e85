"""Results with sampled call stacks, for the tests of what is made of them."""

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


def write_solver(energy=MEASURED, has_path=True, is_estimated=False, **run):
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
    records = [*([energy] if energy else []), *ranks, ("ticks", 0, 0), *ticks]
    stacks.write(estimating(records) if is_estimated else records, **run)


def write_calls(names):
    """main calls each of these, for 1 s."""
    stacks = Stacks()
    main = stacks.add("main")
    for name in names:
        stacks.add(name, main, 1, 1)
    stacks.write([MEASURED, *sampled(rank(0, [len(names)]))])
