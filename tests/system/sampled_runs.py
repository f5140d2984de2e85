"""Made-up runs with sampled stacks. A stack is text, such as "main:3;solve:12", outermost first."""

from collections import Counter
from dataclasses import dataclass

from results_files import EVERYTHING, JOULE, MEASURED, SECOND, rank, write_file, write_run

STACKS = 16
NO_TICK, PREVIOUS_TICK, FIRST_TICK = range(3)
STAND_INS = ["UNKNOWN", "CUT", "WORKER", "UNCOUNTED", "UNPLACED", "OTHER", "UNSAMPLED"]
KINDS = {"": 0, "system": 1, "blocked": 2}
MARKS = {"near": 1, "body": 2, "part": 4}
MODULES = {
    "": "/nowhere/app",
    "c": "/nowhere/libc.so.6",
    "m": "/nowhere/libm.so.6",
    "gomp": "/nowhere/libgomp.so.1",
    "gfortran": "/nowhere/libgfortran.so.5",
}


def reference(rank, thread, number):
    return (rank << 10 | thread) << 30 | number


class Code:
    """
    Gives each frame an address. A frame is "function:line", with "@c" for a key of MODULES after
    it, "~body" for a key of MARKS before it, and "+" between inlined functions.
    """

    def __init__(self):
        self.addresses, self.entries = {}, {}

    def locate(self, frame):
        if frame in STAND_INS:
            return 0, STAND_INS.index(frame)
        address = self.addresses.setdefault(frame, 1 + len(self.addresses))
        return 1 + list(MODULES).index(frame.partition("@")[2]), address

    def scopes(self):
        for frame, address in self.addresses.items():
            chain, _, module = frame.partition("@")
            for depth, scope in enumerate(chain.split("+")):
                head, _, line = scope.rpartition(":")
                symbol, line = (head, line) if line.isdigit() else (scope, 0)
                if not depth:
                    entry = self.entries.setdefault(symbol, 1 + len(self.entries))
                name, _, mark = symbol.partition("~")
                place = (name, "/src/fem.c" if line else "", line)
                marks = MARKS.get(mark.rstrip("0123456789"), 0)
                yield ("scope", MODULES[module], "", address, depth, *place, entry, marks)


@dataclass
class Work:
    """Seconds in one stack, at 10 W. The stack may end in "/system" or "/blocked"."""

    stack: str
    seconds: float
    rank: int = 0
    thread: int = 0
    on_path: bool = False


def on_path(*arguments, **keywords):
    return Work(*arguments, **keywords, on_path=True)


class Node:
    """The records of one rank's stacks."""

    def __init__(self, code):
        self.code, self.numbers, self.seconds, self.ticks = code, {}, Counter(), {}

    def frame(self, stack):
        frames, _, kind = stack.partition("/")
        *callers, leaf = map(self.code.locate, frames.split(";"))
        number = 0
        for key in [(*each, 0) for each in callers] + [(*leaf, KINDS[kind])]:
            number = self.numbers.setdefault((number, *key), 1 + len(self.numbers))
        return number

    def records(self, rank):
        yield from (("module", path, "") for path in MODULES.values())
        for key, number in self.numbers.items():
            seconds = self.seconds[number]
            yield ("frame", *key, round(seconds * SECOND), round(10 * seconds * JOULE))
        for thread, ticks in self.ticks.items():
            yield from [("ticks", rank, thread), *(("tick", *tick) for tick in ticks)]


def add_ticks(nodes, works, rate):
    """One tick for each work. Gives the last of those on the path."""
    last = NO_TICK
    for work in works:
        node = nodes[work.rank]
        frame = node.frame(work.stack)
        node.seconds[frame] += work.seconds
        ticks = node.ticks.setdefault(work.thread, [])
        number = ticks[-1][0] + 1 if ticks else FIRST_TICK
        follows = not work.on_path or last == reference(work.rank, work.thread, number - 1)
        tick = (number, frame, 10**6 // rate, PREVIOUS_TICK if follows else last)
        ticks += [tick] * round(work.seconds * rate)
        last = reference(work.rank, work.thread, number) if work.on_path else last
    return last


def sampled_nodes(works, ranks=1, threads=1, rate=100, path=None, energy=MEASURED):
    """
    Gives the records of each node, which has one rank, and those of places.wattpath. The works on
    the path are in its order, and the run takes as long as that. Waiting takes 5 W a thread.
    """
    code, useful = Code(), Counter()
    nodes = [Node(code) for _ in range(ranks)]
    last = add_ticks(nodes, works, rate)
    path = path or sum(work.seconds for work in works if work.on_path)
    for work in works:
        useful[work.rank, work.thread] += 0 if "UNCOUNTED" in work.stack else work.seconds
    chains = (path if ranks == 1 else max(useful.values()), path, path)
    files = []
    for number, node in enumerate(nodes):
        times = [useful[number, thread] for thread in range(threads)]
        own = chains if ranks == 1 else (max(times), path, path)
        whole = [(word, *map(round, rest)) for word, *rest in rank(number, times, own, path)]
        sampling = ("sampling", "timer", round(sum(times) * rate), last)
        files.append([energy, *whole, sampling, *node.records(number)])
    return files, list(code.scopes())


def write_nodes(nodes, scopes, **arguments):
    write_run(nodes, **{"measure": EVERYTHING | STACKS, **arguments})
    write_file("out/places.wattpath", scopes)


def write_sampled(*works, **arguments):
    write_nodes(*sampled_nodes(works, **arguments))
