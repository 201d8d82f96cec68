"""Ctrl-C stops exact inference, and the reading of a model, within a second."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

# It counts CPU time from the moment of the signal, which a busy machine does not stretch.
PROGRAM = """
import io, signal, time
import numpy as np
import mrf_core as mrf

signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored
rng = np.random.default_rng(0)

def grid(height, width):
    return mrf.grid(rng.normal(size=(height, width, 2)), np.eye(2))

def glass(count):
    edges = np.transpose(np.triu_indices(count, 1))
    return mrf.pairwise(np.zeros((count, 2)), edges, np.eye(2), rng.normal(size=len(edges)))

def uai(count):
    size = count * 400 * 400
    return io.BytesIO(b"MARKOV 3 %d 400 400 1 3 0 1 2 %d " % (count, size) + b".5 " * size)

call, small, large = {call}, {small}, {large}
call(small)
print(flush=True)
try:
    while True:
        call(large)
except KeyboardInterrupt:
    print(time.process_time())
"""


def cpu_seconds(process):
    with Path(f"/proc/{process.pid}/stat").open() as file:
        return sum(map(int, file.read().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads another process's CPU time from /proc")
@pytest.mark.parametrize(
    ("call", "small", "large"),
    [
        ("mrf.exact", "grid(12, 12)", "glass(27)"),
        ("mrf.exact", "grid(12, 12)", "grid(4, 500_000)"),
        ("mrf.most_probable", "glass(24)", "glass(90)"),
        ("mrf.exact(grid(3, 30_000)).sample", "1", "10_000"),
        ("lambda file: file.seek(0) or mrf.read_uai(file)", "uai(1)", "uai(400)"),
    ],
    ids=["one large clique", "ordering", "search", "sampling", "reading"],
)
def test_ctrl_c_is_heard_within_a_second(call, small, large):
    command = [sys.executable, "-c", PROGRAM.format(call=call, small=small, large=large)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            start = cpu_seconds(process)
            while (now := cpu_seconds(process)) < start + 0.7 and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert float(process.stdout.readline()) - now < 1
        finally:
            process.kill()
