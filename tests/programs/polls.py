"""Rank 0 works for 0.3 s, while rank 1 polls for it."""

import time

from mpi4py import MPI

world = MPI.COMM_WORLD
word = bytearray(4)
world.Barrier()
if world.rank == 0:
    time.sleep(0.3)
    world.Send(word, 1)
else:
    request = world.Irecv(word, 0)
    while not MPI.Request.Testall([request]):
        world.iprobe(source=0, tag=1)
