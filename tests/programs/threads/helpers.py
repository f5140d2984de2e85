"""One Python thread for each step."""

import threading
import time

from mpi4py import MPI


def help_out():
    MPI.COMM_SELF.Barrier()
    time.sleep(0.003)


for _ in range(100):
    helper = threading.Thread(target=help_out)
    helper.start()
    helper.join()
