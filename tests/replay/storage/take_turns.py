"""usage: take_turns.py SEED   Three processes with two threads each use the folder `work`."""

import contextlib
import fcntl
import os
import random
import sys
import threading

ACTORS, TURNS = 6, 400


def name_from(choices):
    return "work/" + "/".join(choices.choices("abc", k=choices.choice([1, 1, 2, 2, 3])))


def transfer(choices, path):
    flags = choices.choice([0, os.O_CREAT, os.O_CREAT, os.O_CREAT | os.O_EXCL, os.O_TRUNC])
    fd = os.open(path, os.O_RDWR | flags | choices.choice([0, 0, os.O_APPEND]))
    fcntl.lockf(fd, fcntl.LOCK_EX)
    for _ in range(choices.randrange(4)):
        offset, size = choices.randrange(200000), choices.randrange(1, 90000)
        os.lseek(fd, offset, os.SEEK_SET)
        os.write(fd, bytes(size)) if choices.random() < 0.5 else os.read(fd, size)
    os.close(fd)


ACTIONS = [
    *[transfer] * 5,
    lambda choices, path: os.mkdir(path),
    lambda choices, path: os.mkdir(path),
    lambda choices, path: os.rmdir(path),
    lambda choices, path: os.unlink(path),
    lambda choices, path: os.stat(path),
    lambda choices, path: os.listdir(path),
    lambda choices, path: os.truncate(path, choices.randrange(99999)),
    lambda choices, path: os.rename(path, name_from(choices)),
    lambda choices, path: os.link(path, name_from(choices)),
]


def act(actor):
    for turn in range(TURNS):
        if order[turn] == actor:
            os.read(pipes[actor][0], 1)
            choices = random.Random(f"{sys.argv[1]} {turn}")
            with contextlib.suppress(OSError):
                choices.choice(ACTIONS)(choices, name_from(choices))
            os.write(pipes[order[turn + 1]][1], b".")


order = random.Random(sys.argv[1]).choices(range(ACTORS), k=TURNS + 1)
pipes = [os.pipe() for _ in range(ACTORS)]
os.write(pipes[order[0]][1], b".")
for first in range(0, ACTORS, 2):
    if os.fork() == 0:
        thread = threading.Thread(target=act, args=[first])
        thread.start()
        act(first + 1)
        thread.join()
        sys.exit()
for _ in range(0, ACTORS, 2):
    os.wait()
