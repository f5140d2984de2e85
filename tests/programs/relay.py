"""Loads MPI long after the process has started. Two ranks work one after the other."""

import array
import time


def main():
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    baton = array.array("i", [world.rank] * 10)
    if world.rank == 1:
        world.Recv(baton, 0)
    time.sleep(0.2)
    if world.rank == 0:
        world.Send(baton[:3], 1)
    for _ in range(5):
        world.Allreduce(MPI.IN_PLACE, baton)
    reply = world.sendrecv({"from": world.rank}, 1 - world.rank)
    if world.rank == 0:
        print(list(baton), reply)


main()
