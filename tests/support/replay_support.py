"""Replays storage, and tells from strace what a run did to its files."""

import json
import os
import re
from collections import Counter, defaultdict
from pathlib import Path

from storage_support import READS, WRITES
from support import IGNORING_LEAKS, WEFT, run, weft

CALLS = f"open,openat,creat,dup,dup2,dup3,fcntl,lseek,syncfs,{READS},{WRITES}"
STRACE = f"strace -f -qq -y -s0 --seccomp-bpf -z -esignal=none -etrace={CALLS} -o".split()


def replay(*options, path="r.weft", target="target", **more):
    if "://" not in target:
        Path(target).mkdir(exist_ok=True)
    arguments = [path, "--storage", target, "--format", "json", *options]
    return json.loads(weft("replay", *arguments, **more).stdout)


def calls_of(result, side="replayed"):
    return {row["operation"]: row[side]["calls"] for row in result["calls"] if row[side]["calls"]}


def kept(result, folder="."):
    """The replay's copy of a folder."""
    return Path("target", result["kept"], str(Path(folder).resolve())[1:])


def tree(folder):
    """Each name below it, with a file's size or the kind of anything else."""
    return {
        str(path.relative_to(folder)): "link"
        if path.is_symlink()
        else "folder"
        if path.is_dir()
        else path.stat().st_size
        for path in Path(folder).rglob("*")
    }


def transfers_in(log, folder, after=""):
    """Each (file, direction, offset, length) below the folder, wherever a replay has put that."""
    text, positions, found = Path(log).read_text(errors="replace"), {}, []
    pattern = r"^(\d+) +(\w+)\((?:(\d+)<([^>]*)>)?(.*)\) += (\d+)"
    for match in re.finditer(pattern, text[text.index(after) :], re.MULTILINE):
        pid, call, fd, path, rest, result = match.groups()
        if call.startswith(("open", "creat")):
            positions[pid, result] = [0]
        elif call.startswith("dup") or "F_DUPFD" in rest:
            positions[pid, result] = positions.setdefault((pid, fd), [0])
        elif call == "lseek":
            positions.setdefault((pid, fd), [0])[0] = int(result)
        elif "read" in call or "write" in call:
            is_placed = call.startswith("p")
            place = [int(rest.split()[-1])] if is_placed else positions.setdefault((pid, fd), [0])
            if f"{folder}/" in path and result != "0":
                name = path.rpartition(f"{folder}/")[2]
                found.append((name, "read" if "read" in call else "write", place[0], int(result)))
            place[0] += int(result)
    return found


def coverage(transfers):
    """How often each byte was moved, as the offsets at which that changes."""
    steps = defaultdict(Counter)
    for name, way, offset, length in transfers:
        steps[name, way][offset] += 1
        steps[name, way][offset + length] -= 1
    return {key: {at: n for at, n in edges.items() if n} for key, edges in steps.items()}


def record_under_strace(*command, env=None):
    """It runs in the folder `work`. Gives what it moved there."""
    here = Path.cwd()
    recorder = [WEFT, "record", "-o", here / "r.weft", "--"]
    run(
        *STRACE,
        here / "original",
        *recorder,
        *command,
        cwd="work",
        env=IGNORING_LEAKS | (env or {}),
    )
    return transfers_in("original", here / "work")


def replay_under_strace(*options):
    os.makedirs("target", exist_ok=True)
    command = [WEFT, "replay", "r.weft", "--storage", "target", *options]
    run(*STRACE, "replayed", *command, env=IGNORING_LEAKS)
    return transfers_in("replayed", Path.cwd() / "work", after="syncfs(")
