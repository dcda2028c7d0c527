"""A second reader and writer of recordings, written from docs/format.md alone."""

import struct
from dataclasses import dataclass

import numpy as np
import xxhash
import zstandard

MAGIC = b"\x89WEFT\r\n\x1a"
HEADER = struct.Struct("<8sHHIQIIIIQ")
NOTES, BLOCKS, END, ACCEL_EVENTS = 1, 2, 3, 16
EVENT_FIELDS = [
    "kind",
    "thread",
    "time",
    "duration",
    "object",
    "other",
    "offset",
    "size",
    "mode",
    "value",
]
BLOCK_SIZE = 65536
COMPRESSOR = zstandard.ZstdCompressor(level=1)


@dataclass
class Chunk:
    kind: int
    lane: int
    stream: int
    sequence: int
    content: bytes
    plain_size: int = 0
    version: int = 1
    offset: int = 0

    def encode(self, compresses=False):
        body = self.content[self.plain_size :]
        stored = min(body, COMPRESSOR.compress(body), key=len) if compresses else body
        payload = self.content[: self.plain_size] + stored
        sizes = self.plain_size, len(stored), len(body)
        identity = self.version, self.kind, self.lane, self.stream, self.sequence
        header = HEADER.pack(MAGIC, *identity, *sizes, xxhash.xxh3_64_intdigest(payload))
        checksum = xxhash.xxh3_64_intdigest(header).to_bytes(8, "little")
        return header + checksum + payload + checksum


def read_chunks(data):
    offset = 0
    while offset < len(data):
        magic, version, *identity, plain, stored, body, checksum = HEADER.unpack_from(data, offset)
        start, end = offset + 56, offset + 56 + plain + stored
        assert magic == MAGIC
        assert checksum == xxhash.xxh3_64_intdigest(data[start:end])
        own = xxhash.xxh3_64_intdigest(data[offset : offset + 48]).to_bytes(8, "little")
        assert data[offset + 48 : start] == own == data[end : end + 8]
        rest = data[start + plain : end]
        if stored != body:
            rest = zstandard.ZstdDecompressor().decompress(rest, max_output_size=body)
        yield Chunk(*identity, data[start : start + plain] + rest, plain, version, offset)
        offset = end + 8


def read_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def read_table(content):
    """Gives each row as its fields and its tail."""
    count, at = read_varint(content, 0)
    width, at = read_varint(content, at)
    columns = []
    for _ in range(width + 1):
        encoding, size = struct.unpack_from("<BI", content, at)
        values, position, value = [], at + 5, 0
        for _ in range(count):
            if encoding == 0:
                value = read_varint(content, position)[0]
            else:
                folded, position = read_varint(content, position)
                value = (value + (folded >> 1 ^ -(folded & 1))) % 2**64
            values.append(value)
        columns.append(values)
        at += 5 + size
    for *fields, size in zip(*columns, strict=True):
        yield fields, content[at : at + size]
        at += size


def write_table(rows):
    content = varint(len(rows)) + varint(len(rows[0][0]))
    for column in zip(*[[*fields, len(tail)] for fields, tail in rows], strict=True):
        deltas = [
            (b - a + 2**63) % 2**64 - 2**63 for a, b in zip((0, *column), column, strict=False)
        ]
        values = b"".join(varint(2 * d if d >= 0 else -2 * d - 1) for d in deltas)
        content += struct.pack("<BI", 1, len(values)) + values
    return content + b"".join(tail for _, tail in rows)


def rows_of(chunks, kind):
    ordered = sorted((c for c in chunks if c.kind == kind), key=lambda c: (c.stream, c.sequence))
    return [row for chunk in ordered for row in read_table(chunk.content)]


def blocks_of(chunks):
    """By the two halves of their hashes."""
    blocks = {}
    for (low, high, *filtered), block in rows_of(chunks, BLOCKS):
        if filtered == [1]:
            sums = np.frombuffer(block, "<u4", len(block) // 4).cumsum(dtype="<u4").tobytes()
            block = sums + block[len(sums) :]
        blocks[low, high] = block
    return blocks


def read_blob(chunks, reference, size):
    blocks = {struct.pack("<QQ", *name): block for name, block in blocks_of(chunks).items()}
    data = b""
    while len(data) < size:
        length = min(BLOCK_SIZE, size - len(data))
        used = [0, length, 16][reference[0]]
        name = reference[1 : 1 + used]
        data += blocks[name] if reference[0] == 2 else name or bytes(length)
        reference = reference[1 + used :]
    return data
