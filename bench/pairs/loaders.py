"""Pairs of data loaders, run as pairs.h says. A sleep stands for a step on a GPU."""

import multiprocessing
import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from importlib import import_module

STEPS = 40
SAMPLES = 20_000


def load(step: int) -> int:
    with open(f"shard{step}", "rb") as file:
        packed = file.read()  # planted fork spawn marked
    return len(zlib.decompress(packed))


def load_samples(step: int) -> int:
    size = 0
    for number in range(step, SAMPLES, STEPS):
        fd = os.open(f"sample{number}", os.O_RDONLY)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        size += len(os.read(fd, 4096))  # planted samples
        os.close(fd)
    return size


def load_shard(step: int) -> int:
    with open("samples", "rb") as file:
        return len(os.pread(file.fileno(), SAMPLES // STEPS * 4096, step * SAMPLES // STEPS * 4096))


def prepare(name: str) -> None:
    if name == "samples":
        contents = {f"sample{number}": bytes(4096) for number in range(SAMPLES)}
        contents["samples"] = bytes(SAMPLES * 4096)
    else:
        packed = zlib.compress(bytes(byte % 16 for byte in os.urandom(3 << 20)), 1)
        contents = {f"shard{step}": packed for step in range(STEPS)}
    for path, content in contents.items():
        with open(path, "wb") as file:
            file.write(content)
    os.sync()


def on_demand(workers: Executor) -> Iterator[int]:
    for step in range(STEPS):
        yield workers.submit(load, step).result()


def train(batches: Iterable[int], seconds: float) -> None:
    for _ in batches:
        time.sleep(seconds)


def main(name: str, is_slow: bool) -> None:
    context = multiprocessing.get_context("spawn" if name == "spawn" else "fork")
    with ThreadPoolExecutor(1) if name == "marked" else ProcessPoolExecutor(1, context) as workers:
        if name == "samples":
            train(workers.map(load_samples if is_slow else load_shard, range(STEPS)), 0.005)
            return
        batches = on_demand(workers) if is_slow else workers.map(load, range(STEPS))
        train(import_module("weft_mark").iterate(batches) if name == "marked" else batches, 0.04)


if __name__ == "__main__":
    if sys.argv[2] == "prepare":
        prepare(sys.argv[1])
    else:
        main(sys.argv[1], sys.argv[2] == "slow")
