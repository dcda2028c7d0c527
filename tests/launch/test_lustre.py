"""Layouts as lustre_user.h defines their bytes. disguise.c hands them to the probe."""

import struct
from pathlib import Path

import pytest
from capture_support import info
from job_support import JOBS, Mpi, records
from storage_support import record
from support import weft

DISGUISE = {"LD_PRELOAD": JOBS / "libdisguise.so"}
MIB = 1 << 20
INSTANTIATED = 0x10


def plain(size, targets, pool=None, pattern=1, count=None):
    magic = 0x0BD30BD0 if pool else 0x0BD10BD0
    head = struct.pack("<II16xIHH", magic, pattern, size, count or len(targets), 9)
    pool = struct.pack("16s", pool.encode()) if pool else b""
    return head + pool + b"".join(struct.pack("<16xII", 0, target) for target in targets)


def composite(*components):
    offset, entries = 32 + 48 * len(components), b""
    for number, (flags, start, end, layout) in enumerate(components, 1):
        entries += struct.pack(
            "<IIQqII16x", 2 << 16 | number, flags, start, end, offset, len(layout)
        )
        offset += len(layout)
    head = struct.pack("<IIIHH16x", 0x0BD60BD0, offset, 1, 0, len(components))
    return head + entries + b"".join(layout for *_, layout in components)


def layout_of(attribute, grown=None):
    Path("f.lov").write_bytes(attribute)
    Path("f.grown").write_bytes(grown or attribute)
    record("dd", "if=/dev/zero", "of=f", "count=1", env=DISGUISE)
    return records("f", "LUSTRE").get(0)


def test_a_plain_layout():
    layout = layout_of(plain(4 * MIB, [7, 3, 11], "flash"))
    assert [layout[f"COMP1_OST_ID_{n}"] for n in range(layout["NUM_STRIPES"])] == [7, 3, 11]
    names = ["STRIPE_SIZE", "STRIPE_PATTERN", "EXT_END", "POOL_NAME"]
    assert [layout[f"COMP1_{name}"] for name in names] == [4 * MIB, "raid0", -1, "flash"]
    weft("convert", "r.weft", "-o", "r.darshan")
    assert records("f", "LUSTRE", path="r.darshan")[0] == layout


def test_a_progressive_layout_is_taken_again_at_the_close():
    small = (INSTANTIATED, 0, MIB, plain(MIB, [], pattern=0x100))
    later = (0, 8 * MIB, -1, plain(MIB, [], count=65535))
    before = composite(small, (0, MIB, 8 * MIB, plain(MIB, [], count=2)), later)
    after = composite(small, (INSTANTIATED, MIB, 8 * MIB, plain(MIB, [4, 4], pattern=0x201)), later)
    layout = layout_of(before, after)
    assert (layout["NUM_COMPONENTS"], layout["NUM_STRIPES"]) == (2, 2)
    assert (layout["COMP1_STRIPE_PATTERN"], layout["COMP1_STRIPE_COUNT"]) == ("mdt", 0)
    names = ["STRIPE_PATTERN", "FLAGS", "EXT_START", "MIRROR_ID", "OST_ID_1"]
    assert [layout[f"COMP2_{name}"] for name in names] == ["raid0,overstriped", "init", MIB, 2, 4]


@pytest.mark.parametrize(
    "attribute",
    [b"x", plain(MIB, [1], count=5), composite((INSTANTIATED, 0, -1, plain(MIB, [1])))[:-3]],
)
def test_a_layout_that_cannot_be_read_is_a_gap(attribute):
    assert layout_of(attribute) is None
    assert any("Lustre layouts" in gap for gap in info()["gaps"])


def test_a_shared_file_has_one_layout():
    for name in ["all.lov", "all.grown", "own1.lov"]:
        Path(name).write_bytes(plain(MIB, [5]))
    Mpi("openmpi").record(3, "mixed", setup=f"export LD_PRELOAD={DISGUISE['LD_PRELOAD']}")
    assert (list(records("all", "LUSTRE")), list(records("own1", "LUSTRE"))) == ([-1], [1])
