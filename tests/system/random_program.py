"""Writes random scripts for tests/programs/mpi/interpreter.c.

All operations are drawn in one global order, in which a call blocks only on calls that came before
it. The ranks could run in that order, and matching is the same in every order, so none deadlocks.
"""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

ANY = -1
# As the interpreter makes them. On RING a rank hears only from the one before it.
WORLD, DUPLICATE, REVERSED, HALVES, RING = range(5)
# Numbered as in collectives.h.
BARRIER, BCAST, SCATTER, REDUCE, GATHER, ALLREDUCE, ALLTOALL, SCAN = 0, 1, 2, 4, 5, 7, 10, 15
SHARED_TAGS = (0, 1)
MOST_WAITED = 8


@dataclass(eq=False)
class Message:
    id: int
    comm: int
    sender: int
    receiver: int
    tag: int
    count: int
    synchronous: bool
    sent: bool = False
    posted: bool = False

    @property
    def channel(self):
        return self.comm, self.sender, self.receiver


@dataclass(eq=False)
class Request:
    line: int
    message: Optional[Message] = None


@dataclass
class Program:
    ranks: int
    seed: int
    # Whether a synchronous send may meet a receive that does not block.
    preposts: bool = False
    scripts: dict = field(default_factory=lambda: defaultdict(list))
    messages: list = field(default_factory=list)
    requests: dict = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.collective_count = 0

    def members(self, comm, rank):
        everyone = list(range(self.ranks))
        return {REVERSED: everyone[::-1], HALVES: everyone[rank % 2 :: 2]}.get(comm, everyone)

    def emit(self, rank, verb, comm=0, peer=0, tag=0, id=0, truth=(0, 0), count=0, names=()):
        words = [verb, comm, peer, tag, id, *truth, count, *names]
        self.scripts[rank].append(" ".join(map(str, words)))
        return len(self.scripts[rank]) - 1

    def work(self):
        self.emit(self.random.randrange(self.ranks), "work", count=self.random.randint(2, 7))

    def plan_message(self):
        """Few envelopes, so that many messages in flight share one."""
        comm = self.random.choice([WORLD, WORLD, WORLD, DUPLICATE, REVERSED, HALVES, RING])
        sender = self.random.randrange(self.ranks)
        others = [rank for rank in self.members(comm, sender) if rank != sender]
        receiver = self.random.choice(others if others and self.random.random() < 0.9 else [sender])
        if comm == RING:
            receiver = (sender + 1) % self.ranks
        tag = self.random.choice([*SHARED_TAGS, 10 + sender, 10 + sender])
        count = self.random.choice([0, 1, 1, 7, 300, 20000])
        number = len(self.messages)
        synchronous = self.random.random() < 0.2
        self.messages.append(Message(number, comm, sender, receiver, tag, count, synchronous))

    def send(self, last, received_next=False):
        """Sends a message, and before it all older ones of its channel."""
        for message in self.messages[: last.id + 1]:
            if message.sent or message.channel != last.channel:
                continue
            verbs = ["issend"] if message.synchronous else ["isend", "psend", "bsend"]
            expected = message.posted or (received_next and message is last)
            if expected and message.sender != message.receiver:
                verbs += ["ssend" if message.synchronous else "send"] * 2
            verb = self.random.choice(verbs)
            peer = self.members(message.comm, message.sender).index(message.receiver)
            line = self.emit(
                *(message.sender, verb, message.comm, peer, message.tag, message.id),
                count=message.count,
                names=[f"r{message.id}"] * message.synchronous,
            )
            message.sent = True
            if verb in ("isend", "issend", "psend"):
                self.requests[message.sender].append(Request(line, message))

    def receive(self, wanted):
        """Posts a receive that fits a message. An older one that also fits is what it takes."""
        tag = ANY if self.random.random() < 0.25 else wanted.tag
        message = next(
            m
            for m in self.messages
            if m.channel == wanted.channel and not m.posted and tag in (ANY, m.tag)
        )
        source = self.members(message.comm, message.sender).index(message.sender)
        one_sender = message.comm == RING or tag not in (ANY, *SHARED_TAGS)
        peer = ANY if one_sender and self.random.random() < 0.5 else source
        verbs = ["irecv", "irecv", "precv"]
        if message.synchronous and not self.preposts:
            self.send(message, received_next=True)
            verbs = ["recv"]
        elif message.sent:
            verbs += ["recv", "recv", "probe"] + ["mrecv"] * (not message.synchronous)
        verb = self.random.choice(verbs)
        line = self.emit(
            *(message.receiver, verb, message.comm, peer, tag, message.id),
            truth=(source, message.tag),
            count=message.count,
            names=[f"s{message.id}"],
        )
        message.posted = verb != "probe"
        if verb in ("irecv", "precv"):
            self.requests[message.receiver].append(Request(line, message))

    def send_any(self):
        if waiting := [m for m in self.messages if not m.sent]:
            self.send(self.random.choice(waiting))

    def receive_any(self):
        if waiting := [m for m in self.messages if not m.posted]:
            self.receive(self.random.choice(waiting))

    def settle(self, message):
        self.send(message)
        while not message.posted:
            self.receive(message)

    def wait(self):
        rank = self.random.randrange(self.ranks)
        pending = self.requests[rank]
        if not pending:
            return
        form = self.random.choice(["", "", "all", "any", "some"])
        most = min(len(pending), MOST_WAITED) if form else 1
        chosen = self.random.sample(pending, self.random.randint(1, most))
        for request in chosen:
            if request.message:
                self.settle(request.message)
            pending.remove(request)
        verb = self.random.choice(["wait", "wait", "test"]) + form
        self.emit(rank, verb, tag=self.random.randrange(2), names=[r.line for r in chosen])

    def collective(self):
        comm = self.random.choice([WORLD, DUPLICATE, REVERSED, HALVES])
        members = self.members(comm, self.random.randrange(self.ranks))
        kind = self.random.choice(
            [BARRIER, BCAST, SCATTER, REDUCE, GATHER, ALLREDUCE, ALLTOALL, SCAN]
        )
        if kind == ALLTOALL and len(members) == 1:
            kind = ALLREDUCE  # MPICH 4.0 can hang in that, with or without a tool.
        root = self.random.randrange(len(members))
        verb = self.random.choice(["collective", "icollective"])
        number = self.collective_count = self.collective_count + 1
        for index, rank in enumerate(members):
            # Whom the rank needs, and its first int when all give number, number + 1...
            at_root = index == root
            needed, first = {
                BARRIER: (members, -1),
                BCAST: ([members[root]], -1 if at_root else number),
                SCATTER: ([members[root]], number + index),
                REDUCE: (members, number * len(members)) if at_root else ([], -1),
                GATHER: (members, number) if at_root else ([], -1),
                ALLREDUCE: (members, number * len(members)),
                ALLTOALL: (members, number + index),
                SCAN: (members[: index + 1], number * (index + 1)),
            }[kind]
            names = [f"c{number}.{other}" for other in needed]
            line = self.emit(rank, verb, comm, root, kind, number, (0, first), names=names)
            if verb == "icollective":
                self.requests[rank].append(Request(line))

    def write(self, steps):
        weights = {
            self.work: 6,
            self.plan_message: 8,
            self.send_any: 5,
            self.receive_any: 6,
            self.wait: 5,
            self.collective: 1,
        }
        for action in self.random.choices(list(weights), list(weights.values()), k=steps):
            action()
        for message in self.messages:
            self.settle(message)
        while any(self.requests.values()):
            self.wait()
        for rank in range(self.ranks):
            Path(f"script.{rank}").write_text("".join(line + "\n" for line in self.scripts[rank]))

    def traffic(self):
        """The messages and the bytes between each two ranks of the world."""
        messages, sizes = Counter(), Counter()
        for message in self.messages:
            messages[message.sender, message.receiver] += 1
            sizes[message.sender, message.receiver] += 4 * message.count
        return {pair: (messages[pair], sizes[pair]) for pair in messages}
