"""Writes traces as DFTracer's source does, in its early form or in the one with hashes."""

import gzip
import json
import zlib
from pathlib import Path

START = 1_700_000_000_000_000


class Trace:
    def __init__(self, pid=70, hashes=True, host="node1"):
        self.pid, self.hashes, self.host = pid, hashes, host
        self.lines, self.known, self.now = [], set(), 0

    def metadata(self, what, name, value):
        fields = {"name": what, "cat": "dftracer", "pid": self.pid, "tid": self.pid, "ph": "M"}
        self.lines.append(json.dumps(fields | {"args": {"name": name, "value": value}}))

    def hash_of(self, what, text):
        value = zlib.crc32(text.encode()) << 32 | 1
        if text not in self.known:
            self.known.add(text)
            self.metadata(what, text, value)
        return value

    def event(self, name, cat="POSIX", file=None, start=None, dur=10, tid=1, **args):
        """It follows the event before it, unless it is given a start."""
        start, self.now = (self.now, self.now + dur) if start is None else (start, self.now)
        if self.hashes:
            args["hhash"] = self.hash_of("HH", self.host)
            args |= {"fhash": self.hash_of("FH", file)} if file else {}
        else:
            args |= {"hostname": self.host} | ({"fname": file} if file else {})
        numbers = {"pid": self.pid, "tid": tid, "ts": START + start, "dur": dur}
        numbers = numbers if self.hashes else {key: str(n) for key, n in numbers.items()}
        self.lines.append(
            json.dumps({"name": name, "cat": cat, **numbers, "ph": "X", "args": args})
        )

    def text(self):
        return "\n".join(["[", *self.lines, "]", ""])

    def save(self, path):
        Path(path).parent.mkdir(exist_ok=True)
        data = self.text().encode()
        Path(path).write_bytes(gzip.compress(data) if str(path).endswith(".gz") else data)
        return path


def sample(**options):
    """It reads 100 B and then 60 B at 500, within "load", and writes 24 B and 8 B through stdio."""
    trace = Trace(**options)
    trace.event("open64", file="/d/in", flags=0, ret=5)
    trace.event("read", file="/d/in", fd=5, count=100, ret=100)
    trace.event("lseek64", file="/d/in", fd=5, offset=400, whence=1, ret=500)
    trace.event("read", file="/d/in", fd=5, count=100, ret=60)
    trace.event("close", file="/d/in", fd=5, ret=0)
    trace.event("load", cat="app", start=10, dur=30)
    trace.event("open", file="/d/absent", flags=0, ret=-1)
    trace.event("fopen", "STDIO", "/d/out", mode="w")
    trace.event("fwrite", "STDIO", "/d/out", size=8, count=3, ret=3)
    trace.event("fwrite", "STDIO", "/d/out", size=8, count=3, ret=1)
    trace.event("main", cat="app", start=0, dur=100)
    return trace
